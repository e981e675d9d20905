package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html/charset"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/exec"
	"github.com/tool-gateway/gateway/tool"
)

var errTooLarge = errors.New("too large")

func readResult(ctx context.Context, resp *http.Response, limit int64, toolUse bool) tool.Result {
	succeeded := resp.StatusCode/100 == 2
	body, err := readBody(ctx, resp, limit)
	var result tool.Result
	switch coding := resp.Header.Get("Content-Encoding"); {
	case errors.Is(err, errTooLarge):
		result = exec.TooLarge(limit)
	case err != nil:
		result = interrupted(err)
	case len(body) > 0 && coding != "" && !strings.EqualFold(coding, "identity"):
		result = tool.Errorf("the tool ran, but its answer has Content-Encoding %q, which was not asked for", coding)
	case succeeded && toolUse:
		result = exec.DecodeResult(body)
	default:
		result = decode(body, resp.Header.Get("Content-Type"), limit)
	}
	if succeeded {
		return result
	}
	return failure(resp, result.Content)
}

// readBody counts bytes after the transport has decompressed them.
func readBody(ctx context.Context, resp *http.Response, limit int64) ([]byte, error) {
	switch {
	case resp.Body == http.NoBody || resp.Request.Method == http.MethodHead:
		return nil, nil
	case resp.ContentLength > limit:
		return nil, errTooLarge
	case resp.ContentLength > 0 && resp.ContentLength <= budget.FreeBytes:
		body := make([]byte, resp.ContentLength)
		_, err := io.ReadFull(resp.Body, body)
		return body, err
	}
	body, err := io.ReadAll(budget.Growing(ctx, io.LimitReader(resp.Body, limit+1)))
	if int64(len(body)) > limit {
		return nil, errTooLarge
	}
	return body, err
}

// failure puts the status before the answer's content.
func failure(resp *http.Response, content []tool.Content) tool.Result {
	text := strings.TrimSpace("HTTP " + strconv.Itoa(resp.StatusCode) + " " + http.StatusText(resp.StatusCode))
	if location := resp.Header.Get("Location"); location != "" && resp.StatusCode/100 == 3 {
		text += ": the redirect to " + strings.ToValidUTF8(location, "\uFFFD") + " was not followed"
	}
	if len(content) == 1 && (content[0].Text != "" || content[0].JSON != nil) {
		text, content = text+"\n"+content[0].Text+string(content[0].JSON), nil
	}
	return tool.Result{Outcome: tool.ToolError, Content: append([]tool.Content{{Text: text}}, content...)}
}

// decode turns a body into JSON, text or binary content.
func decode(body []byte, contentType string, limit int64) tool.Result {
	if len(body) == 0 {
		return tool.Text("")
	}
	declared := contentType != ""
	if !declared {
		// The sniffer calls any text UTF-8, so only its media type counts.
		contentType, _, _ = strings.Cut(http.DetectContentType(body), ";")
	}
	mediaType, parameters, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	isJSON := strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
	if !isJSON && !isText(mediaType, body) {
		return tool.Result{Outcome: tool.Success, Content: []tool.Content{tool.Binary(mediaType, body)}}
	}
	text := toUTF8(body, contentType, parameters)
	if int64(len(text)) > limit {
		return exec.TooLarge(limit)
	}
	if (isJSON || !declared) && jsontext.Value(text).IsValid() {
		return tool.JSON(bytes.TrimSpace(text))
	}
	return tool.Text(string(text))
}

func isText(mediaType string, body []byte) bool {
	family, subtype, _ := strings.Cut(mediaType, "/")
	switch {
	case family == "text" || subtype == "xml" || strings.HasSuffix(subtype, "+xml"):
		return true
	case family == "image" || family == "audio" || family == "video" || subtype == "pdf" || subtype == "octet-stream":
		return false
	default: // YAML, scripts, vendors' own types
		return utf8.Valid(body) && bytes.IndexByte(body, 0) < 0
	}
}

func toUTF8(body []byte, contentType, parameters string) []byte {
	otherCharset := strings.Contains(parameters, "charset") && !strings.Contains(parameters, "utf-8")
	if otherCharset || !utf8.Valid(body) {
		encoding, _, _ := charset.DetermineEncoding(body, contentType)
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF"))
}
