package examples

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

const files = "/v1/conversations/chat/files"

func TestWorkspaceToolsAndRoutesShareFiles(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	names := g.MustPut("/v1/sources/ws", `{"builtin":"workspace"}`).Strings("tools")
	slices.Sort(names)
	if got := strings.Join(names, " "); got != "ws_append_file ws_edit_file ws_glob ws_grep ws_ls ws_read_file ws_read_todos ws_write_file ws_write_todos" {
		t.Errorf("the source has %s", got)
	}
	agent := g.Agent("bot", "ws")
	chat := agent.With("Gateway-Conversation", "chat")

	// The refusal is not replayed once the header is sent.
	id := harness.NewID()
	agent.InvokeID(id, "ws_append_file", `{"path":"log","content":"once"}`).Want(tool.Denied, "Gateway-Conversation")
	for range 2 {
		chat.InvokeID(id, "ws_append_file", `{"path":"log","content":"once"}`).Want(tool.Success, "now has 4")
	}

	agent.MustPut(files+"/q%20%C3%A9/100%25.csv", "a,b\r\n1,\x00\r\n")
	wantText(t, chat.Invoke("ws_read_file", `{"path":"/q é/100%.csv","offset":1}`), "     2\t1,\x00")
	chat.Invoke("ws_edit_file", `{"path":"q é/100%.csv","old_string":"b\n1","new_string":"c\n2"}`).Want(tool.Success)
	wantText(t, chat.Invoke("ws_grep", `{"pattern":"c$"}`), "q é/100%.csv:1:a,c")
	chat.Invoke("ws_write_todos", `{"todos":[{"content":"Check it."}]}`).Want(tool.Success)

	const png = "\x89PNG\r\n\x1a\n\x00\xff"
	agent.MustPut(files+"/picture", png)
	if image := chat.Invoke("ws_read_file", `{"path":"picture"}`).Want(tool.Success).Content[0].Image; image == nil || string(image.Source.Bytes) != png {
		t.Errorf("got %+v", image)
	}

	g.Restart()
	agent = g.Agent("bot", "ws") // a new key of the same caller
	if got := agent.Get(files + "/q%20%C3%A9%2F100%25.csv").Want(http.StatusOK).Body; string(got) != "a,c\r\n2,\x00\r\n" {
		t.Errorf("downloaded %q", got)
	}
	if got := agent.Get(files).Get("files.#.[path,size,type]").Raw; got != `[["log",4,"text/plain"],["picture",10,"image/png"],["q é/100%.csv",10,"text/csv"]]` {
		t.Errorf("listed %s", got)
	}
	wantText(t, chat.Invoke("ws_read_todos", nil), `{"todos":[{"content":"Check it.","status":"pending"}]}`)

	agent.Delete(files + "/log").Want(http.StatusNoContent)
	agent.Delete(files + "/log").Problem(http.StatusNotFound)
	chat.Invoke("ws_read_file", `{"path":"log"}`).Want(tool.ToolError, "no such file")
}

func TestFileRoutes(t *testing.T) {
	t.Parallel()
	g := harness.Start(t)
	agent, other := g.Agent("bot", "*"), g.Agent("other", "*")
	agent.With("Content-Type", "text/html").MustPut(files+"/page", "<b>hi</b>")

	// The console shares this origin, so a browser must not show a file as a page.
	header := agent.Get(files + "/page").Want(http.StatusOK).Header
	if !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") || header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("headers: %v", header)
	}

	other.Get(files + "/page").Problem(http.StatusNotFound)
	other.Get(files + "/page?caller=bot").Problem(http.StatusForbidden)
	if got := other.Get(files).Want(http.StatusOK).Get("files").Raw; got != "[]" {
		t.Errorf("another caller lists %s", got)
	}
	if got := g.Get(files + "/page?caller=bot").Want(http.StatusOK).Body; string(got) != "<b>hi</b>" {
		t.Errorf("the admin read %q", got)
	}
	for _, path := range []string{"/..%2Fx", "/a%00", "/%FF", "/page/inner", "/" + strings.Repeat("x", 2000)} {
		agent.Put(files+path, "x").Problem(http.StatusBadRequest)
	}
	agent.Get("/v1/conversations/%00/files").Problem(http.StatusBadRequest)
}

func TestRetentionRemovesAnIdleWorkspace(t *testing.T) {
	t.Parallel()
	agent := harness.Start(t, harness.Flags("--retention", "1s")).Agent("bot", "*")
	agent.MustPut(files+"/a", "x")
	harness.Eventually(t, "the file to go", func() bool { return agent.Get(files+"/a").Status == http.StatusNotFound })
}

func TestQuota(t *testing.T) {
	t.Parallel()
	agent := harness.Start(t, harness.Flags("--max-workspace", "1KiB", "--max-files", "2")).Agent("bot", "*")
	agent.MustPut(files+"/a", make([]byte, 1024))
	agent.Put(files+"/b", "x").Problem(http.StatusRequestEntityTooLarge, "1024 bytes")
	agent.MustPut(files+"/b", "")
	agent.Put(files+"/c", "").Problem(http.StatusRequestEntityTooLarge, "2 files")
	agent.MustPut("/v1/conversations/another/files/a", make([]byte, 1024))
}
