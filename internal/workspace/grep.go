package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/tool-gateway/gateway/internal/character"
	"github.com/tool-gateway/gateway/tool"
)

const (
	grepTime = 10 * time.Second
	// Matching takes time in proportion to the program's size times the line's length.
	// Below these two it is too short to need interrupting.
	maxProgram = 5000
	longLine   = 8 << 10
	// maxExcerpt is how much of a matching line is shown.
	maxExcerpt = 400
)

type grepInput struct {
	Pattern    string `json:"pattern" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"A regular expression in RE2 syntax, matched against each line."`
	Path       string `json:"path,omitempty" jsonschema_description:"A file or directory to search. The whole workspace if left out."`
	Glob       string `json:"glob,omitempty" jsonschema:"maxLength=256" jsonschema_description:"Search only files that match, such as *.go. Without a slash it applies in every directory."`
	IgnoreCase bool   `json:"ignore_case" jsonschema:"default=false" jsonschema_description:"Let upper and lower case match each other."`
	Limit      int    `json:"limit" jsonschema:"minimum=1,maximum=1000,default=100" jsonschema_description:"The most lines to return."`
}

func grep(ctx context.Context, w *Workspace, in grepInput) (tool.Result, error) {
	pattern, err := compilePattern(in.Pattern, in.IgnoreCase)
	if err != nil {
		return tool.Result{}, err
	}
	if in.Glob == "" {
		in.Glob = "**"
	} else if !strings.Contains(in.Glob, "/") {
		in.Glob = "**/" + in.Glob
	}
	entries, err := w.matching(ctx, in.Path, in.Glob)
	if err != nil {
		return tool.Result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, grepTime)
	defer cancel()
	s := search{pattern: pattern, wanted: in.Limit}
	for _, e := range entries {
		err := w.service.holding(limited, e.Size, func() error {
			data, err := w.Read(limited, e.Path)
			if err != nil {
				return err
			}
			return s.scan(limited, e.Path, data)
		})
		switch {
		case s.out.full:
			return s.out.result(""), nil
		case err == nil || errors.Is(err, ErrNotFound): // deleted since it was listed
		case limited.Err() != nil && ctx.Err() == nil:
			return tool.Text(fmt.Sprintf("%s[The search stopped in %s after %v, so there may be more. Narrow the path or simplify the pattern.]",
				s.out.text.String(), e.Path, grepTime)), nil
		default:
			return tool.Result{}, err
		}
	}
	return s.out.result(fmt.Sprintf("[No line matches in %s.]", count(s.searched, "text file"))), nil
}

func compilePattern(expression string, ignoreCase bool) (*regexp.Regexp, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, mistakef("%v. The syntax is RE2; put a backslash before punctuation that stands for itself", err)
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxProgram {
		return nil, mistake("the pattern is too complex; use smaller repeat counts")
	}
	if ignoreCase {
		expression = "(?i)" + expression
	}
	return regexp.Compile(expression)
}

type search struct {
	pattern  *regexp.Regexp
	wanted   int
	searched int
	out      listing
}

func (s *search) scan(ctx context.Context, path string, data []byte) error {
	if !isText(data) {
		return nil
	}
	s.searched++
	for number, line := range lines(data) {
		match := s.find(ctx, line)
		if err := ctx.Err(); err != nil {
			return err
		}
		if match == nil {
			continue
		}
		s.out.full = s.wanted == 0
		if s.wanted--; !s.out.add("%s:%d:%s", path, number, excerpt(line, match[0])) {
			break
		}
	}
	return nil
}

// find locates the first match. Its answer means nothing if ctx has ended.
func (s *search) find(ctx context.Context, line []byte) []int {
	if len(line) <= longLine {
		return s.pattern.FindIndex(line)
	}
	if prefix, _ := s.pattern.LiteralPrefix(); !bytes.Contains(line, []byte(prefix)) {
		return nil
	}
	return s.pattern.FindReaderIndex(&interruptible{ended: ctx.Err, text: bytes.NewReader(line)})
}

// interruptible ends its text early, which is the only way to stop a match.
type interruptible struct {
	ended func() error
	text  *bytes.Reader
}

func (r *interruptible) ReadRune() (rune, int, error) {
	if err := r.ended(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}

// excerpt returns a line, or the part of a long one around offset.
func excerpt(line []byte, offset int) string {
	start := character.Start(line, min(offset-maxExcerpt/4, len(line)-maxExcerpt))
	end := character.Start(line, start+maxExcerpt)
	text := string(printable(line[start:end]))
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
