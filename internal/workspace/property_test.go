package workspace

import (
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEditingCRLFIsEditingLF(t *testing.T) {
	text := rapid.StringOf(rapid.SampledFrom([]rune("ab\n")))
	rapid.Check(t, func(t *rapid.T) {
		before := text.Draw(t, "file") + lf
		in := editInput{Old: rapid.StringMatching(`[ab\n]{1,3}`).Draw(t, "old"), New: text.Draw(t, "new"), All: rapid.Bool().Draw(t, "all")}
		_, _, wantErr := edit([]byte(before), in, DefaultMaxBytes)
		got, _, err := edit([]byte(strings.ReplaceAll(before, lf, crlf)), in, DefaultMaxBytes)
		want := strings.ReplaceAll(strings.ReplaceAll(before, in.Old, in.New), lf, crlf)
		if (err == nil) != (wantErr == nil) || err == nil && string(got) != want {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}

func TestAStoredPathIsStableAndInside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clean, err := filePath(rapid.StringOf(rapid.SampledFrom([]rune("a./"))).Draw(t, "path"))
		if err != nil {
			return
		}
		again, err := filePath(clean)
		if err != nil || again != clean || slices.ContainsFunc(strings.Split(clean, "/"), func(name string) bool { return name == "" || name == "." || name == ".." }) {
			t.Fatalf("%q became %q, %v", clean, again, err)
		}
	})
}

// FuzzGlob compares with path.Match on the syntax that the two share.
func FuzzGlob(f *testing.F) {
	for _, pattern := range []string{"*.go", "a?/b*", `\*é`, "**/{a,[b-c]}", "[]", "{{"} {
		f.Add(pattern, "a.go")
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		matcher, err := compileGlob(pattern)
		if err != nil || checkName("", name) != nil || strings.ContainsAny(pattern, "[{") || strings.Contains(pattern, "**") || path.Clean("/"+pattern) != "/"+pattern {
			return
		}
		// After a star, path.Match lets ? take part of a character.
		if strings.Contains(pattern, "?") && len(name) != len([]rune(name)) {
			return
		}
		if want, err := path.Match(pattern, name); err == nil && matcher.MatchString(name) != want {
			t.Errorf("%q on %q: want %v", pattern, name, want)
		}
	})
}
