package dialect

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/tool"
)

const (
	pdfType   = "application/pdf"
	plainType = "text/plain"

	megabyte = 1_000_000
	// maxInlineText bounds a text document that is shown as text, because previews do not count documents.
	maxInlineText = 100 << 10
)

// attachment is an image or document that the provider takes.
type attachment struct {
	name, mediaType string
	data            []byte
}

func (a *attachment) isImage() bool { return strings.HasPrefix(a.mediaType, "image/") }

// format is the short name of the media type, such as "png".
func (a *attachment) format() string { return blockMedia(tool.Binary(a.mediaType, nil)).Format }

// allowance is what one message may still carry. The zero value carries nothing.
type allowance struct {
	images, documents                     int
	imageBytes, documentBytes, totalBytes int
	// side is the most pixels that an image may be wide or high, if that is limited.
	side int
	// formats are the short names of what is taken, with spaces between them.
	formats string
}

// allowanceOf gives a provider's limits. Where it limits only the whole request, the total leaves room for base64 and the rest.
func allowanceOf(f Format) allowance {
	switch f {
	case Bedrock:
		return allowance{
			images: 20, imageBytes: 3.75 * megabyte, documents: 5, documentBytes: 4.5 * megabyte, totalBytes: 18 * megabyte, side: 8000,
			formats: "png jpeg gif webp pdf csv doc docx xls xlsx html txt md",
		}
	case Anthropic:
		return allowance{
			images: 20, imageBytes: 3.75 * megabyte, documents: 100, documentBytes: 18 * megabyte, totalBytes: 18 * megabyte, side: 8000,
			formats: "png jpeg gif webp pdf txt",
		}
	case OpenAIResponses:
		return allowance{
			images: 100, imageBytes: 15 * megabyte, documents: 100, documentBytes: 30 * megabyte, totalBytes: 30 * megabyte,
			formats: "png jpeg gif webp pdf",
		}
	case Gemini:
		return allowance{
			images: 100, imageBytes: 7 * megabyte, documents: 100, documentBytes: 12 * megabyte, totalBytes: 12 * megabyte,
			formats: "png jpeg webp pdf txt",
		}
	default:
		return allowance{}
	}
}

// blockMedia is a block's binary content, if it has any.
func blockMedia(block tool.Content) *tool.Media {
	if r := block.Resource; r != nil && len(r.Blob) > 0 {
		return &tool.Media{Name: cmp.Or(r.Name, r.URI), Format: r.MIMEType, Source: tool.MediaSource{Bytes: r.Blob}}
	}
	return cmp.Or(block.Image, block.Document, block.Audio)
}

// carry turns media into an attachment if the message can take it, and otherwise into text.
func (left *allowance) carry(media *tool.Media, failed bool) piece {
	declared, _, _ := strings.Cut(strings.ToLower(media.MediaType()), ";")
	file := &attachment{name: media.Name, mediaType: declared, data: media.Source.Bytes}
	// Providers look at the bytes, and refuse the whole request over a wrong label.
	sniffed := http.DetectContentType(file.data)
	textual := isTextType(declared) && utf8.Valid(file.data)
	switch {
	case textual && !left.takes(file):
		file.mediaType = plainType
	case !textual && (sniffed == pdfType || file.isImage() && strings.HasPrefix(sniffed, "image/")):
		file.mediaType = sniffed
	}

	var reason string
	switch {
	case len(bytes.TrimSpace(file.data)) == 0:
		reason = "it is empty"
	case !left.takes(file):
		reason = "this model API cannot take it in a tool result"
	case failed:
		reason = "an error can hold only text"
	case (file.isImage() || file.mediaType == pdfType) && sniffed != file.mediaType, isTextType(file.mediaType) && !textual:
		reason = "its content is not of that type"
	default:
		if reason = left.spend(file); reason == "" {
			return piece{file: file}
		}
	}
	label := strings.TrimSpace(fmt.Sprintf("%.200s (%.100s, %d bytes)", file.name, declared, len(file.data)))
	if textual && len(file.data) <= maxInlineText {
		return piece{text: "[File " + label + "]\n" + string(file.data)}
	}
	return piece{text: "[File " + label + " left out: " + reason + ".]"}
}

func (left *allowance) takes(file *attachment) bool {
	return slices.Contains(strings.Fields(left.formats), file.format())
}

// spend counts file against the allowance, or says why it does not fit.
func (left *allowance) spend(file *attachment) (reason string) {
	count, limit := &left.documents, left.documentBytes
	if file.isImage() {
		count, limit = &left.images, left.imageBytes
	}
	switch {
	case len(file.data) > limit:
		return fmt.Sprintf("the limit is %d bytes", limit)
	case left.side > 0 && longestSide(file) > left.side:
		return fmt.Sprintf("the limit is %d pixels a side", left.side)
	case *count == 0 || len(file.data) > left.totalBytes:
		return "this message can hold no more files; ask for it in a turn of its own"
	}
	*count--
	left.totalBytes -= len(file.data)
	return ""
}

// longestSide is zero if it cannot be told.
func longestSide(file *attachment) int {
	var config image.Config
	switch header := bytes.NewReader(file.data); file.mediaType {
	case "image/png":
		config, _ = png.DecodeConfig(header)
	case "image/jpeg":
		config, _ = jpeg.DecodeConfig(header)
	case "image/gif":
		config, _ = gif.DecodeConfig(header)
	}
	return max(config.Width, config.Height)
}

func isTextType(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") ||
		strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml") || strings.HasSuffix(mediaType, "yaml")
}
