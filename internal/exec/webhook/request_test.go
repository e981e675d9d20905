package webhook

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.opentelemetry.io/otel/trace"
	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

const signingSecret = "whsec_c2lnbmluZy1rZXktZm9yLXRlc3RzLW9ubHk="

func TestRequests(t *testing.T) {
	const big = "1234567890123456789"
	u, arrivals := record(t)
	for _, c := range []struct{ webhook, input, want string }{
		{`"url":""`, `{"b":` + big + `, "a":"\u0000"}`, `POST / application/json {"b":` + big + `, "a":"\u0000"}`},
		{
			`"url":"/o/{{a}}","query":{"q":"{{b}}"}`, `{"a":` + big + `,"b":` + big + `,"c":` + big + `}`,
			`POST /o/` + big + `?q=` + big + ` application/json {"c":` + big + `}`,
		},
		{`"method":"get","url":"/notes/{{a}}"`, `{"a":"Q1/Q2 plan?"}`, `GET /notes/Q1%2FQ2%20plan%3F`},
		{`"method":"GET","url":"/é %2F/{{context.user}}/{{a}}.json/"`, `{"a":".."}`, `GET /%C3%A9%20%2F/ann/...json/`},
		{`"method":"GET","url":"/"`, `{"b":[1,null,"x&y"],"a":{"k": 1},"c":null}`, `GET /?b=1&b=x%26y&a=%7B%22k%22%3A1%7D`},
		{`"method":"DELETE","url":"?v=1,2&flag&q=is%3A{{a}}&gone={{b}}"`, `{"a":"#1","c":""}`, `DELETE /?v=1,2&flag&q=is%3A%231&c=`},
		{`"url":"/","query":{"gone":"x{{a}}","key":"{{secret.key}}"}`, `{}`, `POST /?key=k%20y%2F1 application/json {}`},
		{
			`"method":"PATCH","url":"/","body":{"n":"{{a}}","o":{"t":"#{{a}}","gone":"{{b}}","nil":"{{c}}"}}`, `{"a":7,"c":null}`,
			`PATCH / application/json {"n":7,"o":{"t":"#7","nil":null}}`,
		},
		{`"method":"DELETE","url":"/","body":"{{a}}"`, `{"a":[1]}`, `DELETE / application/json [1]`},
		{`"url":"/","body":"{{a}}"`, `{}`, `POST /`},
		{`"url":"/","encoding":"form"`, `{"a":"x=y z","b":[1,2]}`, `POST / application/x-www-form-urlencoded a=x%3Dy%20z&b=1&b=2`},
		{
			`"url":"/","encoding":"form","styles":{"body.a":{"style":"deepObject"}}`, `{"a":{"k":[{"n":1}]}}`,
			`POST / application/x-www-form-urlencoded a%5Bk%5D%5B0%5D%5Bn%5D=1`,
		},
		{`"url":"/","encoding":"text","body":"# {{a}}","headers":{"content-type":"text/markdown"}`, `{"a":"hi"}`, `POST / text/markdown # hi`},
		{`"url":"/","encoding":"none"`, `{"a":1}`, `POST /?a=1`},
	} {
		if result := invoke(t, u.tool(t, c.webhook), c.input); result.Failed() {
			t.Fatalf("%s: %+v", c.webhook, result)
		}
		r := <-arrivals
		if got := strings.TrimSpace(fmt.Sprintln(r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.body)); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.webhook, got, c.want)
		}
	}
}

func TestStyles(t *testing.T) {
	u, arrivals := record(t)
	for _, c := range []struct {
		place, style string
		explode      bool
		want         string // for 5, for [1,"x,y"] and for {"k":1,"l":2}
	}{
		{"path", "simple", false, "5 1,x%2Cy k,1,l,2"},
		{"path", "simple", true, "5 1,x%2Cy k=1,l=2"},
		{"path", "label", false, ".5 .1,x%2Cy .k,1,l,2"},
		{"path", "label", true, ".5 .1.x%2Cy .k=1.l=2"},
		{"path", "matrix", false, ";a=5 ;a=1,x%2Cy ;a=k,1,l,2"},
		{"path", "matrix", true, ";a=5 ;a=1;a=x%2Cy ;k=1;l=2"},
		{"query", "form", false, "?a=5 ?a=1,x%2Cy ?a=k,1,l,2"},
		{"query", "form", true, "?a=5 ?a=1&a=x%2Cy ?k=1&l=2"},
		{"query", "spaceDelimited", false, "?a=5 ?a=1%20x%2Cy ?a=k%201%20l%202"},
		{"query", "pipeDelimited", false, "?a=5 ?a=1%7Cx%2Cy ?a=k%7C1%7Cl%7C2"},
		{"query", "deepObject", true, "?a=5 ?a%5B0%5D=1&a%5B1%5D=x%2Cy ?a%5Bk%5D=1&a%5Bl%5D=2"},
		{"headers", "simple", true, "5 1,x,y k=1,l=2"},
		{"headers", "json", false, `5 [1,"x,y"] {"k":1,"l":2}`},
		{"cookies", "form", false, "a=5 a=1,x%2Cy a=k,1,l,2"},
	} {
		webhook := fmt.Sprintf(`"url":"/",%q:{"a":"{{a}}"}`, c.place)
		if c.place == "path" {
			webhook = `"url":"/{{a}}"`
		}
		made := u.tool(t, fmt.Sprintf(`%s,"styles":{"%s.a":{"style":%q,"explode":%v}}`, webhook, c.place, c.style, c.explode))
		var got []string
		for _, value := range []string{`5`, `[1,"x,y"]`, `{"k":1, "l":2}`} {
			if result := invoke(t, made, `{"a":`+value+`}`); result.Failed() {
				t.Fatalf("%+v: %+v", c, result)
			}
			r := <-arrivals
			got = append(got, r.RequestURI[1:]+r.Header.Get("A")+r.Header.Get("Cookie"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestUnfitValuesAreRefusedBeforeSending(t *testing.T) {
	u, arrivals := record(t)
	const notes, mine = `"url":"/notes/{{a}}"`, `"method":"GET","url":"/?v=1","query":{"user":"{{context.user}}","a":"{{a}}"}`
	for _, c := range []struct {
		webhook, input string
		outcome        tool.Outcome
		mention        string
	}{
		{notes, `{"a":".."}`, tool.InvalidInput, "{{a}}"},
		{notes, `{"a":"."}`, tool.InvalidInput, "{{a}}"},
		{notes, `{"a":"x/../../admin"}`, tool.InvalidInput, "{{a}}"},
		{notes, `{"a":""}`, tool.InvalidInput, "empty"},
		{notes, `{}`, tool.InvalidInput, "missing"},
		{notes + `,"styles":{"path.a":{"style":"simple"}}`, `{"a":[]}`, tool.InvalidInput, "empty"},
		{notes + `,"styles":{"path.a":{"style":"label"}}`, `{"a":"."}`, tool.InvalidInput, "{{a}}"},
		{`"url":"/%2e{{a}}"`, `{"a":"."}`, tool.InvalidInput, "{{a}}"},
		{`"url":"/","headers":{"X":"v {{a}}"}`, `{"a":"1\r\nY: 2"}`, tool.InvalidInput, "line break"},
		{mine, `{"user":"bob"}`, tool.InvalidInput, "sets that key"},
		{mine, `{"User[]":"bob"}`, tool.InvalidInput, "sets that key"},
		{mine, `{"v":2}`, tool.InvalidInput, "sets that key"},
		{mine + `,"styles":{"query.a":{"style":"form","explode":true}}`, `{"a":{"user":"bob"}}`, tool.InvalidInput, "sets that key"},
		{`"method":"GET","url":"/"`, `{"` + strings.Repeat("k", 1<<20) + `":[` + strings.Repeat("1,", 40) + `1]}`, tool.InvalidInput, "limit"},
		{`"url":"/","encoding":"form","body":"{{a}}"`, `{"a":1}`, tool.InvalidInput, "object"},
		{`"url":"/{{context.org}}"`, `{}`, tool.Denied, "Gateway-Context"},
		{`"url":"/","headers":{"X":"{{secret.other}}"}`, `{}`, tool.Unavailable, "other"},
	} {
		wantResult(t, invoke(t, u.tool(t, c.webhook), c.input), c.outcome, c.mention)
		if len(arrivals) > 0 {
			t.Fatalf("%s sent %s", c.webhook, (<-arrivals).RequestURI)
		}
	}
}

func TestAnyTextArrivesAsItselfInItsPlace(t *testing.T) {
	u, arrivals := record(t)
	made, ctx := u.tool(t, `"url":"/x/{{a}}/y?q={{a}}","encoding":"form"`), callContext(t)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune(`./\?#&=%2e+ ;@{}`)))).Draw(t, "text")
		result := made.Invoke(ctx, tool.Use{Input: fmt.Appendf(nil, `{"a":%s,"b":%[1]s}`, rawjson.String(text))})
		if result.Outcome == tool.InvalidInput && (text == "" || text == "." || strings.Contains(text, "..")) {
			return
		}
		if result.Failed() {
			t.Fatalf("got %+v", result)
		}
		r := <-arrivals
		form, _ := url.ParseQuery(r.body)
		if strings.Count(r.RequestURI, "/") != 3 || r.URL.Path != "/x/"+text+"/y" ||
			len(r.URL.Query()) != 1 || r.URL.Query().Get("q") != text || len(form) != 1 || form.Get("b") != text {
			t.Fatalf("got %s with %s", r.RequestURI, r.body)
		}
	})
}

func TestHeaders(t *testing.T) {
	u, arrivals := record(t)
	made := u.tool(t, `"url":"/?k={{secret.key}}","signingSecret":"{{secret.signing}}","cookies":{"c":"{{b}}"},
		"headers":{"Authorization":"Bearer {{secret.key}}","X-Gone":"{{a}}","Cookie":"s=1"}`)
	wantResult(t, invoke(t, made, `{"b":"x; s=2","c":1}`), tool.Success, "")
	r := <-arrivals
	for name, want := range map[string][]string{
		"Authorization": {"Bearer k y/1"}, "Idempotency-Key": {"key-1"}, "Webhook-Id": {"key-1"},
		"Cookie": {"s=1; c=x%3B%20s%3D2"}, "X-Gone": nil, "Traceparent": nil,
	} {
		if !slices.Equal(r.Header[name], want) {
			t.Errorf("%s is %q, want %q", name, r.Header[name], want)
		}
	}
	verifier, _ := standardwebhooks.NewWebhook(signingSecret)
	if err := verifier.Verify([]byte(r.body), r.Header); err != nil || r.body != `{"c":1}` {
		t.Errorf("the signature of %s: %v", r.body, err)
	}

	used := &secrets{}
	span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	wantResult(t, made.Invoke(trace.ContextWithSpanContext(template.WithSecrets(t.Context(), used), span), tool.Use{}), tool.Success, "")
	if got := (<-arrivals).Header.Get("Traceparent"); got != "00-01000000000000000000000000000000-0200000000000000-00" {
		t.Errorf("traceparent is %q", got)
	}
	if !slices.Contains(used.concealed, "k%20y%2F1") {
		t.Errorf("the secret as sent is not among %q", used.concealed)
	}
}

func toolUse(def *spec.Tool, _ *tool.Spec) { def.Protocol = spec.ProtocolToolUse }

func TestToolUseProtocolSendsTheWholeUse(t *testing.T) {
	u, arrivals := record(t)
	wantResult(t, invoke(t, u.tool(t, `"url":"/{{a}}"`, toolUse), `{"a":1}`), tool.ToolError, "not a ToolResult")
	if r := <-arrivals; r.RequestURI != "/1" || r.body != `{"toolUseId":"t1","name":"probe","input":{"a":1}}` {
		t.Errorf("got %s with %s", r.RequestURI, r.body)
	}
}
