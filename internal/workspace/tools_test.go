package workspace_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/internal/workspace"
	"github.com/tool-gateway/gateway/tool"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"

func TestReadFile(t *testing.T) {
	r := start(t, workspace.Limits{})
	r.put("a.txt", "\uFEFFone\r\nt\x00o\r\n\r\nfour")
	r.put("empty", "")
	r.put("latin1", "caf\xe9\n")
	r.put("gif.txt", "GIF89a is a format")
	r.put("fake.png", "words")
	r.put("blob", "\x00\xff")
	r.wantText("read_file", `{"path":"/a.txt"}`, "     1\tone\n     2\tt\x00o\n     3\t\n     4\tfour\n")
	r.wantText("read_file", `{"path":"a.txt","offset":1,"limit":1}`, "     2\tt\x00o\n[Lines 2 to 2 of 4. Read on with offset=2.]")
	r.wantText("read_file", `{"path":"a.txt","offset":3,"limit":9223372036854775807,"column":9223372036854775807}`, "     4\t\n")
	r.wantText("read_file", `{"path":"empty"}`, "[The file is empty.]")
	r.wantText("read_file", `{"path":"latin1"}`, "     1\tcaf\uFFFD\n")
	r.wantText("read_file", `{"path":"gif.txt"}`, "     1\tGIF89a is a format\n")
	r.wantText("read_file", `{"path":"fake.png"}`, "     1\twords\n")
	r.wantError("read_file", `{"path":"a.txt","offset":4}`, "4 lines")
	r.wantError("read_file", `{"path":"blob"}`, "not UTF-8 text")
	r.wantError("read_file", `{"path":"b.txt"}`, `"b.txt": no such file`)

	r.put("mislabelled.jpeg", png)
	if image := r.invoke("read_file", `{"path":"mislabelled.jpeg"}`).Content[0].Image; image == nil || image.Format != "png" || string(image.Source.Bytes) != png {
		t.Errorf("image: %+v", image)
	}
	r.put("docs/a.pdf", "%PDF-1.4\n")
	if document := r.invoke("read_file", `{"path":"docs/a.pdf"}`).Content[0].Document; document == nil || document.Format != "pdf" || document.Name != "a.pdf" {
		t.Errorf("document: %+v", document)
	}
}

func TestFollowingTheNotesReadsAllOfALargeFile(t *testing.T) {
	r := start(t, workspace.Limits{})
	content := "start\n" + strings.Repeat("日本語", 20_000) + "\n" + strings.Repeat(strings.Repeat("x", 99)+"\n", 3000)
	r.put("big", content)
	var got strings.Builder
	for offset, column, more := 0, 0, true; more; {
		page := text(r.invoke("read_file", fmt.Sprintf(`{"path":"big","offset":%d,"column":%d}`, offset, column)))
		if len(page) > 65<<10 || !utf8.ValidString(page) {
			t.Fatalf("a page of %d bytes", len(page))
		}
		var note string
		page, note, more = strings.Cut(page, "[Line")
		_, note, _ = strings.Cut(note, "offset=")
		column = 0
		if _, err := fmt.Sscanf(note, "%d and column=%d", &offset, &column); err == nil {
			page = strings.TrimSuffix(page, "\n")
		}
		for line := range strings.Lines(page) {
			got.WriteString(line[len("     1\t"):])
		}
	}
	if got.String() != content {
		t.Errorf("read %d bytes of %d", got.Len(), len(content))
	}
}

func TestEditFile(t *testing.T) {
	r := start(t, workspace.Limits{})
	for _, c := range []struct{ before, edit, after string }{
		{"a\x00b\xff", `"old_string":"\u0000","new_string":"$1"`, "a$1b\xff"},
		{"a a a", `"old_string":"a","new_string":"aa","replace_all":true`, "aa aa aa"},
		{"all", `"old_string":"all","new_string":""`, ""},
		{"\uFEFFa\r\nb\r\nc\r\n", `"old_string":"a\nb","new_string":"x\ny\nz"`, "\uFEFFx\r\ny\r\nz\r\nc\r\n"},
		{"a\r\nb\r\n", `"old_string":"a","new_string":"a\nx\r\ny"`, "a\r\nx\r\ny\r\nb\r\n"},
		{"a\r\nb\r\n", `"old_string":"\nb","new_string":""`, "a\r\n"},
		{"a\r\nb\nc\nd\r\ne\n", `"old_string":"a\nb","new_string":"1\n2"`, "1\n2\nc\nd\r\ne\n"},
		{"a\r\nb\r\n", `"old_string":"\r\n","new_string":"\n","replace_all":true`, "a\nb\n"},
	} {
		r.put("f", c.before)
		if result := r.invoke("edit_file", `{"path":"f",`+c.edit+`}`); result.Failed() || r.content("f") != c.after {
			t.Errorf("%q with %s: %s: got %q, want %q", c.before, c.edit, text(result), r.content("f"), c.after)
		}
	}

	const before = "x = 1\r\nif x:\r\n\tx = 1\r\naaa"
	r.put("f", before)
	for old, mention := range map[string]string{
		`x = 1`:            "at lines 1, 3;",
		`aa`:               "more than once",
		`if x:\n    x = 1`: "first line occurs at line 2",
		`     2\tif x:`:    "without the line numbers",
		``:                 "old_string",
	} {
		r.wantError("edit_file", `{"path":"f","new_string":"y","old_string":"`+old+`"}`, mention)
	}
	r.wantError("edit_file", `{"path":"g","old_string":"x","new_string":"y"}`, "no such file")
	if got := r.content("f"); got != before {
		t.Errorf("refused edits left %q", got)
	}
}

func TestListAndSearch(t *testing.T) {
	r := start(t, workspace.Limits{})
	r.wantText("ls", `{}`, "[The workspace has no files.]")
	r.put("a.md", "Alpha\r\nbeta\r\n")
	r.put("src.txt", "x")
	r.put("src/main.go", "package main // alpha\n")
	r.put("src/é/[id].go", "package é\n")
	r.put("z.png", png+"alpha")

	r.wantText("ls", `{"path":"/"}`, "a.md\t13 bytes\ttext/markdown\nsrc.txt\t1 byte\ttext/plain\nsrc/\t2 files\nz.png\t21 bytes\timage/png\n")
	r.wantText("ls", `{"path":"./src/"}`, "src/main.go\t22 bytes\ttext/plain\nsrc/é/\t1 file\n")
	r.wantText("ls", `{"path":"src.txt"}`, "src.txt\t1 byte\ttext/plain\n")
	r.wantError("ls", `{"path":"sr"}`, "no such file or directory")

	for pattern, want := range map[string]string{
		`*`:                 "a.md\nsrc.txt\nz.png\n",
		`**/*.go`:           "src/main.go\nsrc/é/[id].go\n",
		`/src/**`:           "src/main.go\nsrc/é/[id].go\n",
		`./**/*.{md,p{n}g}`: "a.md\nz.png\n",
		`[!a-c].*`:          "z.png\n",
		`src/?/\\[id\\].go`: "src/é/[id].go\n",
		`src/é/*`:           "src/é/[id].go\n",
	} {
		r.wantText("glob", `{"pattern":"`+pattern+`"}`, want)
	}
	r.wantText("glob", `{"pattern":"*.go","path":"src"}`, "src/main.go\n")
	r.wantText("glob", `{"pattern":"`+strings.Repeat("{,}", 80)+`a.md"}`, "a.md\n")
	r.wantError("glob", `{"pattern":"{a"}`, "{ without a }")
	r.wantError("glob", `{"pattern":"[a"}`, "[ without a ]")

	r.wantText("grep", `{"pattern":"alpha$","ignore_case":true}`, "a.md:1:Alpha\nsrc/main.go:1:package main // alpha\n")
	r.wantText("grep", `{"pattern":"a","glob":"*.go","path":"src/é"}`, "src/é/[id].go:1:package é\n")
	r.wantText("grep", `{"pattern":"a","path":"a.md","limit":2}`, "a.md:1:Alpha\na.md:2:beta\n")
	r.wantText("grep", `{"pattern":"a","limit":1}`, "a.md:1:Alpha\n[There is more. Narrow the path or the pattern to see it.]")
	r.wantText("grep", `{"pattern":"omega"}`, "[No line matches in 4 text files.]")
	r.wantError("grep", `{"pattern":"f("}`, "missing closing )")
	r.wantError("grep", `{"pattern":"(abcdef){1000}"}`, "too complex")
}

func TestGrepIsBounded(t *testing.T) {
	r := start(t, workspace.Limits{})
	r.put("wide", strings.Repeat("é", 50_000)+"needle"+strings.Repeat("é", 50_000))
	r.wantText("grep", `{"pattern":"ne+dle"}`, "wide:1:…"+strings.Repeat("é", 50)+"needle"+strings.Repeat("é", 147)+"…\n")

	r.put("tall", strings.Repeat(strings.Repeat("y", 300)+"\n", 1000))
	if got := text(r.invoke("grep", `{"pattern":"y","limit":1000}`)); len(got) > 65<<10 || !strings.Contains(got, "There is more") {
		t.Errorf("%d bytes, ending %q", len(got), got[len(got)-80:])
	}

	// Left alone, this match would take many minutes.
	r.put("slow", strings.Repeat("a", 16<<20))
	ctx, cancel := context.WithTimeout(inChat(t.Context()), 500*time.Millisecond)
	defer cancel()
	if result := r.tools["grep"].Invoke(ctx, tool.Use{Input: []byte(`{"pattern":"(a?){1000}b","path":"slow"}`)}); !result.Failed() {
		t.Errorf("an unfinished search gave %q", text(result))
	}
}

func TestTodos(t *testing.T) {
	r := start(t, workspace.Limits{})
	r.wantText("read_todos", `{}`, `{"todos":[]}`)
	r.wantText("write_todos", `{"todos":[{"content":"a\u0000","status":"completed"},{"content":"b"}]}`, "The to-do list has 2 tasks.")
	r.wantError("write_todos", `{"todos":[{"content":"a","status":"done"}]}`, "in_progress")
	r.wantText("read_todos", `{}`, `{"todos":[{"content":"a\u0000","status":"completed"},{"content":"b","status":"pending"}]}`)
	r.wantText("write_todos", `{"todos":[]}`, "The to-do list has 0 tasks.")
	r.wantText("read_todos", `{}`, `{"todos":[]}`)
}
