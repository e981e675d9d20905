package registry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/exec/builtin"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

type change = func(*Draft) error

// history applies changes one after another, without a database.
type history struct {
	*Snapshot
	builder *Builder
}

func newHistory() *history {
	return &history{emptySnapshot(), &Builder{Builtins: map[string]tool.Tool{"echo": builtin.Echo()}}}
}

func (h *history) try(changes ...change) error {
	next, _, err := h.builder.draft(h.Snapshot, h.Revision+1, func(d *Draft) (err error) {
		for _, apply := range changes {
			err = cmp.Or(err, apply(d))
		}
		return err
	})
	if err == nil {
		h.Snapshot = next
	}
	return err
}

func (h *history) apply(t *testing.T, changes ...change) {
	t.Helper()
	if err := h.try(changes...); err != nil {
		t.Fatal(err)
	}
}

func put(definition spec.Tool) change {
	return func(d *Draft) error { return d.PutTool(OriginAPI, definition) }
}

func echo(name string) spec.Tool { return spec.Tool{Name: name, Builtin: "echo"} }

func remove(name string) change {
	return func(d *Draft) error { return d.Delete(OriginAPI, store.KindTool, name) }
}

func TestAnyEditsLeaveTheToolsWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, names := newHistory(), rapid.SampledFrom([]string{"a", "b", "c", "x_y_z", "x-y_z", "x_y-z"})
		for range 10 {
			var changes []change
			for range rapid.IntRange(1, 3).Draw(t, "changes") {
				name := names.Draw(t, "name")
				options := []change{put(echo(name)), put(spec.Tool{Name: name, Base: names.Draw(t, "base")}), remove(name)}
				changes = append(changes, options[rapid.IntRange(0, 2).Draw(t, "kind")])
			}
			before, described := h.Snapshot, fmt.Sprint(h.Tools)
			_ = h.try(changes...) // a refusal is as good, provided that it changes nothing
			if fmt.Sprint(before.Tools) != described {
				t.Fatal("an earlier snapshot changed")
			}
			folded := map[string]bool{}
			for name, entry := range h.Tools {
				if _, err := entry.Ready(); err != nil || folded[spec.FoldName(name)] || entry.base != h.Tools[entry.Value.Base] {
					t.Fatalf("%s collides, has a stale base or does not compile: %v", name, err)
				}
				folded[spec.FoldName(name)] = true
			}
		}
	})
}

func TestWhoMayChangeATool(t *testing.T) {
	file, source := FileOrigin("/tools.yaml"), SourceOrigin("crm")
	for owner, allowed := range map[Origin][]Origin{
		OriginAPI: {OriginAPI, file}, OriginBuiltin: {OriginAPI, file}, file: {file}, source: {source, file},
	} {
		for _, editor := range []Origin{OriginAPI, file, source, SourceOrigin("other")} {
			h := newHistory()
			h.apply(t, func(d *Draft) error { return d.PutTool(owner, echo("a")) })
			err := h.try(func(d *Draft) error { return d.Delete(editor, store.KindTool, "a") })
			if errors.Is(err, ErrConflict) == slices.Contains(allowed, editor) {
				t.Errorf("%s deleting a tool of %s: %v", editor, owner, err)
			}
		}
	}
}

func TestVersionsCountChangesOnly(t *testing.T) {
	h := newHistory()
	h.apply(t, put(echo("a")))
	first := h.Tools["a"]
	h.apply(t, put(echo("a")), put(echo("b")))
	if h.Tools["a"] != first {
		t.Error("an unchanged tool was replaced")
	}
	h.apply(t, remove("a"))
	h.apply(t, put(echo("a")))
	if got := h.Tools["a"].Version; got != 3 {
		t.Errorf("after a deletion the version is %d, want 3", got)
	}
}

func TestLimitsAreSharedByVersionsAndBoundTools(t *testing.T) {
	h, limited := newHistory(), echo("a")
	limited.MaxConcurrency = 1
	slots := func(name string) Slots {
		ready, err := h.Tools[name].Ready()
		if err != nil {
			t.Fatal(err)
		}
		return ready.Slots
	}
	h.apply(t, put(limited))
	held := slots("a")
	held.TryAcquire()
	limited.Description = "Changed."
	h.apply(t, put(limited), put(spec.Tool{Name: "b", Base: "a", Settings: spec.Settings{MaxConcurrency: 1}}))
	if slots("a").TryAcquire() || slots("b").TryAcquire() {
		t.Error("a second call got in")
	}
	if held.Release(); !slots("b").TryAcquire() {
		t.Error("a failed attempt kept its place")
	}
}

func TestListingIsEncodedOncePerChangeAndView(t *testing.T) {
	h := newHistory()
	h.apply(t, put(echo("a")), put(echo("b")), func(d *Draft) error { return d.PutToolset(OriginAPI, spec.Toolset{Name: "one", Tools: []string{"a"}}) })
	var encoded []int
	list := func(toolset string) {
		view := View{Principal: &auth.Principal{Role: auth.Agent, Toolsets: []string{toolset}}}
		if _, err := h.Listing(view, "form", func(entries []*Entry) ([]byte, error) {
			encoded = append(encoded, len(entries))
			return nil, nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	list("*")
	list("one")
	h.apply(t, func(d *Draft) error { return d.PutSecret("unrelated", []byte("x")) })
	list("*")
	h.apply(t, put(echo("c")))
	list("*")
	if want := []int{2, 1, 3}; !slices.Equal(encoded, want) {
		t.Errorf("encoded lists of %v tools, want %v", encoded, want)
	}
}
