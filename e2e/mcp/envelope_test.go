package mcp

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/e2e/harness"
)

// The gateway skips the SDK for an envelope that the SDK has accepted before, unless it is very long.
// Padding therefore shows what the SDK itself would say.
func TestAKnownEnvelopeIsAnsweredAsTheSDKWould(t *testing.T) {
	t.Parallel()
	g, s := harness.Start(t), startService(t)
	s.add(g, "echo", "/echo")
	addFixed(t, g, "fails", "error", `{"text":"no <b>\u0000"}`)
	addFixed(t, g, "media", "success", `{"json":[`+bigNumber+`]},{"image":{"format":"png","source":{"bytes":"`+pixel+`"}}},{"resource":{"uri":"file:///a","text":"a"}}`)
	padding := strings.Repeat(" ", 9<<10)
	callID := regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}`)
	answer := func(c harness.Client, message string) string {
		got := c.Post("/mcp", strings.ReplaceAll(message, "FRESH", harness.NewID()))
		body := jsontext.Value(callID.ReplaceAll(got.Body, []byte("ID")))
		_ = body.Format(jsontext.ReorderRawObjects(true)) // some refusals are plain text
		return fmt.Sprint(got.Status, got.Header["Content-Type"], got.Header["Cache-Control"], got.Header["Gateway-Outcome"], got.Header["Idempotent-Replayed"], string(body))
	}

	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string, values ...string) string { return rapid.SampledFrom(values).Draw(t, label) }
		revision, name := pick("revision", older, newest, oldest), pick("name", "echo", "fails", "media", "missing")
		meta := `"vendor":1` + pick("meta", ``, `,"tool-gateway/idempotencyKey":"FRESH"`, `,"traceparent":"FRESH"`)
		if revision == newest {
			meta += `,"io.modelcontextprotocol/protocolVersion":"` + newest + `","io.modelcontextprotocol/clientCapabilities":{}`
		}
		const arguments = `{"n":` + bigNumber + `,"s":"<\u00e9\u2028"}`
		message := callMessage(name, arguments+`,"_meta":{`+meta+`}`)
		c := raw(g.Client).With("Mcp-Protocol-Version", revision).With("Mcp-Method", "tools/call").With("Mcp-Name", name)
		answer(c, message)

		changes := [][2]string{
			{arguments, `{"other":[]}`}, {arguments, `null`}, {arguments, `{"a":1,"a":2}`}, {`"arguments":` + arguments + ",", ``},
			{`"FRESH"`, `""`}, {`"FRESH"`, `7`}, {`"FRESH"`, `null`}, {`"2.0"`, `"1.0"`}, {`Capabilities":{}`, `Capabilities":7`},
			{`"params":`, `"params":{"name":"echo"},"params":`}, {`}}}`, `}},"params":{}}`}, {`"id":1,`, ``},
		}
		for _, id := range []string{`0`, `-0`, `-7`, `1.0`, `1e2`, `1.5`, bigNumber, bigNumber + "0", `""`, `"a\u00e9<"`, "\"\xff\"", `null`, `{}`, `true`} {
			changes = append(changes, [2]string{`"id":1`, `"id":` + id})
		}
		if rapid.Bool().Draw(t, "change the body") {
			change := rapid.SampledFrom(changes).Draw(t, "change")
			message = strings.Replace(message, change[0], change[1], 1)
		} else {
			header, value, _ := strings.Cut(pick("header", "Accept:application/json", "Content-Type:text/plain", "Last-Event-Id:1",
				"Mcp-Protocol-Version:1999-01-01", "Mcp-Protocol-Version:2999-01-01", "Mcp-Method:ping", "Mcp-Name:other", "User-Agent:"), ":")
			c = c.With(header, cmp.Or(value, "test"))
		}
		want := answer(c, message+padding)
		for range 2 {
			if got := answer(c, message); got != want {
				t.Fatalf("%s\n got %s\nwant %s", message, got, want)
			}
		}
	})
}
