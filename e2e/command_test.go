package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// script starts a gateway that may run a shell script, and registers it as the tool "run".
func script(t *testing.T, text, arguments, keys string, options ...harness.Option) *harness.Gateway {
	path := harness.WriteFile(t, "script", "#!/bin/sh\n"+text+"\n")
	g := harness.Start(t, append(options, harness.Flags("--allow-command", filepath.Dir(path)))...)
	g.Register(fmt.Sprintf(`{"name":"run","command":[%q%s],%s}`, path, arguments, keys))
	return g
}

func TestCommandArguments(t *testing.T) {
	t.Parallel()
	g := script(t, `printf '[%s]' "$@"`, `,"log",["--author","{{who}}"],"--oneline",{"if":"all","args":["--all"]},"{{paths}}"`,
		`"parameters":{"who":{"type":"string","required":false},"all":{"type":"boolean","required":false},"paths":{"type":"array","required":false}}`)
	for input, want := range map[string]string{
		`{}`:                               "[log][--oneline]",
		`{"who":"-A; $(id) *","all":true}`: "[log][--author][-A; $(id) *][--oneline][--all]",
		`{"all":false,"paths":["a b",""]}`: "[log][--oneline][a b][]",
	} {
		equal(t, input, g.Invoke("run", input).Want(tool.Success).Text(), want)
	}
	g.Invoke("run", `{"paths":["--output=x"]}`).Want(tool.InvalidInput, "paths")
	g.Invoke("run", `{"who":"a\u0000b"}`).Want(tool.InvalidInput, "NUL")
}

func TestCommandSurroundings(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	g := script(t, `env`, "", `"env":{"MODE":"test"}`, harness.WorkDir(dir), harness.Env("PRIVATE=1"))
	variables := strings.Fields(g.Invoke("run", nil).Want(tool.Success, "MODE=test", "PWD="+dir).Text())
	for _, variable := range variables {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains([]string{"PATH", "HOME", "TMPDIR", "LANG", "TZ", "MODE", "PWD", "SHLVL", "_"}, name) {
			t.Errorf("the command inherited %s", name)
		}
	}
}

func TestCommandExitCodes(t *testing.T) {
	t.Parallel()
	g := script(t, `printf out; printf err >&2; exit "$1"`, `,"{{code}}"`, `"parameters":{"code":{"type":"integer"}},"okExitCodes":[0,1]`)
	result := g.Invoke("run", `{"code":1}`).Want(tool.Success, "err")
	equal(t, "the first block", result.Content[0].Text, "out")
	g.Invoke("run", `{"code":3}`).Want(tool.ToolError, "3", "out", "err")
}

func TestNoProcessOutlivesItsCall(t *testing.T) {
	t.Parallel()
	// Each run notes its child, and how many earlier children are alive.
	dir := t.TempDir()
	g := script(t, `alive=0
for pid in $(cat children); do kill -0 "$pid" 2>/dev/null && alive=$((alive+1)); done
echo $alive >>alive
sleep 600 &
echo $! >>children
wait`, "", fmt.Sprintf(`"dir":%q,"timeout":"1s","maxConcurrency":4`, dir))
	var calls sync.WaitGroup
	for range 30 {
		calls.Go(func() { g.Invoke("run", nil).Want(tool.Timeout, "1s") })
	}
	calls.Wait()
	if most := slices.Max(numbersIn(t, filepath.Join(dir, "alive"))); most > 3 {
		t.Errorf("a run saw %d others, though only four may run at once", most)
	}
	for _, pid := range numbersIn(t, filepath.Join(dir, "children")) {
		if exists(pid) {
			t.Errorf("process %d remains", pid)
		}
	}
}

func TestNoProcessOutlivesTheGateway(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "child")
	g := script(t, `sleep 600 & echo $! >"$1"; wait`, ","+quote(file), `"timeout":"10m"`)
	g.With("Prefer", "respond-async").Post("/v1/invoke", g.Use("t1", "run", nil)).Want(202)
	harness.Eventually(t, "the child", func() bool { return len(numbersIn(t, file)) == 1 })
	g.Kill()
	harness.Eventually(t, "the child's end", func() bool { return !exists(numbersIn(t, file)[0]) })
}

// exists counts a zombie too.
func exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

// numbersIn is empty for a file that has yet to be written.
func numbersIn(t *testing.T, path string) (numbers []int) {
	text, _ := os.ReadFile(path)
	for field := range strings.FieldsSeq(string(text)) {
		number, err := strconv.Atoi(field)
		must(t, err)
		numbers = append(numbers, number)
	}
	return numbers
}

func TestMissingProgramCostsOnlyItsTool(t *testing.T) {
	t.Parallel()
	g := script(t, `printf here`, "", `"description":"It comes and goes."`)
	path, id := g.Get("/v1/tools/run").Get("command.0").String(), harness.NewID()
	must(t, os.Rename(path, path+".away"))
	g.InvokeID(id, "run", nil).Want(tool.Unavailable)
	g.Restart()
	g.InvokeID(id, "run", nil).Want(tool.Unavailable)
	g.Invoke("echo", `{"message":"x"}`).Want(tool.Success)
	must(t, os.Rename(path+".away", path))
	g.InvokeID(id, "run", nil).Want(tool.Success, "here")
}
