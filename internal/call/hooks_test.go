package call

import (
	"testing"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

func TestEveryDenialHasAReason(t *testing.T) {
	for _, c := range []struct{ when, answer, decision, reason string }{
		{spec.PreToolCall, `{"decision":"ask"}`, ask, ""},
		{spec.PreToolCall, `{"decision":"deny"}`, deny, "the hook policy refused it."},
		{spec.PreToolCall, `{"decision":"maybe"}`, deny, "the hook policy failed."},
		{spec.PostToolCall, `{"decision":"allow"}`, allow, ""},
		{spec.PostToolCall, `{"decision":"ask"}`, deny, "the hook policy refused it."},
		{spec.PostToolCall, `{"decision":"ask","reason":"too much"}`, deny, "too much"},
	} {
		got := readVerdict(spec.Hook{Name: "policy", When: c.when}, tool.JSON([]byte(c.answer)))
		if got.Decision != c.decision || got.Reason != c.reason {
			t.Errorf("%s %s gave %s %q, want %s %q", c.when, c.answer, got.Decision, got.Reason, c.decision, c.reason)
		}
	}
}
