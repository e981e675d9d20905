package schema

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// One backtracking match may take matchTimeout. So may all those of one value
// together, with matchTimePerByte added for its size.
const (
	matchTimeout     = 500 * time.Millisecond
	matchTimePerByte = time.Microsecond
)

// maxBacktrackingLength bounds a pattern beyond RE2, which under "format": "regex" comes from the input.
const maxBacktrackingLength = 16 << 10

// pattern is a regular expression, run in linear time unless it needs more than RE2 has.
type pattern struct {
	text         string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

func compilePattern(text string) (*pattern, error) {
	linear, err := regexp.Compile(text)
	if err == nil {
		return &pattern{text: text, linear: linear}, nil
	}
	if len(text) > maxBacktrackingLength {
		return nil, err
	}
	// JSON Schema asks for Unicode mode, which refuses needless escapes such as \_ that many patterns have.
	backtracking, err := regexp2.Compile(text, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		if backtracking, err = regexp2.Compile(text, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	backtracking.MatchTimeout = matchTimeout
	return &pattern{text: text, backtracking: backtracking}, nil
}

func (p *program) matches(re *pattern, text string) bool {
	if re.linear != nil {
		return re.linear.MatchString(text)
	}
	if p.backtracking > 0 {
		start := time.Now()
		matched, err := re.backtracking.MatchString(text)
		p.backtracking -= time.Since(start)
		if err == nil {
			return matched
		}
	}
	panic(abandoned("holds text that takes too long to match against the pattern " + clip(re.text, maxDetailLength)))
}
