package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// InstallPackages installs the locked npm packages of a directory, unless they are there.
// The directory is given from the repository's root, and returned whole.
func InstallPackages(t testing.TB, dir string) string {
	t.Helper()
	dir = filepath.Join(Root(t), dir)
	if _, err := os.Stat(filepath.Join(dir, "node_modules", ".package-lock.json")); err == nil {
		return dir
	}
	cmd := exec.CommandContext(t.Context(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("npm ci in %s: %v\n%s", dir, err, output)
	}
	return dir
}
