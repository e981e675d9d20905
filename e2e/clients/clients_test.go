// Package clients runs the agent loops of examples/clients against the real
// gateway and a scripted model that is as strict as its provider.
package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// client is one example.
type client struct {
	name, format string
	command      []string
	strict       bool
	// roundsNumbers is set where the SDK itself reads a call's numbers as doubles.
	roundsNumbers bool
}

func TestAgentLoops(t *testing.T) {
	examples := filepath.Join(harness.Root(t), "examples", "clients")
	goAgent := harness.Build(t, filepath.Join(examples, "go"))
	harness.InstallPackages(t, "examples/clients/node")
	clients := []client{
		{name: "python", format: "openai", command: []string{"python3", filepath.Join(examples, "python", "agent.py")}},
		{name: "strands", format: "bedrock", command: []string{"node", filepath.Join(examples, "node", "strands.js")}, roundsNumbers: true},
		{name: "vercel", format: "anthropic", command: []string{"node", filepath.Join(examples, "node", "vercel.js")}, roundsNumbers: true},
		{name: "go-gemini", format: "gemini", command: []string{goAgent, "gemini"}, roundsNumbers: true},
	}
	for _, format := range []string{"anthropic", "openai", "openai-responses", "bedrock"} {
		clients = append(clients,
			client{name: "go-" + format, format: format, command: []string{goAgent, format}},
			client{name: "go-" + format + "-strict", format: format, command: []string{goAgent, format}, strict: true})
	}

	g := harness.Start(t)
	registerTools(t, g)
	for _, c := range clients {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			agent := g.For(t).Agent(c.name, "*")
			model := startModel(t, c)
			if said := c.run(t, agent, model.URL); said != lastWords {
				t.Errorf("the agent said %q, want %q", said, lastWords)
			}
			if calls := agent.Calls("tool=report"); len(calls) != 2 {
				t.Errorf("report was called twice, but has %d records", len(calls))
			}
		})
	}
}

// run inherits no credentials, and points every SDK at the scripted model.
func (c client) run(t *testing.T, agent harness.Client, modelURL string) string {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.command[0], append(c.command[1:], "Try every tool.")...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
		"GATEWAY_URL=" + agent.URL, "GATEWAY_KEY=" + agent.Key, "MODEL=anthropic.claude-scripted",
		"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=test",
		"OPENAI_BASE_URL=" + modelURL, "OPENAI_API_KEY=test",
		"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=test",
		"AWS_ENDPOINT_URL=" + modelURL, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
	}
	if c.strict {
		cmd.Env = append(cmd.Env, "STRICT=true")
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%.3000s", err, &stderr)
	}
	return strings.TrimSpace(string(output))
}
