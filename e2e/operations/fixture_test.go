package operations

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// Every fixture holds these.
const (
	purgedID      = "toolu_purged00000000000000"
	replayedID    = "toolu_replayed000000000000"
	replayedInput = `{"text":"\u0000 día 日本","n":12345678901234567890123}`
	fileContent   = "\x00\xff\r\n"
)

// fixture describes a dump. Its keys open nothing else.
type fixture struct {
	AgentKey, ApproverKey, RevokedKey string
	Pending, Running, Queued          string
	// Answers is what the admin read, by path, just before the dump.
	Answers map[string]jsontext.Value
}

func fixtureOptions() harness.Option {
	return harness.Env("GATEWAY_ALLOW_COMMAND=/bin/sh", "GATEWAY_SECRET_KEY="+base64.StdEncoding.EncodeToString([]byte("this key is only for the fixture")))
}

func TestStoredDataOpensWhole(t *testing.T) {
	t.Parallel()
	if *newFixture != "" {
		writeFixture(t, filepath.Join("testdata", *newFixture))
	}
	dumps, _ := filepath.Glob("testdata/*.sql")
	if len(dumps) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) { openFixture(t, strings.TrimSuffix(dump, ".sql")) })
	}
}

func openFixture(t *testing.T, path string) {
	dump, err := os.ReadFile(path + ".sql")
	must(t, err)
	described, err := os.ReadFile(path + ".json")
	must(t, err)
	var f fixture
	must(t, json.Unmarshal(described, &f))
	database := harness.Postgres(t).NewDatabase(t)
	sql(t, database, string(dump))
	g := harness.Start(t, harness.Database(database), fixtureOptions())

	for path, then := range f.Answers {
		if now := g.Get(path).Want(http.StatusOK); !holds(gjson.ParseBytes(now.Body), gjson.ParseBytes(then)) {
			t.Errorf("%s was\n%s\nand is now\n%s", path, then, now.Body)
		}
	}
	g.As(f.RevokedKey).Get("/v1/tools").Problem(http.StatusUnauthorized)

	agent := g.As(f.AgentKey).With("Gateway-Conversation", "c")
	for _, retry := range []harness.Result{
		agent.InvokeID(replayedID, "repeat", replayedInput).Want(tool.Success, "12345678901234567890123 \x00 día 日本"),
		agent.With("Idempotency-Key", "first").InvokeID("call_0", "picture", nil).Want(tool.Success),
	} {
		if !retry.Replayed {
			t.Errorf("a retry ran again: %v", retry.Response)
		}
	}
	agent.Post("/v1/invoke", g.Use(purgedID, "calc", sum)).Problem(http.StatusGone)
	if found := agent.Calls("toolUseId=" + replayedID); len(found) != 1 {
		t.Errorf("found %d calls by their tool-use id", len(found))
	}
	agent.Invoke("shout", nil).Want(tool.Success, "SHARED_SECRET")
	agent.With("Gateway-Context", `{"user":"u1"}`).Invoke("shout", nil).Want(tool.Success, "SECRET_OF_U1")
	if hooked := agent.Invoke("greet", `{"n":1}`).Want(tool.Success, "1 hello"); len(g.Calls("parent="+hooked.CallID)) != 1 {
		t.Error("the hook did not run")
	}
	agent.Invoke("files_read_todos", nil).Want(tool.Success, "Water the plants")
	if file := agent.Get("/v1/conversations/c/files/notes/a.bin").Want(http.StatusOK); string(file.Body) != fileContent {
		t.Errorf("the file holds %q", file.Body)
	}
	g.Post("/v1/tools/repeat/rollback", `{"version":1}`).Want(http.StatusOK)
	agent.Invoke("repeat", `{"text":""}`).Want(tool.Success, "first")

	g.As(f.ApproverKey).Post("/v1/calls/"+f.Pending+"/approve", nil).Want(http.StatusOK)
	for id, want := range map[string]tool.Outcome{f.Pending: tool.Success, f.Queued: tool.Success, f.Running: tool.Interrupted} {
		if got := agent.Get("/v1/calls/" + id + "?wait=60").Call(); got.Outcome != want {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
	if ran := agent.Call(f.Pending); ran.Result.Text() != "MASKED_INPUT" || strings.Contains(string(ran.Input), "masked-input") {
		t.Errorf("the approved call is %+v", ran)
	}
}

// holds reports whether now has all that then had. A later version may add members and items.
func holds(now, then gjson.Result) bool {
	switch {
	case then.IsObject():
		members := now.Map()
		for name, member := range then.Map() {
			if !holds(members[name], member) {
				return false
			}
		}
		return now.IsObject()
	case then.IsArray():
		missing := then.Array()
		for _, item := range now.Array() {
			if len(missing) > 0 && holds(item, missing[0]) {
				missing = missing[1:]
			}
		}
		return now.IsArray() && len(missing) == 0
	case then.Type == gjson.String:
		return now.Type == gjson.String && now.Str == then.Str
	}
	return now.Raw == then.Raw
}
