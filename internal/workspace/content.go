package workspace

import (
	"bytes"
	"iter"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/tool"
)

const maxTypeBytes = 255

// typeOf is the declared media type, unless that is malformed or only what clients send by default.
func typeOf(name, declared string, data []byte) string {
	base, parameters, err := mime.ParseMediaType(declared)
	if err == nil && strings.Contains(base, "/") && len(declared) <= maxTypeBytes &&
		base != "application/octet-stream" && base != "application/x-www-form-urlencoded" {
		return mime.FormatMediaType(base, parameters)
	}
	// The system's table of extensions would differ between replicas.
	extension := strings.TrimPrefix(strings.ToLower(path.Ext(name)), ".")
	switch extension {
	case "json", "xml", "yaml":
		return "application/" + extension
	case "svg":
		return "image/svg+xml"
	}
	if known := (&tool.Media{Format: extension}).MediaType(); known != "application/octet-stream" {
		return known
	}
	if utf8.Valid(data) {
		return "text/plain"
	}
	return sniff(data)
}

func sniff(data []byte) string {
	mediaType, _, _ := strings.Cut(http.DetectContentType(data), ";")
	return mediaType
}

// isText accepts UTF-8, and text in the one-byte encodings that agree with it on ASCII.
func isText(data []byte) bool {
	return utf8.Valid(data) || bytes.IndexByte(data, 0) < 0 && strings.HasPrefix(sniff(data), "text/")
}

// lines yields each line with its number, without its ending and without a byte order mark.
func lines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\uFEFF"))) {
			if body, ended := bytes.CutSuffix(line, []byte("\n")); ended {
				line = bytes.TrimSuffix(body, []byte("\r"))
			}
			if number++; !yield(number, line) {
				return
			}
		}
	}
}

func printable(text []byte) []byte { return bytes.ToValidUTF8(text, []byte("\uFFFD")) }
