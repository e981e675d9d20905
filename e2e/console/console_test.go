//go:build full

package console_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// TestInChromium runs browser.test.js against a fresh gateway.
func TestInChromium(t *testing.T) {
	t.Parallel()
	dir := harness.InstallPackages(t, "e2e/console")
	g := harness.Start(t)
	cmd := exec.CommandContext(t.Context(), "node", "--test", "--test-reporter=spec", "browser.test.js")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GATEWAY_URL="+g.URL, "GATEWAY_KEY="+g.Key)
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
}
