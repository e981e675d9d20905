package workspace_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tool-gateway/gateway/internal/postgres/pgtest"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/workspace"
	"github.com/tool-gateway/gateway/tool"
)

var server *pgtest.Server

func TestMain(m *testing.M) {
	var err error
	if server, err = pgtest.Start(); err != nil {
		log.Fatal(err)
	}
	defer server.Stop() //nolint:errcheck // only temporary files are at stake
	m.Run()
}

// replica is one gateway's view of the conversation "chat" of the caller "bot".
type replica struct {
	*workspace.Workspace
	t       *testing.T
	url     string
	service *workspace.Service
	tools   map[string]tool.Tool
}

func start(t *testing.T, limits workspace.Limits) replica {
	return open(t, server.NewDatabase(t), limits)
}

func open(t *testing.T, url string, limits workspace.Limits) replica {
	db, err := store.Open(t.Context(), url)
	must(t, err)
	t.Cleanup(db.Close)
	r := replica{t: t, url: url, service: workspace.New(db, limits), tools: map[string]tool.Tool{}}
	r.Workspace = r.service.Of("bot", "chat")
	for _, one := range r.service.Tools() {
		r.tools[one.Spec().Name] = one
	}
	return r
}

func inChat(ctx context.Context) context.Context {
	return tool.WithCall(ctx, tool.Call{Caller: "bot", Conversation: "chat"})
}

func (r replica) invoke(name, input string) tool.Result {
	return r.tools[name].Invoke(inChat(r.t.Context()), tool.Use{Name: name, Input: []byte(input)})
}

func text(result tool.Result) string { return result.Content[0].Text + string(result.Content[0].JSON) }

func (r replica) wantText(name, input, want string) {
	r.t.Helper()
	if result := r.invoke(name, input); result.Failed() || text(result) != want {
		r.t.Errorf("%s %s: %s\n got %.500q\nwant %.500q", name, input, result.Outcome, text(result), want)
	}
}

func (r replica) wantError(name, input, mention string) {
	r.t.Helper()
	if result := r.invoke(name, input); !result.Failed() || !strings.Contains(text(result), mention) {
		r.t.Errorf("%s %s: got %s %.500q, want an error with %q", name, input, result.Outcome, text(result), mention)
	}
}

func (r replica) put(path, content string) {
	r.t.Helper()
	must(r.t, r.Write(r.t.Context(), path, []byte(content)))
}

func (r replica) content(path string) string {
	r.t.Helper()
	data, err := r.Read(r.t.Context(), path)
	must(r.t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIs(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func TestBytesAndTypes(t *testing.T) {
	r := start(t, workspace.Limits{})
	for _, c := range []struct{ path, declared, data, want string }{
		{"empty", "", "", "text/plain"},
		{"nul.txt", "", "\uFEFFa\x00b\r\n", "text/plain"},
		{"日本/a b%.CSV", "application/x-www-form-urlencoded", "a,b\r\n", "text/csv"},
		{"picture", "application/octet-stream", png, "image/png"},
		{"blob", "nonsense\x00", "\x00\xff\xfe", "application/octet-stream"},
		{"page.txt", "Text/HTML; charset=latin1", "\xe9", "text/html; charset=latin1"},
	} {
		stored, err := r.Put(t.Context(), c.path, c.declared, []byte(c.data))
		must(t, err)
		file, data, err := r.Get(t.Context(), c.path)
		if err != nil || file != stored || string(data) != c.data || file.Type != c.want || file.Size != int64(len(c.data)) || file.Path != c.path {
			t.Errorf("%+v: got %+v, %q, %v", c, file, data, err)
		}
	}
}

func TestPaths(t *testing.T) {
	r := start(t, workspace.Limits{})
	for _, path := range []string{"a/b", "/a/b", "./a/b", "//a//b", "a/c/../b"} {
		r.put(path, path)
		if got := r.content("a/b"); got != path {
			t.Errorf("%q is not a/b", path)
		}
	}
	for _, path := range []string{"", "/", ".", "..", "../x", "/../x", "a/../../x", "dir/", "x\x00", "x\ny", "\xff", strings.Repeat("x", 1025), "a", "a/b/c"} {
		wantIs(t, path, r.Write(t.Context(), path, nil), workspace.ErrBadPath)
	}
	_, err := r.service.Of("bot", "\x00").List(t.Context())
	wantIs(t, "a conversation with NUL", err, workspace.ErrBadPath)
	must(t, r.Delete(t.Context(), "/a/b"))
	wantIs(t, "deleted twice", r.Delete(t.Context(), "a/b"), workspace.ErrNotFound)
	r.put("a", "no longer a directory")
}

func TestWorkspacesArePrivate(t *testing.T) {
	r := start(t, workspace.Limits{})
	r.put("a", "mine")
	for _, other := range []*workspace.Workspace{r.service.Of("bot", "other"), r.service.Of("other", "chat")} {
		if files, err := other.List(t.Context()); err != nil || len(files) > 0 {
			t.Errorf("got %v, %v", files, err)
		}
		_, err := other.Read(t.Context(), "a")
		wantIs(t, "read", err, fs.ErrNotExist)
		wantIs(t, "delete", other.Delete(t.Context(), "a"), workspace.ErrNotFound)
		must(t, other.Write(t.Context(), "a", []byte("theirs")))
	}
	if got := r.content("a"); got != "mine" {
		t.Errorf("got %q", got)
	}
}

func TestConcurrentChangesOnTwoReplicasLoseNothing(t *testing.T) {
	const writers = 20
	first := start(t, workspace.Limits{})
	replicas := []replica{first, open(t, first.url, workspace.Limits{})}
	first.put("log", "HEAD\n")
	var group sync.WaitGroup
	for i := range writers {
		r := replicas[i%2]
		group.Go(func() { r.invoke("append_file", fmt.Sprintf(`{"path":"log","content":"<appended %d>"}`, i)) })
		group.Go(func() {
			r.invoke("edit_file", fmt.Sprintf(`{"path":"log","old_string":"HEAD","new_string":"HEAD<edited %d>"}`, i))
		})
		group.Go(func() {
			must(t, r.Update(t.Context(), "new", func(old []byte) ([]byte, error) { return fmt.Appendf(old, "<updated %d>", i), nil }))
		})
	}
	group.Wait()
	all := first.content("log") + first.content("new")
	for i := range writers {
		for _, how := range []string{"appended", "edited", "updated"} {
			if mark := fmt.Sprintf("<%s %d>", how, i); strings.Count(all, mark) != 1 {
				t.Errorf("%s is not there once", mark)
			}
		}
	}
}

func TestConcurrentWritesCannotPassTheQuota(t *testing.T) {
	for _, limits := range []workspace.Limits{{MaxBytes: 50}, {MaxFiles: 5}} {
		first := start(t, limits)
		replicas := []replica{first, open(t, first.url, limits)}
		var refused atomic.Int32
		var group sync.WaitGroup
		for i := range 30 {
			group.Go(func() {
				if errors.Is(replicas[i%2].Write(t.Context(), fmt.Sprint(i), make([]byte, 10)), workspace.ErrQuota) {
					refused.Add(1)
				}
			})
		}
		group.Wait()
		if files, err := first.List(t.Context()); err != nil || len(files) != 5 || refused.Load() != 25 {
			t.Errorf("%+v: %d files, %d refusals, %v", limits, len(files), refused.Load(), err)
		}
	}
}

func TestAFullWorkspace(t *testing.T) {
	r := start(t, workspace.Limits{MaxBytes: 10, MaxFiles: 1})
	r.put("a", "0123456789")
	r.put("a", "abcdefghij")
	r.wantError("append_file", `{"path":"a","content":"k"}`, "10 bytes")
	r.wantError("edit_file", `{"path":"a","old_string":"a","new_string":"aa"}`, "10 bytes")
	r.wantError("write_file", `{"path":"b","content":""}`, "1 files")
	if got := r.content("a"); got != "abcdefghij" {
		t.Errorf("a refused write left %q", got)
	}
	open(t, r.url, workspace.Limits{MaxBytes: 2}).put("a", "shrunk")
}

func TestAttach(t *testing.T) {
	r := start(t, workspace.Limits{})
	r.put("n", "x")
	double := r.service.Attach(tool.Func("double", "", func(ctx context.Context, _ struct{}) (string, error) {
		w, err := tool.WorkspaceFrom(ctx)
		if err != nil {
			return "", err
		}
		return "done", w.Update(ctx, "n", func(old []byte) ([]byte, error) {
			if len(old) > 1 {
				return nil, errors.New("long enough")
			}
			return bytes.Repeat(old, 2), nil
		})
	}))
	for _, want := range []string{"done", "long enough"} {
		if got := text(double.Invoke(inChat(t.Context()), tool.Use{})); got != want || r.content("n") != "xx" {
			t.Errorf("got %q, and the file holds %q", got, r.content("n"))
		}
	}
	for _, one := range []tool.Tool{double, r.tools["ls"]} {
		if result := one.Invoke(t.Context(), tool.Use{}); !result.Failed() || !strings.Contains(text(result), "Gateway-Conversation") {
			t.Errorf("without a conversation: %+v", result)
		}
	}
}

func TestPurgeIdle(t *testing.T) {
	r := start(t, workspace.Limits{})
	conn, err := pgx.Connect(t.Context(), r.url)
	must(t, err)
	defer conn.Close(t.Context())
	conversations := []string{"written", "called", "waiting", "called long ago", "called by another"}
	for i := range 20 {
		conversations = append(conversations, fmt.Sprint("idle", i))
	}
	for _, name := range conversations {
		must(t, r.service.Of("bot", name).Write(t.Context(), "f", []byte(name)))
	}
	_, err = conn.Exec(t.Context(), `
		UPDATE workspaces SET used_at = now() - interval '2 days';
		INSERT INTO calls (id, fingerprint, created_at, tool_use_key, version, repeatable, tool, tool_use_id, caller, conversation, outcome, finished_at)
		SELECT gen_random_uuid(), gen_random_uuid(), now() - interval '2 days', 0, 1, true, 'echo', '', * FROM (VALUES
			('bot', 'called', 'success', now()), ('bot', 'waiting', 'pending_approval', NULL),
			('bot', 'called long ago', 'success', now() - interval '2 days'), ('other', 'called by another', 'success', now())) AS calls`)
	must(t, err)
	must(t, r.service.Of("bot", "written").Write(t.Context(), "f", []byte("written")))

	must(t, r.service.PurgeIdle(t.Context(), time.Now().Add(-24*time.Hour)))
	var left string
	must(t, conn.QueryRow(t.Context(), `SELECT string_agg(encode(data, 'escape'), ',' ORDER BY data) FROM workspace_files`).Scan(&left))
	if left != "called,waiting,written" {
		t.Errorf("left: %s", left)
	}
}

func TestDatabaseErrorsStayFromTheModel(t *testing.T) {
	r := start(t, workspace.Limits{})
	server.Crash()
	defer func() { must(t, server.Restart()) }()
	var result tool.Result
	for range 10 { // the first calls may meet connections that were open
		if result = r.invoke("append_file", `{"path":"a","content":"x"}`); !result.Failed() || strings.Contains(text(result), "127.0.0.1") {
			t.Fatalf("got %+v", result)
		}
	}
	if result.Outcome != tool.Unavailable {
		t.Errorf("got %+v", result)
	}
}
