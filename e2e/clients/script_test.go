package clients

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/dialect/providertest"
)

const lastWords = "Every tool answered."

// registerTools adds tools whose schemas or results some provider refuses as they stand.
func registerTools(t *testing.T, g *harness.Gateway) {
	var chart bytes.Buffer
	if err := png.Encode(&chart, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	upstream := httptest.NewServer(mux)
	t.Cleanup(upstream.Close)
	register := func(name, fields string, handler http.HandlerFunc) {
		mux.Handle("/"+name, handler)
		g.Register(fmt.Sprintf(`{"name":%q,"description":"A tool.",%s"webhook":{"url":"%s/%[1]s"}}`, name, fields, upstream.URL))
	}
	answer := func(status int, contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer(http.StatusOK, "application/json", string(body))(w, r)
	}

	register("order", `"readOnly":true,"parameters":{"id":{"type":"integer","minimum":1},"note":{"type":"string","required":false}},`, echo)
	register("find_product", `"readOnly":true,"inputSchema":{"properties":{"sku":{"type":"string"},"barcode":{"type":"string"}},
		"anyOf":[{"required":["sku"]},{"required":["barcode"]}]},`, echo)
	register("file_away", `"inputSchema":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object",
		"properties":{"version":{"const":2},"note":{"type":["string","null"]},"tags":{"type":"array"},"extra":{"type":"object"},
			"at":{"type":"array","items":[{"type":"number"},{"type":"number"}]},"filter[name]":{"type":"string"},"folder":{"$ref":"#/definitions/folder"}},
		"definitions":{"folder":{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#/definitions/folder"}}}}}},`, echo)
	register("book", "", answer(http.StatusUnprocessableEntity, "application/json", `{"problems":["date is in the past"]}`))
	register("chart", "", answer(http.StatusOK, "image/png", chart.String()))
	register("report", "", answer(http.StatusOK, "application/pdf", "%PDF-1.7\n%%EOF\n"))
	register("ping", "", answer(http.StatusNoContent, "text/plain", ""))
	register("seats", "", answer(http.StatusOK, "application/json", `[7,8]`))
	register("api_docs", "", answer(http.StatusOK, "application/json", `{"$ref":"#/components/Order"}`))
	register("logs", `"maxResultBytes":2000,`, answer(http.StatusOK, "text/plain; charset=utf-8", strings.Repeat("語", 1000)+" the end"))
}

// call is what the model asks for, and what it must then read.
type call struct {
	id, name, input string
	// text is a part of the result's text, and file the end of its one file's type.
	text, file string
	failed     bool
}

// script returns the model's calls in a round, given the results of the round before. The last round has none.
func (c client) script(round int, before []providertest.Result) []call {
	file := func(name, kind string) call {
		if c.format == "openai" {
			return call{name: name, input: `{}`, text: "left out"}
		}
		return call{name: name, input: `{}`, file: kind}
	}
	switch round {
	case 0:
		id := "1234567890123456789"
		if c.roundsNumbers {
			id = "42"
		}
		order := `{"id":` + id + `}`
		if c.strict && strings.HasPrefix(c.format, "openai") {
			order = `{"id":` + id + `,"note":null}`
		}
		return []call{
			{name: "logs", input: `{}`, text: "read_result"},
			{name: "order", input: order, text: `{"id":` + id + `}`},
			{name: "find_product", input: `{"sku":"Ü-1"}`, text: "Ü-1"},
			{name: "file_away", input: `{"version":2,"note":null,"filter[name]":"q1","folder":{"children":[{}]}}`, text: `"filter[name]":"q1"`},
			{name: "book", input: `{}`, text: "date is in the past", failed: true},
			{name: "ping", input: `{}`},
			{name: "seats", input: `{}`, text: "[7,8]"},
			{name: "api_docs", input: `{}`, text: "#/components/Order"},
			file("chart", "png"),
			file("report", "pdf"),
		}
	case 1:
		return []call{
			{name: "read_result", input: regexp.MustCompile(`\{"callId".*?}`).FindString(before[0].Text), text: "語 the end"},
			{name: "find_product", input: `{}`, text: "sku", failed: true},
			{name: "invented", input: `{}`, text: "invented", failed: true},
			file("report", "pdf"),
		}
	}
	return nil
}

func (c call) check(got providertest.Result) error {
	files := strings.Join(got.Files, " ")
	if got.Failed != c.failed || !strings.Contains(got.Text, c.text) || !strings.HasSuffix(files, c.file) || (files == "") != (c.file == "") {
		return fmt.Errorf("for %+v the model read %+v", c, got)
	}
	return nil
}
