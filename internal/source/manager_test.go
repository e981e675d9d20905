package source

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
)

func wantWarnings(t *testing.T, warnings string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(warnings, part) {
			t.Errorf("no %q in the warnings:\n%s", part, warnings)
		}
	}
}

func TestLongNamesAreDistinctAndRouted(t *testing.T) {
	stem := strings.Repeat("a.bc.", 11)[:54]
	s := newServer(t, strings.Repeat("s", 25), stem+"1", stem+"2")
	g := newGateway(t, postgres.NewDatabase(t))
	g.put(s.source())
	before := g.registry.Latest()
	if len(before.Tools) != 2 {
		t.Fatalf("the tools are %s", g.tools())
	}
	for name, entry := range before.Tools {
		g.wantAnswer(name, s.name+" "+entry.Value.MCP.Tool)
	}
	if g.refresh(s.name); g.registry.Latest() != before {
		t.Error("an unchanged refresh wrote something")
	}
}

func TestTheFirstOwnerKeepsAName(t *testing.T) {
	wiki, crm := newServer(t, "wiki", "lookup", "a-b"), newServer(t, "crm", "lookup", "a_b")
	g := newGateway(t, postgres.NewDatabase(t))
	g.put(wiki.source())
	g.put(crm.source())
	g.wantAnswer("wiki_lookup", "wiki lookup")
	g.wantAnswer("crm_lookup", "crm lookup")

	clashing := crm.source()
	clashing.Prefix = new("wiki_")
	wantWarnings(t, g.put(clashing), "skipped wiki_lookup: the name is taken", "skipped wiki_a_b: the name is taken by wiki_a-b (source:wiki)")
	g.wantTools("wiki_a-b wiki_lookup")
	g.wantAnswer("wiki_lookup", "wiki lookup")

	must(t, g.Delete(t.Context(), "admin", "wiki", registry.OriginAPI))
	g.wantTools("")
	g.refresh("crm")
	g.wantAnswer("wiki_lookup", "crm lookup")
}

func TestANewcomerDoesNotTakeOverAName(t *testing.T) {
	s := newServer(t, "s", "a.b")
	g := newGateway(t, postgres.NewDatabase(t))
	g.put(s.source())
	s.add("a_b", `{"type":"object"}`)
	g.refresh("s")
	hashed := candidateFor(s.source(), "a_b").hashed
	g.wantAnswer("s_a_b", "s a.b")
	g.wantAnswer(hashed, "s a_b")
	s.RemoveTools("a.b")
	g.refresh("s")
	g.wantTools(hashed)
}

func TestNamesAreAlwaysValidAndDistinct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw := rapid.OneOf(rapid.StringMatching(`[a1._/-]{0,3}`), rapid.StringMatching(`a{60,70}[.b]`), rapid.String())
		var tools []spec.Tool
		for _, name := range rapid.SliceOfDistinct(raw, rapid.ID).Draw(t, "names") {
			tools = append(tools, spec.Tool{Name: name})
		}
		var folded []string
		for _, name := range assignNames(spec.Source{Name: "s", Prefix: rapid.Ptr(raw, true).Draw(t, "prefix")}, tools, nil) {
			if err := spec.CheckName(name); err != nil || slices.Contains(folded, spec.FoldName(name)) {
				t.Fatalf("%q is repeated or invalid: %v", name, err)
			}
			folded = append(folded, spec.FoldName(name))
		}
	})
}

func TestFiltersOverridesAndFaultyTools(t *testing.T) {
	s := newServer(t, "s", "page.get", "page.delete", "user.get")
	s.add("page.bad", `{"type":"object","properties":{"a":{"type":"hunter2"}}}`)
	s.add("page.list", `{"type":"object","description":"as hunter2"}`)
	src := s.source()
	src.Include, src.Exclude = []string{"page.*"}, []string{"*.delete", "s_user_get"}
	src.Overrides = map[string]spec.Override{"page.get": {Name: "read", Description: "Reads.", Settings: spec.Settings{Approval: new(true)}}, "gone": {}}
	g := newGateway(t, postgres.NewDatabase(t))
	wantWarnings(t, g.put(src), "skipped s_page_bad: inputSchema", `override "gone" matches no tool`, `pattern "s_user_get" matches no tool`)
	g.wantTools("read s_page_list")
	tools := g.registry.Latest().Tools
	if read := tools["read"].Value; read.Description != "Reads." || !*read.Approval {
		t.Errorf("the override gave %+v", read)
	}
	if schema := string(tools["s_page_list"].Value.InputSchema); !strings.Contains(schema, "as [secret]") {
		t.Errorf("the schema is %s", schema)
	}
	src.Overrides["gone"] = spec.Override{Name: "a.b"}
	_, err := g.Put(t.Context(), "admin", src)
	wantError(t, err, "overrides.gone.name: ")
}

func TestAFailedDiscoveryChangesNothing(t *testing.T) {
	s := newServer(t, "s", "a")
	g := newGateway(t, postgres.NewDatabase(t))
	g.put(s.source())
	before := g.registry.Latest()
	s.failWith(errors.New("the token hunter2 has expired"))
	_, err := g.Put(t.Context(), "admin", s.source())
	wantError(t, err, "the token [secret] has expired")
	if wrong, ok := errors.AsType[*spec.FieldError](err); !ok || wrong.Field != "mcp" {
		t.Errorf("%v is not a mistake in mcp", err)
	}
	_, err = g.Put(t.Context(), "admin", spec.Source{Name: "s", OpenAPI: &spec.OpenAPISource{Document: []byte(`{}`)}})
	wantError(t, err, "openapi.document: not an API description")
	_, err = g.Put(t.Context(), "admin", spec.Source{Name: "s", Builtin: "other"})
	wantError(t, err, `builtin: "other" is not one of basics`)
	if g.registry.Latest() != before {
		t.Error("something was written")
	}
}

func TestAVanishedToolStaysWhileInUse(t *testing.T) {
	s := newServer(t, "s", "a", "b")
	g := newGateway(t, postgres.NewDatabase(t))
	g.put(s.source())
	g.register(spec.Tool{Name: "bound", Base: "s_a"})
	s.RemoveTools("a", "b")
	wantWarnings(t, g.refresh("s"), "kept s_a, which the source no longer offers, because the tool bound uses it")
	g.wantTools("bound s_a")
	if err := g.Delete(t.Context(), "admin", "s", registry.OriginAPI); !errors.Is(err, registry.ErrConflict) {
		t.Errorf("deleting gave %v", err)
	}
}

func TestRefreshYieldsToWhatHappensMeanwhile(t *testing.T) {
	s, database := newServer(t, "s", "a"), postgres.NewDatabase(t)
	g, other := newGateway(t, database), newGateway(t, database)
	g.put(s.source())
	s.listing.Store(new(func() error {
		_, err := other.Put(t.Context(), "admin", spec.Source{Name: "s", Builtin: "basics"})
		return err
	}))
	g.refresh("s")
	g.wantTools("s_calc s_echo")

	s.failWith(nil)
	g.put(s.source())
	s.listing.Store(new(func() error { return other.Delete(t.Context(), "admin", "s", registry.OriginAPI) }))
	if _, err := g.Refresh(t.Context(), "admin", "s"); !errors.Is(err, registry.ErrNotFound) {
		t.Errorf("refreshing gave %v", err)
	}
	g.awaitTools("")
}

func TestRunFollowsServersPastOneThatHangs(t *testing.T) {
	for name, period := range map[string]time.Duration{"when told": time.Hour, "periodically": 20 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			s, hung := newServer(t, "s", "a"), newServer(t, "hung", "a")
			g := newGateway(t, postgres.NewDatabase(t))
			g.pace.refresh = period
			g.put(s.source())
			g.put(hung.source())
			hung.listing.Store(new(func() error { <-t.Context().Done(); return nil }))
			g.background(g.Run)
			s.add("b", `{"type":"object"}`)
			g.awaitTools("hung_a s_a s_b")
			s.RemoveTools("a")
			g.awaitTools("hung_a s_b")
		})
	}
}

func TestDeletingASourceClosesItsConnection(t *testing.T) {
	s := newServer(t, "s", "a")
	g := newGateway(t, postgres.NewDatabase(t))
	g.background(g.Run)
	g.put(s.source())
	sessions := slices.Collect(s.Sessions())
	if len(sessions) == 0 {
		t.Fatal("the server has no session")
	}
	must(t, g.Delete(t.Context(), "admin", "s", registry.OriginAPI))
	for _, session := range sessions {
		closed := make(chan error, 1)
		go func() { closed <- session.Wait() }()
		select {
		case <-closed:
		case <-time.After(patience):
			t.Fatal("the session is still open")
		}
	}
}

// BenchmarkPutGitHub needs generated/api.github.com.json from the npm package @octokit/openapi.
func BenchmarkPutGitHub(b *testing.B) {
	document, err := os.ReadFile(os.Getenv("GITHUB_OPENAPI"))
	if err != nil {
		b.Skip("set GITHUB_OPENAPI to the path of api.github.com.json")
	}
	for b.Loop() {
		b.StopTimer()
		g := newGateway(b, postgres.NewDatabase(b))
		b.StartTimer()
		g.put(spec.Source{Name: "github", OpenAPI: &spec.OpenAPISource{Document: document}})
		b.ReportMetric(float64(len(g.registry.Latest().Tools)), "tools")
	}
}
