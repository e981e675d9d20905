package workspace

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/tool"
)

// listing is an answer of whole lines, of bounded size.
type listing struct {
	text strings.Builder
	full bool
}

// add appends a line if there is room, and reports whether there was.
func (l *listing) add(format string, args ...any) bool {
	line := fmt.Sprintf(format+"\n", args...)
	if l.full = l.full || l.text.Len()+len(line) > maxOutput; !l.full {
		l.text.WriteString(line)
	}
	return !l.full
}

func (l *listing) result(ifEmpty string) tool.Result {
	switch {
	case l.full:
		return tool.Text(l.text.String() + "[There is more. Narrow the path or the pattern to see it.]")
	case l.text.Len() == 0:
		return tool.Text(ifEmpty)
	}
	return tool.Text(l.text.String())
}

// entry is a file, with its path from the directory that was asked for.
type entry struct {
	File
	relative string
}

// under returns the files in dir and below it.
func (w *Workspace) under(ctx context.Context, dir string) ([]entry, error) {
	dir, err := cleanPath(dir)
	if err != nil {
		return nil, err
	}
	files, err := w.List(ctx)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, file := range files {
		if relative, inside := relativeTo(dir, file.Path); inside {
			entries = append(entries, entry{File: file, relative: relative})
		}
	}
	if len(entries) == 0 && dir != "" {
		return nil, fmt.Errorf("%q: %w or directory", dir, ErrNotFound)
	}
	return entries, nil
}

type lsInput struct {
	Path string `json:"path,omitempty" jsonschema_description:"A directory. The top of the workspace if left out."`
}

func ls(ctx context.Context, w *Workspace, in lsInput) (tool.Result, error) {
	entries, err := w.under(ctx, in.Path)
	var out listing
	// Paths are in order, so the files of a directory are neighbours.
	for len(entries) > 0 {
		first, taken := entries[0], 1
		if _, below, nested := strings.Cut(first.relative, "/"); nested {
			dir := strings.TrimSuffix(first.Path, below)
			if taken = slices.IndexFunc(entries, func(e entry) bool { return !strings.HasPrefix(e.Path, dir) }); taken < 0 {
				taken = len(entries)
			}
			out.add("%s\t%s", dir, count(taken, "file"))
		} else {
			out.add("%s\t%s\t%s", first.Path, count(first.Size, "byte"), first.Type)
		}
		entries = entries[taken:]
	}
	return out.result("[The workspace has no files.]"), err
}

type globInput struct {
	Pattern string `json:"pattern" jsonschema:"minLength=1,maxLength=256" jsonschema_description:"* and ? match within a name, ** matches any directories, [a-c] one character and {a,b} either text."`
	Path    string `json:"path,omitempty" jsonschema_description:"The directory that the pattern starts from. The top of the workspace if left out."`
}

func glob(ctx context.Context, w *Workspace, in globInput) (tool.Result, error) {
	entries, err := w.matching(ctx, in.Path, in.Pattern)
	var out listing
	for _, e := range entries {
		out.add("%s", e.Path)
	}
	return out.result("[No file matches. To look in every directory, begin the pattern with **/.]"), err
}

func (w *Workspace) matching(ctx context.Context, dir, pattern string) ([]entry, error) {
	matcher, err := compileGlob(pattern)
	if err != nil {
		return nil, err
	}
	entries, err := w.under(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return ctx.Err() != nil || !matcher.MatchString(e.relative) })
	return entries, ctx.Err()
}

// compileGlob makes a regular expression of a glob. That matches in linear time, whereas
// glob libraries backtrack, and take exponential time over a row of {a,b} groups.
func compileGlob(pattern string) (*regexp.Regexp, error) {
	var expression strings.Builder
	depth := 0
	for rest := strings.TrimLeft(strings.TrimPrefix(pattern, "./"), "/"); rest != ""; {
		piece, length := regexp.QuoteMeta(rest[:1]), 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "**/"):
			piece, length = "(?:.*/)?", 3
		case strings.HasPrefix(rest, "**"):
			piece, length = ".*", 2
		case c == '*':
			piece = "[^/]*"
		case c == '?':
			piece = "[^/]"
		case c == '\\' && len(rest) > 1:
			piece, length = regexp.QuoteMeta(rest[1:2]), 2
		case c == '[':
			length = strings.IndexByte(rest, ']') + 1
			if length == 0 {
				return nil, mistakef("the pattern %q has a [ without a ]", pattern)
			}
			piece = characterClass(rest[1 : length-1])
		case c == '{':
			piece, depth = "(?:", depth+1
		case c == ',' && depth > 0:
			piece = "|"
		case c == '}' && depth > 0:
			piece, depth = ")", depth-1
		}
		expression.WriteString(piece)
		rest = rest[length:]
	}
	matcher, err := regexp.Compile("^" + expression.String() + "$")
	if err != nil {
		return nil, mistakef("the pattern %q has a { without a }, or an invalid [ ] set", pattern)
	}
	return matcher, nil
}

func characterClass(members string) string {
	if strings.HasPrefix(members, "!") || strings.HasPrefix(members, "^") {
		return "[^" + regexp.QuoteMeta(members[1:]) + "/]"
	}
	return "[" + regexp.QuoteMeta(members) + "]"
}
