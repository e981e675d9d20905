//go:build full

package mcp

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tool-gateway/gateway/e2e/harness"
)

//go:embed testdata/contact.schema.json
var contactSchema string

func TestConformance(t *testing.T) {
	t.Parallel()
	node, dir := node22(t), harness.InstallPackages(t, "e2e/mcp")
	everywhere := strings.Fields(`tools-list tools-call-simple-text tools-call-image tools-call-audio tools-call-embedded-resource
		tools-call-mixed-content tools-call-error tools-call-with-progress json-schema-2020-12 dns-rebinding-protection`)
	for name, run := range map[string]struct {
		suite     string
		flags     []string
		scenarios []string
		// inapplicable checks need resources, prompts, or a tool that asks the client for sampling.
		inapplicable []string
	}{
		"0.1.16": {suite: "conformance-2025", scenarios: []string{"server-initialize", "ping"}},
		"0.2.0": {
			suite: "conformance-2026", flags: []string{"--spec-version", newest},
			scenarios: []string{"server-stateless", "caching", "http-header-validation", "http-custom-header-server-validation"},
			inapplicable: []string{
				"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400", "sep-2549-prompts-list-caching-hints",
				"sep-2549-resources-list-caching-hints", "sep-2549-resources-templates-list-caching-hints",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results := t.TempDir()
			args := []string{filepath.Join(dir, "node_modules", run.suite, "dist", "index.js"), "server", "--url", conformanceTarget(t), "--suite", "all", "-o", results}
			// The exit code is no guide, since most scenarios are about features other than tools.
			output, _ := exec.CommandContext(t.Context(), node, append(args, run.flags...)...).CombinedOutput()
			for _, scenario := range slices.Concat(everywhere, run.scenarios) {
				files, _ := filepath.Glob(filepath.Join(results, "server-"+scenario+"-2*", "checks.json"))
				if len(files) != 1 {
					t.Fatalf("no result for %s:\n%s", scenario, output)
				}
				judge(t, scenario, files[0], run.inapplicable)
			}
		})
	}
}

func judge(t *testing.T, scenario, file string, inapplicable []string) {
	var checks []struct{ ID, Status, ErrorMessage string }
	content, _ := os.ReadFile(file)
	if err := json.Unmarshal(content, &checks); err != nil {
		t.Fatal(err)
	}
	passed := 0
	for _, check := range checks {
		switch {
		case check.Status == "SUCCESS":
			passed++
		case (check.Status == "FAILURE" || check.Status == "WARNING") && !slices.Contains(inapplicable, check.ID):
			t.Errorf("%s: %+v", scenario, check)
		}
	}
	if passed == 0 {
		t.Errorf("%s passed no check: %s", scenario, content)
	}
	t.Logf("%s: %d of %d checks passed", scenario, passed, len(checks))
}

// conformanceTarget serves the tools that the suite expects, behind a proxy that adds the key.
func conformanceTarget(t *testing.T) string {
	g, s := harness.Start(t), startService(t)
	const (
		text     = `{"text":"This is a simple text response for testing."}`
		image    = `{"image":{"format":"png","source":{"bytes":"` + pixel + `"}}}`
		resource = `{"resource":{"uri":"test://embedded-resource","mimeType":"text/plain","text":"Embedded."}}`
	)
	for name, content := range map[string]string{
		"test_simple_text": text, "test_logging_tool": text, "test_streaming_elicitation": text,
		"test_image_content":          image,
		"test_audio_content":          `{"audio":{"format":"wav","source":{"bytes":"` + silence + `"}}}`,
		"test_embedded_resource":      resource,
		"test_multiple_content_types": text + "," + image + "," + resource,
	} {
		addFixed(t, g, name, "success", content)
	}
	addFixed(t, g, "test_error_handling", "error", `{"text":"This tool always fails."}`)
	for name, schema := range map[string]string{
		"json_schema_2020_12_tool": contactSchema,
		"test_x_mcp_header":        `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`,
	} {
		g.Register(fmt.Sprintf(`{"name":%q,"description":"For a test.","inputSchema":%s,"webhook":{"url":"%s/echo"}}`, name, schema, s.URL))
	}
	s.add(g, "test_tool_with_progress", "/echo", `"approval":true`)

	var changes atomic.Int64
	changer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		s.add(g, fmt.Sprint("zz_added", changes.Add(1)), "/echo")
	}))
	t.Cleanup(changer.Close)
	(&service{Server: changer}).add(g, "test_trigger_tool_change", "/")

	target, _ := url.Parse(g.URL)
	key := g.Agent("suite", "*").Key
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Set("Authorization", "Bearer "+key)
			// net/http closes a request's body once its answer begins, which can break a proxy that is still at it.
			if r.Out.Body != nil {
				body, _ := io.ReadAll(r.Out.Body)
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
		},
		ModifyResponse: func(response *http.Response) error {
			response.Body = &approver{ReadCloser: response.Body, gateway: g}
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	return proxy.URL + "/mcp"
}

// approver approves a call once the suite has had the three notices of progress that it wants.
type approver struct {
	io.ReadCloser
	gateway *harness.Gateway
}

func (a *approver) Read(buffer []byte) (int, error) {
	n, err := a.ReadCloser.Read(buffer)
	if bytes.Contains(buffer[:n], []byte(`"progress":3`)) {
		a.gateway.Post("/v1/calls/"+a.gateway.AwaitCall("outcome=pending_approval").ID+"/approve", `{}`).Want(200)
	}
	return n, err
}
