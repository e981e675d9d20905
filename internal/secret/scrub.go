package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

const (
	// A shorter piece of base64, or a shorter line of a long secret, would turn up in innocent text.
	minFragment = 6
	minLine     = 20
	// maxEscapings finds a secret in a URL in JSON, or in JSON in JSON.
	maxEscapings = 2
)

// Scrubber removes values, in the spellings that they commonly travel in. The zero value removes nothing.
type Scrubber struct{ spellings []string }

// Scrubber removes the values that the scope has given out so far.
func (s *Scope) Scrubber() Scrubber {
	var spellings []string
	for _, value := range s.Concealed() {
		spellings = appendSpellings(spellings, value)
	}
	slices.Sort(spellings)
	return Scrubber{slices.Compact(spellings)}
}

func appendSpellings(spellings []string, value string) []string {
	// A form has + for a space.
	spellings = append(spellings, value, strings.ReplaceAll(value, " ", "+"))
	// A key in PEM form may come back indented, or only in part.
	for line := range strings.SplitSeq(value, "\n") {
		if line = strings.TrimSpace(line); len(line) >= minLine {
			spellings = append(spellings, line)
		}
	}
	// Inside longer base64, as in Basic credentials, the value can start at any of three offsets.
	// The characters that it shares with its neighbours are left off.
	padded := append(make([]byte, 2, 2+len(value)), value...)
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 3 {
			encoded := encoding.EncodeToString(padded[2-offset:])
			if offset == 0 {
				spellings = append(spellings, encoded)
			}
			if start, end := (offset*8+5)/6, (offset+len(value))*8/6; end-start >= minFragment {
				spellings = append(spellings, encoded[start:end])
			}
		}
	}
	return spellings
}

// span is where a secret lies in a text.
type span struct{ start, end int }

// extend adds a span that starts no earlier than the last one, and joins the two if they touch.
func extend(spans []span, next span) []span {
	if last := len(spans) - 1; last >= 0 && spans[last].start <= next.start && next.start <= spans[last].end {
		spans[last].end = max(spans[last].end, next.end)
		return spans
	}
	return append(spans, next)
}

// find returns the places of secrets in order, looking beneath up to depth escapings.
func (s Scrubber) find(text string, depth int) (found []span) {
	for _, spelling := range s.spellings {
		for end := 0; ; {
			skipped := strings.Index(text[end:], spelling)
			if skipped < 0 {
				break
			}
			end += skipped + len(spelling)
			found = extend(found, span{end - len(spelling), end})
		}
	}
	for _, e := range escapings() {
		if depth == 0 || len(s.spellings) == 0 || strings.IndexByte(text, e.lead) < 0 {
			continue
		}
		if decoded := e.decode(text); decoded != text {
			if within := s.find(decoded, depth-1); within != nil {
				found = append(found, e.locate(text, within)...)
			}
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	joined := found[:0]
	for _, next := range found {
		joined = extend(joined, next)
	}
	return joined
}

// Text scrubs text.
func (s Scrubber) Text(text string) string {
	found := s.find(text, maxEscapings)
	if found == nil {
		return text
	}
	var scrubbed strings.Builder
	copied := 0
	for _, secret := range found {
		scrubbed.WriteString(text[copied:secret.start])
		scrubbed.WriteString(Redacted)
		copied = secret.end
	}
	scrubbed.WriteString(text[copied:])
	return scrubbed.String()
}

func (s Scrubber) bytes(data []byte) []byte {
	if scrubbed := s.Text(string(data)); scrubbed != string(data) {
		return []byte(scrubbed)
	}
	return data
}

// JSON scrubs a value token by token, so that no escape hides a secret and the value stays JSON.
// What is not JSON is scrubbed as text.
func (s Scrubber) JSON(value []byte) []byte {
	if len(s.spellings) == 0 || !bytes.ContainsRune(value, '\\') && s.find(string(value), maxEscapings) == nil {
		return value
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var scrubbed []byte
	copied := 0
	for {
		var raw jsontext.Value
		var err error
		if kind := decoder.PeekKind(); kind == '"' || kind == '0' {
			raw, err = decoder.ReadValue()
		} else {
			_, err = decoder.ReadToken()
		}
		if errors.Is(err, io.EOF) {
			return append(scrubbed, value[copied:]...)
		}
		if err != nil {
			return s.bytes(value)
		}
		text := rawjson.Text(raw)
		if clean := s.Text(text); clean != text {
			end := int(decoder.InputOffset())
			scrubbed = append(append(scrubbed, value[copied:end-len(raw)]...), rawjson.String(clean)...)
			copied = end
		}
	}
}

// Result scrubs every block of a result. It does not change the one it is given.
func (s Scrubber) Result(result tool.Result) tool.Result {
	if len(s.spellings) == 0 {
		return result
	}
	result.Content = slices.Clone(result.Content)
	for i, block := range result.Content {
		block.Text = s.Text(block.Text)
		if block.JSON != nil {
			block.JSON = s.JSON(block.JSON)
		}
		block.Image, block.Document, block.Audio = s.media(block.Image), s.media(block.Document), s.media(block.Audio)
		if r := block.Resource; r != nil {
			block.Resource = &tool.Resource{URI: s.Text(r.URI), Name: s.Text(r.Name), MIMEType: s.Text(r.MIMEType), Text: s.Text(r.Text), Blob: s.bytes(r.Blob)}
		}
		result.Content[i] = block
	}
	return result
}

func (s Scrubber) media(media *tool.Media) *tool.Media {
	if media == nil {
		return nil
	}
	return &tool.Media{Name: s.Text(media.Name), Format: s.Text(media.Format), Source: tool.MediaSource{Bytes: s.bytes(media.Source.Bytes)}}
}
