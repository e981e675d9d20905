package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

func scrubberOf(values ...string) Scrubber {
	scope := &Scope{}
	for _, value := range values {
		scope.Conceal(value)
	}
	return scope.Scrubber()
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

func TestText(t *testing.T) {
	const pem = "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\n-----END KEY-----"
	for _, c := range []struct {
		name       string
		secrets    []string
		text, want string
	}{
		{"nothing to scrub", nil, `a\n%41&amp;`, `a\n%41&amp;`},
		{"escapes around it stay", []string{"s3cret"}, `%41\n s3cret &amp;`, `%41\n [redacted] &amp;`},
		{"every occurrence", []string{"s3cret"}, "s3cret, s3cret", "[redacted], [redacted]"},
		{"stored with a line break", []string{"s3cret\n"}, "(s3cret)", "([redacted])"},
		{"one inside another", []string{"cre", "s3cret"}, "s3cret", "[redacted]"},
		{"overlapping", []string{"abcdef", "defghi"}, "abcdefghi", "[redacted]"},
		{"a part of the mark", []string{"s3cret", "act"}, "s3cret", "[redacted]"},
		{"lower-case percent", []string{"a/b+c="}, "?k=a%2fb%2bc%3d&", "?k=[redacted]&"},
		{"JavaScript's percent", []string{"it's (a/b)!"}, "it's%20(a%2Fb)!", "[redacted]"},
		{"a form", []string{"a b+c"}, "k=a+b%2Bc", "k=[redacted]"},
		{".NET's JSON", []string{"a+b'c"}, `{"k":"a\u002Bb\u0027c"}`, `{"k":"[redacted]"}`},
		{"PHP's JSON", []string{"a/é😀"}, `"a\/\u00e9\ud83d\ude00"`, `"[redacted]"`},
		{"Python's bytes", []string{"clé'"}, `b'cl\xc3\xa9\''`, `b'[redacted]'`},
		{"HTML", []string{`a<b&"c`}, "<i>a&lt;b&amp;&#x22;c</i>", "<i>[redacted]</i>"},
		{"base64 in a URL", []string{"???>>>s"}, "?k=Pz8%2FPj4%2Bcw%3D%3D", "?k=[redacted]"},
		{"wrapped base64", []string{"s3cret-value"}, "czNjcmV0\r\nLXZhbHVl\r\n", "[redacted]\r\n"},
		{"a whole key", []string{pem}, "got " + pem, "got [redacted]"},
		{"a line of a key", []string{pem}, "bad line: MIIEvQIBADANBgkqhkiG9w0B", "bad line: [redacted]"},
		{"broken escapes", []string{"s3cret"}, `\ud83d \u12 %4 &#; s3cret\`, `\ud83d \u12 %4 &#; [redacted]\`},
	} {
		if got := scrubberOf(c.secrets...).Text(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// encoders draw, where encoders differ, which characters to escape.
func encoders(t *rapid.T) []func(string) string {
	some := func(always string, escape func(rune) string) func(string) string {
		return func(text string) (escaped string) {
			for _, r := range text {
				if strings.ContainsRune(always, r) || rapid.Bool().Draw(t, "escape") {
					escaped += escape(r)
				} else {
					escaped += string(r)
				}
			}
			return escaped
		}
	}
	return []func(string) string{
		func(text string) string { return text },
		url.PathEscape,
		html.EscapeString,
		func(text string) string { return unquoted(string(rawjson.String(text))) },
		func(text string) string { return unquoted(strconv.QuoteToASCII(text)) },
		some("%", func(r rune) string { return "%" + strings.ReplaceAll(fmt.Sprintf("% x", string(r)), " ", "%") }),
		some(`\`, func(r rune) (escaped string) {
			for _, unit := range utf16.Encode([]rune{r}) {
				escaped += fmt.Sprintf(`\u%04X`, unit)
			}
			return escaped
		}),
	}
}

func secrets() *rapid.Generator[string] {
	return rapid.StringMatching(`S[a-z0-9 /+=&<>"'%\\\té😀]{8,30}T`)
}

func TestTwoEscapingsHideNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, encoder := secrets().Draw(t, "secret"), rapid.SampledFrom(encoders(t))
		text := "« " + encoder.Draw(t, "outer")(encoder.Draw(t, "inner")(value)) + " »"
		if got := scrubberOf(value).Text(text); got != "« [redacted] »" {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestBase64AtAnyOffset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, around := secrets().Draw(t, "secret"), rapid.StringMatching(`[A-R:]{0,9}`)
		before, after := around.Draw(t, "before"), around.Draw(t, "after")
		encoding := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}).Draw(t, "encoding")
		lines := slices.Collect(slices.Chunk([]byte(encoding.EncodeToString([]byte(before+value+after))), rapid.IntRange(4, 76).Draw(t, "width")))
		got := scrubberOf(value).Text(string(bytes.Join(lines, []byte("\n"))))
		left, right, found := strings.Cut(strings.ReplaceAll(got, "\n", ""), Redacted)
		// One character on each side holds bits of both the secret and its neighbour.
		if !found || len(left) > len(before)*8/6+1 || len(strings.TrimRight(right, "=")) > len(after)*8/6+2 {
			t.Fatalf("too much is left: %q", got)
		}
	})
}

func TestJSON(t *testing.T) {
	for _, c := range []struct{ secret, value, want string }{
		{"s3cret", `{ "b":1.50, "a":12345678901234567890, "c":"\u00e9" }`, `{ "b":1.50, "a":12345678901234567890, "c":"\u00e9" }`},
		{"s3cret", `{"s3cret": ["a \u00733cret", 1.50]}`, `{"[redacted]": ["a [redacted]", 1.50]}`},
		{"4111111111", `{"card":4111111111}`, `{"card":"[redacted]"}`},
		{"a/b/c", `["?k=a%2fb%2fc"]`, `["?k=[redacted]"]`},
		{`a"b`, `"{\"k\":\"a\\\"b\"}"`, `"{\"k\":\"[redacted]\"}"`},
		{"s3cret", `{"cut": "s3cret`, `{"cut": "[redacted]`},
	} {
		if got := scrubberOf(c.secret).JSON([]byte(c.value)); string(got) != c.want {
			t.Errorf("%s became %s, want %s", c.value, got, c.want)
		}
	}
}

func TestResultScrubsEveryBlock(t *testing.T) {
	build := func(text string) tool.Result {
		media := func() *tool.Media {
			return &tool.Media{Name: text, Format: text, Source: tool.MediaSource{Bytes: []byte("\xff" + text)}}
		}
		return tool.Result{Outcome: tool.ToolError, Content: []tool.Content{
			{Text: text}, {JSON: rawjson.String(text)}, {Image: media()}, {Document: media()}, {Audio: media()},
			{Resource: &tool.Resource{URI: text, Name: text, MIMEType: text, Text: text, Blob: []byte(text)}},
		}}
	}
	show := func(result tool.Result) string {
		encoded, err := json.Marshal(result.Content)
		return fmt.Sprint(result.Outcome, string(encoded), err)
	}
	original := build("s3cret")
	if got, want := show(scrubberOf("s3cret").Result(original)), show(build(Redacted)); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if show(original) != show(build("s3cret")) {
		t.Error("the original was changed")
	}
}

func FuzzScrub(f *testing.F) {
	f.Add("s3cret", `{"a":"\u00733cret %73 &#115;\r\n"}`)
	f.Add("\xa9", `\u00e9 \ud83d\ude00 &eacute;`)
	f.Add("1", "[1,\r\n21]")
	f.Fuzz(func(t *testing.T, value, text string) {
		scrubber := scrubberOf(value)
		if value = strings.TrimSpace(value); value != "" {
			for _, part := range strings.Split(scrubber.Text(text+value+text), Redacted) {
				if strings.Contains(part, value) {
					t.Errorf("%q is left in %q", value, part)
				}
			}
		}
		lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
		if got := scrubber.JSON([]byte(text)); jsontext.Value(text).IsValid(lenient...) && !jsontext.Value(got).IsValid(lenient...) {
			t.Errorf("%s became %s", text, got)
		}
	})
}

// BenchmarkCall is what one secret adds to a call with a small result.
func BenchmarkCall(b *testing.B) {
	keyring := newKeyring(b, NewKey())
	stored := sealedMap{"shop": keyring.Seal("shop", []byte("sk_live_51HxQ2rT9vLm3NpZ8aBcDeFg"))}
	result := tool.JSON([]byte(`{"id":1234567,"status":"shipped","items":[{"sku":"A-1","count":2}]}`))
	for b.Loop() {
		scope := &Scope{Keyring: keyring, Sealed: stored}
		if _, err := scope.Secret("shop"); err != nil {
			b.Fatal(err)
		}
		scope.Scrubber().Result(result)
	}
}

func BenchmarkEscapedText(b *testing.B) {
	scrubber := scrubberOf("sk_live_51HxQ2rT9vLm3NpZ8aBcDeFg")
	text := strings.Repeat(`<a href=\"/orders?q=a%20b&amp;page=2\">The next page of this customer's orders</a>`+"\n", 12_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		scrubber.Text(text)
	}
}
