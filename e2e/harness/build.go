package harness

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const module = "github.com/tool-gateway/gateway"

// Compile builds the main package in dir as binary, with the race detector if this
// process has it. A relative dir starts at the repository's root. env is added to the compiler's environment.
func Compile(dir, binary string, env ...string) error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	noteSources(root)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-race="+strconv.FormatBool(raceDetector), "-o", binary, ".")
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", dir, err, output)
	}
	return nil
}

func moduleRoot() (string, error) {
	output, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("find the source of %s: %w", module, err)
	}
	return strings.TrimSpace(string(output)), nil
}

// noteSources reads each source directory. go test watches what a test reads, and
// would otherwise serve a cached pass after the gateway's code has changed.
func noteSources(root string) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return nil
	})
}
