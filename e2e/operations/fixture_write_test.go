package operations

import (
	"flag"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/tool"
)

// A release that changes what is stored adds a fixture, and leaves the earlier ones as they are:
//
//	go test ./e2e/operations -run StoredData -fixture NAME
var newFixture = flag.String("fixture", "", "write testdata/NAME.sql and NAME.json from today's gateway")

// writeFixture fills a gateway with a row of every kind, and dumps it in mid-flight.
func writeFixture(t *testing.T, path string) {
	g := harness.Start(t, fixtureOptions(), harness.Flags("--approval-timeout", "876000h", "--drain", "0s", "--drain-delay", "0s"))
	agent := g.Agent("bot", "*").With("Gateway-Conversation", "c")
	f := fixture{AgentKey: agent.Key, Answers: map[string]jsontext.Value{}}

	agent.InvokeID(purgedID, "calc", sum).Want(tool.Success)
	g.Restart(harness.Flags("--retention", "1ms"))
	harness.Eventually(t, "the purge", func() bool { return g.Calls("")[0].Purged })
	g.Restart(harness.Flags("--retention", "0s"))

	revoked, id := g.NewKey(`{"caller":"former","toolsets":["*"]}`)
	f.RevokedKey = revoked.Key
	g.Delete("/v1/keys/" + id).Want(http.StatusNoContent)
	approver, _ := g.NewKey(`{"caller":"ops","role":"approver"}`)
	f.ApproverKey = approver.Key
	g.NewKey(`{"caller":"shop","toolsets":["shop"],"context":{"user":"u1"}}`)
	g.MustPut("/v1/secrets/token", `{"value":"shared-secret"}`)
	g.MustPut("/v1/secrets/token?user=u1", `{"value":"secret-of-u1"}`)
	for _, spec := range []string{
		`{"name":"repeat","description":"First version.","parameters":{"text":{"type":"string"}},"command":["/bin/sh","-c","printf first"]}`,
		`{"name":"repeat","description":"Repeat the input.","parameters":{"text":{"type":"string"},"n":{"type":"integer"}},"command":["/bin/sh","-c","cat"],"stdin":"{{n}} {{text}}"}`,
		`{"name":"greet","description":"A bound tool.","tool":"repeat","bind":{"text":"hello"}}`,
		`{"name":"shout","description":"Print the secret in capitals.","command":["/bin/sh","-c","printf %s \"$T\" | tr a-z- A-Z_"],"env":{"T":"{{secret.token}}"}}`,
		`{"name":"login","description":"First version.","approval":true,"parameters":{"password":{"type":"string","format":"password"}},"command":["/bin/sh","-c","tr a-z- A-Z_"],"stdin":"{{password}}"}`,
		`{"name":"picture","description":"An image.","command":["/bin/sh","-c","printf '\\211PNG\\r\\n\\032\\n'"]}`,
		`{"name":"fail","description":"Fail.","command":["/bin/sh","-c","exit 3"]}`,
		`{"name":"slow","description":"Time out.","timeout":"50ms","command":["/bin/sh","-c","sleep 600"]}`,
		`{"name":"gate","description":"Wait if told to.","maxConcurrency":1,"timeout":"10m","parameters":{"seconds":{"type":"integer"}},"command":["/bin/sh","-c","sleep $(cat)"],"stdin":"{{seconds}}"}`,
		`{"name":"order","description":"Lacks its secret.","webhook":{"url":"http://shop.invalid/orders","headers":{"X-Key":"{{secret.absent}}"}}}`,
		`{"name":"allow","description":"A hook.","readOnly":true,"command":["/bin/sh","-c","echo '{\"decision\":\"allow\"}'"]}`,
		`{"name":"removed","builtin":"calc"}`,
	} {
		g.Register(spec)
	}
	g.Delete("/v1/tools/removed").Want(http.StatusNoContent)
	g.MustPut("/v1/toolsets/shop", `{"tools":["order","greet"]}`)
	g.MustPut("/v1/hooks/check", `{"when":"preToolCall","matcher":"greet","tool":"allow"}`)
	g.MustPut("/v1/sources/files", `{"builtin":"workspace","prefix":"files_"}`)
	g.MustPut("/v1/sources/pets", `{"openapi":{"baseUrl":"http://pets.invalid","document":{"openapi":"3.0.3","info":{"title":"Pets","version":"1"},
		"paths":{"/pets":{"get":{"operationId":"list","summary":"List pets.","responses":{"200":{"description":"Pets."}}}}}}}}`)

	agent.MustPut("/v1/conversations/c/files/notes/a.bin", fileContent)
	agent.Invoke("files_write_todos", `{"todos":[{"content":"Water the plants"}]}`).Want(tool.Success)
	agent.InvokeID(replayedID, "repeat", replayedInput).Want(tool.Success)
	agent.With("Idempotency-Key", "first").InvokeID("call_0", "picture", nil).Want(tool.Success)
	agent.With("Gateway-Context", `{"user":"u1"}`).Invoke("greet", `{"n":"3"}`).Want(tool.Success)
	agent.Invoke("fail", nil).Want(tool.ToolError)
	agent.Invoke("repeat", `{"n":1,"n":2}`).Want(tool.InvalidInput)
	agent.Invoke("invented", nil).Want(tool.UnknownTool)
	agent.Invoke("order", nil).Want(tool.Unavailable)
	agent.Invoke("slow", nil).Want(tool.Timeout)

	start := func(name, input string) string {
		return agent.With("Prefer", "respond-async").Post("/v1/invoke", g.Use(harness.NewID(), name, input)).Call().ID
	}
	const password = `{"password":"masked-input"}`
	approved := start("login", password)
	approver.Post("/v1/calls/"+approved+"/approve", nil).Want(http.StatusOK)
	agent.Get("/v1/calls/" + approved + "?wait=60").Want(http.StatusOK)
	approver.Post("/v1/calls/"+start("login", password)+"/deny", `{"reason":"Not today."}`).Want(http.StatusOK)
	agent.Post("/v1/calls/"+start("login", password)+"/cancel", nil).Want(http.StatusOK)
	f.Pending = start("login", password)
	g.Register(`{"name":"login","description":"Not the version that was asked about.","command":["/bin/sh","-c","exit 1"]}`)
	start("gate", `{"seconds":600}`)
	g.AwaitCall("outcome=running")
	g.Restart()
	gate := g.Use("call_0", "gate", `{"seconds":600}`)
	abandoned := send(t, agent, "/v1/invoke", len(gate), gate)
	f.Running = g.AwaitCall("outcome=running").ID
	must(t, abandoned.Close())
	f.Queued = start("gate", `{"seconds":0}`)

	paths := []string{
		"/v1/tools", "/v1/tools/repeat/versions", "/v1/toolsets", "/v1/hooks", "/v1/sources/files", "/v1/sources/pets",
		"/v1/keys", "/v1/secrets", "/v1/audit?limit=1000", "/v1/conversations/c/files?caller=bot",
	}
	for _, outcome := range tool.Outcomes() {
		calls := g.Calls("outcome=" + string(outcome))
		if len(calls) == 0 {
			t.Fatalf("the fixture needs a call that is %s", outcome)
		}
		if outcome != tool.Running && outcome != tool.Queued { // these move on by themselves
			for _, call := range calls {
				paths = append(paths, "/v1/calls/"+call.ID)
			}
		}
	}
	for _, path := range paths {
		f.Answers[path] = g.Get(path).Want(http.StatusOK).Body
	}

	var dump []byte
	harness.Eventually(t, "every table to have a row", func() bool {
		dump = runPostgres(t, "pg_dump", "--inserts", "--no-owner", "--no-privileges", g.DatabaseURL())
		return !slices.ContainsFunc(regexp.MustCompile(`CREATE TABLE (\S+)`).FindAllStringSubmatch(string(dump), -1), func(table []string) bool {
			return !strings.Contains(string(dump), "INSERT INTO "+table[1]+" ")
		})
	})
	// Comments and psql's own commands go, and so do settings that another version of Postgres may not know.
	dump = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|)\n`).ReplaceAll(dump, nil)
	must(t, os.WriteFile(path+".sql", dump, 0o644))
	described, err := json.Marshal(f, json.Deterministic(true), jsontext.WithIndent(" "))
	must(t, err)
	must(t, os.WriteFile(path+".json", append(described, '\n'), 0o644))
}
