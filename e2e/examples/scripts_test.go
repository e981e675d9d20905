//go:build full

package examples

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

func TestCommands(t *testing.T) {
	t.Parallel()
	agent := serve(t, example(t, "commands")).Agent("bot", "*")
	wantText(t, agent.Invoke("quote_order", `{"customer":"Acme","prices":[10,2.5],"address":{"city":"Oslo"}}`), "Acme, Oslo: 12.50 EUR")
	wantText(t, agent.Invoke("quote_order", `{"customer":"--help; $(id)","prices":[10,-2],"copies":3,"discount":0.25,"currency":"USD",
		"express":true,"address":{"city":"東京","country":"JP"}}`), "--help; $(id), 東京: 28.00 USD")
	agent.Invoke("quote_order", `{"customer":"Acme","prices":[1],"currency":"GBP"}`).Want(tool.InvalidInput, "currency", "address")

	wantText(t, agent.Invoke("count_matches", `{"text":"a -v\nb\n-v","phrase":"-v"}`), "2")
	wantText(t, agent.Invoke("count_matches", `{"text":"a","phrase":"b"}`), "0")

	agent.Invoke("pause", `{"seconds":0}`).Want(tool.Success)
	agent.Invoke("pause", `{"seconds":600}`).Want(tool.Timeout)
}

func TestStrandsTool(t *testing.T) {
	t.Parallel()
	dir := example(t, "strands-tool")
	runner := filepath.Join(dir, "runner.py")
	g := harness.Start(t, harness.Flags("--allow-command", runner))
	g.Post("/v1/tools", run(t, dir, runner, "spec", "word_frequency.py")).Want(http.StatusCreated)

	agent := g.Agent("bot", "*")
	var counts string
	for _, block := range agent.Invoke("word_frequency", `{"text":"Å be or not å be, å","top":2}`).Want(tool.Success).Response.Get("content").Array() {
		counts += fmt.Sprint(block.Get("json").Value())
	}
	if counts != "map[be:2 å:3]" {
		t.Errorf("got %s", counts)
	}
	agent.Invoke("word_frequency", `{"text":"?"}`).Want(tool.ToolError, "The text has no words.")
	agent.Invoke("word_frequency", `{"top":1}`).Want(tool.InvalidInput, "text")

	g.Register(run(t, dir, runner, "spec", harness.WriteFile(t, "picture.py", `
TOOL_SPEC = {"name": "picture", "description": "Draw.", "inputSchema": {"json": {"type": "object"}}}

async def picture(tool, **kwargs):
    image = {"format": "png", "source": {"bytes": b"\x89PNG\r\n\x1a\n\x00"}}
    return {"toolUseId": tool["toolUseId"], "status": "success", "content": [{"image": image}]}
`)))
	if image := agent.Invoke("picture", nil).Want(tool.Success).Content[0].Image; image == nil || string(image.Source.Bytes) != "\x89PNG\r\n\x1a\n\x00" {
		t.Errorf("got %+v", image)
	}
}

func TestChangingTools(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	agent, err := harness.Launch(harness.Command(filepath.Join(example(t, "changing-tools"), "agent.py"), []string{"0"},
		"GATEWAY_URL="+g.URL, "GATEWAY_KEY="+g.Agent("bot", "*").Key))
	must(t, err)
	defer agent.Stop()
	rounds := func() []string {
		lines := strings.Split(agent.Stdout(), "\n")
		return lines[:len(lines)-1]
	}
	await := func(gone bool) {
		seen := len(rounds())
		harness.Eventually(t, "the agent to notice the change", func() bool {
			if !agent.Running() {
				t.Fatalf("the agent ended: %s", agent.Stderr())
			}
			return slices.ContainsFunc(rounds()[seen:], func(line string) bool { return strings.HasSuffix(line, "unknown_tool") == gone })
		})
	}
	await(false)
	for range 10 {
		g.Delete("/v1/tools/calc").Want(http.StatusNoContent)
		await(true)
		g.Register(`{"name":"calc","builtin":"calc"}`)
		await(false)
	}
	for i, line := range rounds() {
		echo := fmt.Sprintf("echo: round %d, calc: ", i+1)
		if line != echo+fmt.Sprint(2*(i+1)) && line != echo+"unknown_tool" {
			t.Errorf("round %d: %s", i+1, line)
		}
	}
}

func TestMCPServers(t *testing.T) {
	t.Parallel()
	source := harness.InstallPackages(t, "examples/mcp-servers")
	// The server writes to files/, so it gets a copy.
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "files"), os.DirFS(filepath.Join(source, "files"))))
	for _, name := range []string{"node_modules", "tools.yaml"} {
		must(t, os.Symlink(filepath.Join(source, name), filepath.Join(dir, name)))
	}
	g := serve(t, dir)
	agent := g.Agent("bot", "everything", "fs")

	agent.Invoke("everything_get-sum", `{"a":2,"b":3}`).Want(tool.Success, "is 5")
	agent.Invoke("everything_get-sum", `{"a":"two","b":3}`).Want(tool.InvalidInput)
	agent.Invoke("everything_get-structured-content", `{"location":"Chicago"}`).Want(tool.Success, "temperature")
	agent.Invoke("everything_get-env", nil).Want(tool.UnknownTool)
	if content := agent.Invoke("everything_get-tiny-image", nil).Want(tool.Success).Content; !slices.ContainsFunc(content, func(block tool.Content) bool {
		return block.Image != nil && strings.HasPrefix(string(block.Image.Source.Bytes), "\x89PNG")
	}) {
		t.Errorf("no image in %+v", content)
	}

	agent.Invoke("fs_read_text_file", `{"path":"welcome.txt"}`).Want(tool.Success, "may read and write")
	agent.Invoke("fs_write_file", `{"path":"note.txt","content":"héllo\r\n"}`).Want(tool.Success)
	if got := readFile(t, dir, "files", "note.txt"); got != "héllo\r\n" {
		t.Errorf("the file holds %q", got)
	}
	agent.Invoke("fs_read_text_file", `{"path":"missing.txt"}`).Want(tool.ToolError, "missing.txt")
	for name, want := range map[string]bool{"fs_read_text_file": true, "fs_write_file": false, "everything_get-sum": false} {
		if got := g.Get("/v1/tools/" + name).Want(http.StatusOK).Get("readOnly").Bool(); got != want {
			t.Errorf("%s: readOnly is %v", name, got)
		}
	}
}

func TestHooks(t *testing.T) {
	t.Parallel()
	g := serve(t, example(t, "hooks"))
	agent := g.Agent("bot", "shop")
	manager, _ := g.NewKey(`{"caller":"manager","role":"approver"}`)

	wantText(t, agent.Invoke("refund", `{"order":7,"amount":100}`), "Refunded 100 on order 7.")
	for decision, want := range map[string]tool.Outcome{"approve": tool.Success, "deny": tool.Denied} {
		id := harness.NewID()
		agent.With("Prefer", "respond-async").Post("/v1/invoke", agent.Use(id, "refund", `{"order":7,"amount":100.01}`)).Want(http.StatusAccepted)
		waiting := manager.AwaitCall("outcome=pending_approval")
		if waiting.ToolUseID != id || waiting.Approval.Reason != "A refund of 100.01 is above the limit of 100." {
			t.Errorf("waiting: %+v", waiting)
		}
		manager.Post("/v1/calls/"+waiting.ID+"/"+decision, nil).Want(http.StatusOK, http.StatusAccepted)
		result := agent.InvokeID(id, "refund", `{"order":7,"amount":100.01}`).Want(want)
		if refunded := result.Text() == "Refunded 100.01 on order 7."; refunded != (want == tool.Success) {
			t.Errorf("after %s: %s", decision, result.Text())
		}
	}

	result := agent.Invoke("customer_record", nil).Want(tool.Success, "1234567890123456789", "Invoices go to [email].")
	if shown := result.Text() + agent.Call(result.CallID).Result.Text(); strings.Contains(shown, "@") {
		t.Errorf("an address is left in %s", shown)
	}
	for _, call := range agent.Calls("") {
		if strings.Contains(string(call.Input), "buyer@example.com") {
			t.Errorf("the agent can read the address in the record of %s", call.Tool)
		}
	}
}
