package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

// A shorter piece of base64 would turn up in innocent text.
const minFragment = 6

// Scrubber removes values, in the spellings that they commonly travel in. The zero value removes nothing.
type Scrubber struct {
	// spellings come longest first, so that a value inside another leaves no remainder.
	spellings []string
}

// Scrubber removes the values that the scope has given out so far.
func (s *Scope) Scrubber() Scrubber {
	var spellings []string
	for _, value := range s.Concealed() {
		spellings = appendSpellings(spellings, value)
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return Scrubber{slices.Compact(spellings)}
}

func appendSpellings(spellings []string, value string) []string {
	spellings = append(spellings, value)
	if query := url.QueryEscape(value); query != value {
		spellings = append(spellings, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), (&url.URL{Path: value}).EscapedPath())
		plain, _ := jsontext.AppendQuote(nil, value) // bad UTF-8 is replaced, as any encoder would
		html, _ := jsontext.AppendFormat(nil, plain, jsontext.EscapeForHTML(true))
		for _, quoted := range []string{string(plain), string(html), asciiOnly(string(plain)), strconv.Quote(value)} {
			inner := quoted[1 : len(quoted)-1]
			spellings = append(spellings, inner, strings.ReplaceAll(inner, "/", `\/`))
		}
	}
	// Inside longer base64, as in Basic credentials, the value can start at any of three offsets.
	// The characters that it shares with its neighbours are left off.
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset, offset+len(value)), value...))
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

// asciiOnly escapes as Python's and PHP's JSON encoders do.
func asciiOnly(text string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}

// Text scrubs text.
func (s Scrubber) Text(text string) string {
	for _, spelling := range s.spellings {
		text = strings.ReplaceAll(text, spelling, Redacted)
	}
	return text
}

func (s Scrubber) finds(data []byte) bool {
	return slices.ContainsFunc(s.spellings, func(spelling string) bool { return bytes.Contains(data, []byte(spelling)) })
}

func (s Scrubber) bytes(data []byte) []byte {
	if !s.finds(data) {
		return data
	}
	return []byte(s.Text(string(data)))
}

// JSON scrubs a value token by token, so that no escape hides a secret and the value stays JSON.
// What is not JSON is scrubbed as text.
func (s Scrubber) JSON(value []byte) []byte {
	if len(s.spellings) == 0 || !bytes.ContainsRune(value, '\\') && !s.finds(value) {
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
		if text := rawjson.Text(raw); raw != nil && s.Text(text) != text {
			end := int(decoder.InputOffset())
			scrubbed = append(append(scrubbed, value[copied:end-len(raw)]...), rawjson.String(s.Text(text))...)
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
