//go:build full

package deploy_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const module = "github.com/tool-gateway/gateway/"

func TestDebianPackage(t *testing.T) {
	t.Parallel()
	out, root := t.TempDir(), t.TempDir()
	output(t, harness.Command(shipped(t, "deb/build.sh"), []string{harness.Binary(t), "v1.2.3-rc.1", runtime.GOARCH, out}, "DPKG_DEB_COMPRESSOR_TYPE=none"))
	deb := filepath.Join(out, "tool-gateway_1.2.3~rc.1_"+runtime.GOARCH+".deb")
	equal(t, "it depends on Postgres", strings.HasPrefix(run(t, "dpkg-deb", "--field", deb, "Depends"), "postgresql (>= 15)"), true)
	run(t, "dpkg-deb", "--raw-extract", deb, root)

	for path := range strings.FieldsSeq(read(t, root+"/DEBIAN/conffiles")) {
		read(t, root+path)
	}
	for _, script := range []string{"postinst", "prerm", "postrm"} {
		run(t, "sh", "-n", root+"/DEBIAN/"+script)
	}
	settings, err := os.Stat(root + "/etc/tool-gateway/gateway.env")
	must(t, err)
	equal(t, "the mode of the file that will hold keys", settings.Mode(), 0o600)

	unit := read(t, root+"/usr/lib/systemd/system/tool-gateway.service")
	onlyKnownVariables(t, unit+read(t, root+"/etc/tool-gateway/gateway.env"))
	program := root + regexp.MustCompile(`(?m)^ExecStart=(\S+) serve$`).FindStringSubmatch(unit)[1]
	unit = strings.Replace(unit, "ExecStart=", "ExecStart="+root, 1)
	path := filepath.Join(t.TempDir(), "tool-gateway.service")
	must(t, os.WriteFile(path, []byte(unit), 0o644))
	// An unknown setting is only a warning, and other units of this machine may have their own.
	said, err := harness.Command("systemd-analyze", []string{"verify", "--man=no", path}).CombinedOutput()
	if err != nil || strings.Contains(string(said), "tool-gateway") {
		t.Errorf("systemd-analyze: %v: %s", err, said)
	}

	g := harness.Start(t, harness.Program(program), harness.WorkDir(t.TempDir()), harness.PrivatePostgres(),
		harness.Env("GATEWAY_ADMIN_KEY=", "GATEWAY_SECRET_KEY=", "GATEWAY_TOOLS="+root+"/etc/tool-gateway/tools.yaml"))
	result := g.Invoke("calc", `{"expression":"6*7"}`).Want(tool.Success, "42")
	equal(t, "the record", g.Call(result.CallID).Result.Text(), "42")
}

func TestBuildsStampTheVariableThatHoldsTheVersion(t *testing.T) {
	t.Parallel()
	refuses(t, "usage:", shipped(t, "release.sh"), "../1.0")
	for _, file := range []string{"release.sh", "Dockerfile"} {
		// The linker ignores a name that does not exist.
		stamp := regexp.MustCompile(`-X (\S+)\.(\w+)=`).FindStringSubmatch(read(t, shipped(t, file)))
		dir := filepath.Join(harness.Root(t), strings.TrimPrefix(stamp[1], module))
		run(t, "grep", "-rx", "var "+stamp[2]+" string", dir)
	}
}

func TestDockerContextHoldsAllTheSource(t *testing.T) {
	t.Parallel()
	ignore := read(t, filepath.Join(harness.Root(t), ".dockerignore"))
	for name := range strings.FieldsSeq(run(t, "go", "list", "-deps", module+"cmd/gateway")) {
		if dir, ours := strings.CutPrefix(name, module); ours {
			top, _, _ := strings.Cut(dir, "/")
			equal(t, ".dockerignore lets in "+dir, strings.Contains(ignore, "\n!"+top+"\n"), true)
		}
	}
	onlyKnownVariables(t, read(t, shipped(t, "Dockerfile")))
}

// onlyKnownVariables catches a misspelt or renamed setting, which the gateway would ignore.
func onlyKnownVariables(t *testing.T, text string) {
	t.Helper()
	variable := regexp.MustCompile(`GATEWAY_[A-Z_]+`)
	known := map[string]bool{"GATEWAY_ADMIN_KEY": true, "GATEWAY_SECRET_KEY": true}
	for _, name := range variable.FindAllString(harness.Run(t, "", nil, "serve", "--help").Stdout, -1) {
		known[name] = true
	}
	for _, name := range variable.FindAllString(text, -1) {
		equal(t, "the gateway reads "+name, known[name], true)
	}
}
