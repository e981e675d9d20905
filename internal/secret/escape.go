package secret

import (
	"html"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escaping is a way in which text is rewritten in transit. Encoders differ in which characters
// they escape, and how, so secrets are looked for in the decoded text.
type escaping struct {
	// lead begins every escape.
	lead byte
	// read decodes the escape at the start of text. Its width is 0 if there is none.
	read func(text string) (plain string, width int)
}

func escapings() [4]escaping {
	return [...]escaping{{'\\', readBackslash}, {'%', readPercent}, {'&', readEntity}, {'\n', readLineBreak}}
}

// pieces yields text in order, as runs of plain text and single escapes: each decoded, with its width in text.
func (e escaping) pieces(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := text; rest != ""; {
			var plain string
			var width int
			if rest[0] == e.lead || e.lead == '\n' && rest[0] == '\r' {
				plain, width = e.read(rest)
			}
			if width == 0 {
				if width = strings.IndexByte(rest[1:], e.lead) + 1; width == 0 {
					width = len(rest)
				} else if e.lead == '\n' && width > 1 && rest[width-1] == '\r' {
					width--
				}
				plain = rest[:width]
			}
			if !yield(plain, width) {
				return
			}
			rest = rest[width:]
		}
	}
}

func (e escaping) decode(text string) string {
	var decoded strings.Builder
	decoded.Grow(len(text))
	for plain := range e.pieces(text) {
		decoded.WriteString(plain)
	}
	return decoded.String()
}

// locate turns ordered spans of the decoded text into spans of text.
func (e escaping) locate(text string, spans []span) []span {
	located := make([]span, 0, len(spans))
	var from, to, start int // a piece's offsets in text and in the decoded text, and where the open span began
	for plain, width := range e.pieces(text) {
		for len(spans) > 0 && spans[0].start < to+len(plain) {
			s, literal := spans[0], len(plain) == width
			if s.start >= to {
				if start = from; literal {
					start += s.start - to
				}
			}
			if s.end > to+len(plain) {
				break
			}
			end := from + width
			if literal {
				end = from + s.end - to
			}
			located, spans = append(located, span{start, end}), spans[1:]
		}
		from, to = from+width, to+len(plain)
	}
	return located
}

// readBackslash reads the escapes of JSON, and of string literals in the usual languages.
func readBackslash(text string) (string, int) {
	if len(text) > 1 && strings.IndexByte(`"'/`, text[1]) >= 0 {
		return text[1:2], 2
	}
	const unitWidth = len(`\u0000`)
	if high, ok := hexAfter(text, `\u`, 4); ok && utf16.IsSurrogate(high) {
		low, _ := hexAfter(text[unitWidth:], `\u`, 4)
		if r := utf16.DecodeRune(high, low); r != utf8.RuneError {
			return string(r), 2 * unitWidth
		}
	}
	r, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err != nil:
		return "", 0
	case multibyte:
		return string(r), len(text) - len(rest)
	}
	return string([]byte{byte(r)}), len(text) - len(rest)
}

func readPercent(text string) (string, int) {
	if b, ok := hexAfter(text, "%", 2); ok {
		return string([]byte{byte(b)}), len("%00")
	}
	return "", 0
}

func readEntity(text string) (string, int) {
	entity := text[:strings.IndexByte(text[:min(len(text), len("&#x10FFFF;"))], ';')+1]
	if plain := html.UnescapeString(entity); plain != entity && strings.LastIndexByte(entity, '&') == 0 {
		return plain, len(entity)
	}
	return "", 0
}

// readLineBreak joins the lines into which base64 is wrapped.
func readLineBreak(text string) (string, int) {
	return "", strings.IndexByte(text[:min(len(text), len("\r\n"))], '\n') + 1
}

func hexAfter(text, prefix string, digits int) (rune, bool) {
	text, found := strings.CutPrefix(text, prefix)
	if !found || len(text) < digits {
		return 0, false
	}
	value, err := strconv.ParseUint(text[:digits], 16, 16)
	return rune(value), err == nil
}
