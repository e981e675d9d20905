package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

const (
	testSchema = `{"type":"object","properties":{"a":{},"b":{},"c":{}}}`
	testLimit  = 1 << 16
)

type secrets struct{ concealed []string }

func (*secrets) Secret(name string) (string, error) {
	switch name {
	case "key":
		return "k y/1", nil
	case "signing":
		return signingSecret, nil
	}
	return "", errors.New("it is not set")
}

func (s *secrets) Conceal(value string) { s.concealed = append(s.concealed, value) }

func callContext(tb testing.TB) context.Context {
	return tool.WithCall(template.WithSecrets(tb.Context(), &secrets{}),
		tool.Call{IdempotencyKey: "key-1", Context: map[string]json.RawMessage{"user": []byte(`"ann"`)}})
}

// upstream is a service on loopback, with a client of its own.
type upstream struct {
	*httptest.Server
	client *Client
}

func serve(tb testing.TB, handler http.HandlerFunc) upstream {
	u := upstream{httptest.NewServer(handler), NewClient(Config{MaxResultBytes: testLimit})}
	tb.Cleanup(u.Close)
	tb.Cleanup(u.client.Close)
	return u
}

type arrival struct {
	*http.Request
	body string
}

func record(t *testing.T) (upstream, chan arrival) {
	arrivals := make(chan arrival, 1)
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrivals <- arrival{r, string(body)}
	}), arrivals
}

func define(tb testing.TB, webhook string) spec.Tool {
	tb.Helper()
	var def spec.Tool
	if err := jsonv2.Unmarshal([]byte("{"+webhook+"}"), &def.Webhook, jsonv2.RejectUnknownMembers(true)); err != nil {
		tb.Fatal(err)
	}
	return def
}

// tool makes a tool from a webhook's members, whose URL is relative to the upstream.
func (u upstream) tool(tb testing.TB, webhook string, adjust ...func(*spec.Tool, *tool.Spec)) tool.Tool {
	tb.Helper()
	def, s := define(tb, webhook), tool.Spec{InputSchema: []byte(testSchema)}
	def.Webhook.URL = u.URL + def.Webhook.URL
	for _, change := range adjust {
		change(&def, &s)
	}
	made, err := u.client.Tool(def, s)
	if err != nil {
		tb.Fatal(err)
	}
	return made
}

func invoke(tb testing.TB, made tool.Tool, input string) tool.Result {
	return made.Invoke(callContext(tb), tool.Use{ID: "t1", Name: "probe", Input: []byte(input)})
}

func wantResult(t *testing.T, got tool.Result, outcome tool.Outcome, mention string) {
	t.Helper()
	if got.Outcome != outcome || mention != "" && !strings.Contains(got.Content[0].Text, mention) {
		t.Errorf("got %+v, want %s with %q", got, outcome, mention)
	}
}

func TestMistakesNameTheirField(t *testing.T) {
	client := NewClient(Config{})
	const ok = `"url":"http://h/",`
	for webhook, field := range map[string]string{
		`"url":""`:                          "url",
		`"url":"ftp://h/"`:                  "url",
		`"url":"{{a}}"`:                     "url",
		`"url":"http://{{a}}.h/"`:           "url",
		`"url":"http://h{{a}}"`:             "url",
		`"url":"http://h:{{context.p}}/"`:   "url",
		`"url":"http://h/{{typo}}"`:         "url",
		`"url":"http://h/100%"`:             "url",
		`"url":"http://h/?{{a}}=1"`:         "url",
		`"url":"http://h/#{{a}}"`:           "url",
		ok + `"method":"CONNECT"`:           "method",
		ok + `"query":{"q":"{{typo}}"}`:     "query.q",
		ok + `"headers":{"X Y":"1"}`:        "headers.X Y",
		ok + `"headers":{"host":"{{a}}"}`:   "headers.host",
		ok + `"headers":{"X":"1","x":"2"}`:  "headers.x",
		ok + `"headers":{"X":"1\n"}`:        "headers.X",
		ok + `"cookies":{"a;b":"1"}`:        "cookies.a;b",
		ok + `"body":{"x":["{{typo}}"]}`:    "body",
		ok + `"encoding":"xml"`:             "encoding",
		ok + `"encoding":"text"`:            "body",
		ok + `"encoding":"form","body":[1]`: "body",
		ok + `"encoding":"none","body":{}`:  "body",
		ok + `"signingSecret":"not base64"`: "signingSecret",
		ok + `"oauth2":{"tokenUrl":"/t"}`:   "oauth2.tokenUrl",

		ok + `"oauth2":{"tokenUrl":"http://h","clientId":"{{a}}"}`:    "oauth2.clientId",
		ok + `"styles":{"query.a":{"style":"form"}}`:                  "styles.query.a",
		`"url":"http://h/{{a}}","styles":{"path.a":{"style":"form"}}`: "styles.path.a",
	} {
		_, err := client.Tool(define(t, webhook), tool.Spec{InputSchema: []byte(testSchema)})
		if mistake, ok := errors.AsType[*spec.FieldError](err); !ok || mistake.Field != "webhook."+field {
			t.Errorf("%s gave %v, want a mistake in %s", webhook, err, field)
		}
	}
}

const (
	benchmarkWebhook = `"url":"/orders/{{a}}","headers":{"Authorization":"Bearer {{secret.key}}"}`
	benchmarkInput   = `{"a":1234567890123456789,"b":"two boxes, by Friday","c":true}`
)

func BenchmarkBuildRequest(b *testing.B) {
	plan := serve(b, nil).tool(b, benchmarkWebhook).(*webhook).plan
	ctx, use := callContext(b), tool.Use{Input: []byte(benchmarkInput)}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := plan.request(ctx, use); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkInvoke includes the work of the upstream, which runs in the same process.
func BenchmarkInvoke(b *testing.B) {
	made := serve(b, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"ok":true}`)
	}).tool(b, benchmarkWebhook)
	ctx, use := callContext(b), tool.Use{Input: []byte(benchmarkInput)}
	b.ReportAllocs()
	for b.Loop() {
		if result := made.Invoke(ctx, use); result.Failed() {
			b.Fatal(result)
		}
	}
}
