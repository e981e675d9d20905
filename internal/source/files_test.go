package source

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func newFile(t *testing.T, text string) string {
	return write(t, filepath.Join(t.TempDir(), "tools.yaml"), text)
}

func echoes(names ...string) string {
	return "tools:\n- builtin: echo\n  name: " + strings.Join(names, "\n- builtin: echo\n  name: ") + "\n"
}

func sourceEntry(s *server) string {
	return fmt.Sprintf("sources:\n- name: %s\n  mcp: {url: %q}\n", s.name, s.url)
}

func TestFilesApplyTogether(t *testing.T) {
	database := postgres.NewDatabase(t)
	first := newFile(t, `
tools:
  - {name: hello, tool: b_echo, bind: {message: hi}}
  - {name: b_calc, builtin: echo}
toolsets: [{name: all, tools: ["*"]}]
hooks: [{name: h, when: preToolCall, matcher: "*", tool: hello}]`)
	second := newFile(t, "sources: [{name: b, builtin: basics}]")
	g := newGateway(t, database, first, second, first)
	must(t, g.LoadFiles(t.Context()))
	g.wantTools("b_calc b_echo hello")
	loaded := g.registry.Latest()
	if loaded.Revision != 1 || loaded.Tools["b_calc"].Origin != registry.FileOrigin(first) || loaded.Sources["b"].Origin != registry.FileOrigin(second) {
		t.Errorf("revision %d, tool %+v, source %+v", loaded.Revision, loaded.Tools["b_calc"].Item, loaded.Sources["b"])
	}
	if must(t, g.LoadFiles(t.Context())); g.registry.Latest() != loaded {
		t.Error("loading the same files wrote something")
	}
	_, err := g.Put(t.Context(), "admin", spec.Source{Name: "b", Builtin: "basics"})
	if !errors.Is(err, registry.ErrConflict) || !errors.Is(g.Delete(t.Context(), "admin", "b", registry.OriginAPI), registry.ErrConflict) {
		t.Errorf("the API may change a file's source: %v", err)
	}

	write(t, first, "tools: []")
	write(t, second, "sources: [{name: b, builtin: basics, exclude: [echo]}]")
	must(t, g.LoadFiles(t.Context()))
	g.wantTools("b_calc")
	if now := g.registry.Latest(); len(now.Hooks)+len(now.Toolsets) != 0 || now.Tools["b_calc"].Value.Builtin != "calc" {
		t.Errorf("left over: %v %v %+v", now.Hooks, now.Toolsets, now.Tools["b_calc"].Value)
	}
}

func TestOnlyASoleGatewayDeletesWhatOtherFilesDeclared(t *testing.T) {
	database, path := postgres.NewDatabase(t), newFile(t, echoes("a")+"sources: [{name: b, builtin: basics}]")
	g := newGateway(t, database, path)
	must(t, g.LoadFiles(t.Context()))
	changes, err := g.registry.Changes(t.Context(), store.ChangeFilter{Kind: store.KindTool, Name: "a", Version: 1})
	if err != nil || len(changes) != 1 || changes[0].Actor != "file:"+path {
		t.Errorf("the audit trail is %+v, %v", changes, err)
	}
	g.register(spec.Tool{Name: "mine", Builtin: "echo"})
	g = newGateway(t, database, newFile(t, echoes("c")))
	must(t, g.LoadFiles(t.Context()))
	g.wantTools("a b_calc b_echo c mine")
	g = newGateway(t, database)
	g.config.Sole = true
	must(t, g.LoadFiles(t.Context()))
	g.wantTools("mine")
}

func TestAMistakeStopsAStartAndSaysWhere(t *testing.T) {
	good, bad := newFile(t, echoes("a-b")), newFile(t, "")
	g := newGateway(t, postgres.NewDatabase(t), good, bad)
	for text, want := range map[string]string{
		"tools:\n- name: x\n  webhook:\n    url: http://127.0.0.1/{{id}}": `:4: tool "x": webhook.url: `,
		"tools:\n- name: x\n  tool: nothing":                              `:3: tool "x": tool: there is no tool "nothing"`,
		"defaults:\n  select: (\n" + echoes("x"):                          `:2: tool "x": select: `,
		"sources:\n- name: s\n  builtin: other":                           `:3: source "s": builtin: `,
		echoes("a-b"):                                                     `:3: tool "a-b": name: is already declared at ` + good + ":2",
	} {
		write(t, bad, text)
		wantError(t, g.LoadFiles(t.Context()), bad+want)
		g.wantTools("")
	}
	must(t, os.Remove(bad))
	wantError(t, g.LoadFiles(t.Context()), bad)
}

func TestARestartDoesNotWaitForAnUnchangedSource(t *testing.T) {
	s, database := newServer(t, "s", "a"), postgres.NewDatabase(t)
	path := newFile(t, sourceEntry(s))
	must(t, newGateway(t, database, path).LoadFiles(t.Context()))

	s.failWith(errors.New("down"))
	changed := newFile(t, sourceEntry(s)+"  prefix: x_\n")
	wantError(t, newGateway(t, database, changed).LoadFiles(t.Context()), changed+`:3: source "s": mcp: `)
	g := newGateway(t, database, path)
	must(t, g.LoadFiles(t.Context()))
	g.wantTools("s_a")

	s.failWith(nil)
	s.add("b", `{"type":"object"}`)
	g.background(g.Run)
	g.awaitTools("s_a s_b")
}

func TestReload(t *testing.T) {
	s, dir := newServer(t, "s", "a"), t.TempDir()
	path := filepath.Join(dir, "tools.yaml")
	swap := func(version, text string) {
		write(t, filepath.Join(dir, version, "tools.yaml"), text)
		must(t, os.Symlink(version, filepath.Join(dir, "next")))
		must(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "..data")))
	}
	swap("v1", echoes("a"))
	must(t, os.Symlink("..data/tools.yaml", path))
	g := newGateway(t, postgres.NewDatabase(t), path)
	must(t, g.LoadFiles(t.Context()))
	g.background(g.Run)

	swap("v2", echoes("b"))
	g.awaitTools("b")
	must(t, os.Rename(write(t, path+"~", echoes("c")), path))
	g.awaitTools("c")

	for _, spoil := range []func(){func() { write(t, path, "") }, func() { write(t, path, "tools: [") }, func() { must(t, os.Remove(path)) }} {
		spoil()
		g.awaitReload(true)
		g.wantTools("c")
		write(t, path, echoes("c"))
		g.awaitReload(false)
	}

	s.failWith(errors.New("down"))
	write(t, path, sourceEntry(s))
	g.awaitReload(true)
	g.wantTools("c")
	s.failWith(nil)
	g.awaitReload(false)
	g.wantTools("s_a")

	postgres.Crash()
	write(t, path, echoes("d"))
	g.awaitReload(true)
	must(t, postgres.Restart())
	g.awaitReload(false)
	g.wantTools("d")
}

func TestAFileIsAppliedOnlyOnceItHasSettled(t *testing.T) {
	reading := func(text string) []content { return []content{{data: []byte(text)}} }
	w := watcher{pace: NewManager(Config{}).pace, applied: reading("one two"), seen: reading("one two")}
	start := time.Now()
	for _, step := range []struct {
		at    int
		text  string
		ready bool
	}{
		{0, "one two", false}, {250, "", false}, {500, "one", false}, {750, "one", false}, {2250, "one", false},
		{2500, "one two three", false}, {2750, "one two three", true},
		{3000, "two", false}, {4750, "two", false}, {5000, "two", true},
	} {
		if got := w.ready(reading(step.text), start.Add(time.Duration(step.at)*time.Millisecond)); got != step.ready {
			t.Errorf("at %d ms with %q: ready is %v", step.at, step.text, got)
		}
	}
}

func TestCheckWorksOffline(t *testing.T) {
	snapshot, err := Check(Config{Builder: newBuilder(t), Files: []string{newFile(t, `
tools:
  - {name: own, builtin: echo}
  - {name: near, tool: own, bind: {message: hi}}
  - {name: far, tool: wiki_lookup}
  - {name: farther, tool: far}
hooks: [{name: h, when: preToolCall, matcher: "*", tool: stored}]
sources:
  - {name: wiki, mcp: {command: [no-such-program]}}
  - name: api
    openapi:
      baseUrl: http://127.0.0.1
      document: {openapi: 3.1.0, paths: {/a: {get: {operationId: a}}}}
`)}}, nil)
	must(t, err)
	if got := slices.Sorted(maps.Keys(snapshot.Tools)); !slices.Equal(got, []string{"api_a", "near", "own"}) || len(snapshot.Sources) != 2 {
		t.Errorf("got %v and %d sources", got, len(snapshot.Sources))
	}
	for text, want := range map[string]string{
		"tools: [{name: a, tool: b}, {name: b, tool: a}]":             "leads back",
		echoes("a") + "- name: b\n  tool: a\n  bind:\n    message: 1": `:7: tool "b": bind.message: `,
		echoes("a-b", "a_b"): "collides",
		"sources: [{name: s, mcp: {url: u}, headers: {A: '{{id}}'}}]": `source "s": headers.A: `,
	} {
		_, err := Check(Config{Builder: newBuilder(t), Files: []string{newFile(t, text)}}, nil)
		wantError(t, err, want)
	}
}
