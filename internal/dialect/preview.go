package dialect

import (
	"fmt"
	"strings"

	"github.com/tool-gateway/gateway/internal/character"
	"github.com/tool-gateway/gateway/tool"
)

// ResultText is a result's text, JSON and textual resources, with a line break between blocks.
func ResultText(r tool.Result) string {
	if len(r.Content) == 1 {
		return blockText(r.Content[0])
	}
	var texts []string
	for _, block := range r.Content {
		if text := blockText(block); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// blockText is empty for binary content.
func blockText(block tool.Content) string {
	switch {
	case len(block.JSON) > 0:
		return string(block.JSON)
	case block.Resource != nil && len(block.Resource.Blob) == 0:
		return resourceText(block.Resource)
	}
	return block.Text
}

func resourceText(r *tool.Resource) string {
	label := strings.Join(strings.Fields(r.Name+" "+r.URI+" "+r.MIMEType), " ")
	if r.Text == "" {
		return "[Link: " + label + "]"
	}
	return "[Resource: " + label + "]\n" + r.Text
}

// Preview returns r if its [ResultText] fits in limit bytes, or if limit is not positive. Otherwise it returns
// the start of that text, with a mark that says how to read on, and r's binary content.
func Preview(r tool.Result, limit int, callID string) tool.Result {
	if limit <= 0 || textLength(r) <= limit {
		return r
	}
	text := ResultText(r)
	mark := func(shown int) string {
		return fmt.Sprintf("\n\n[Truncated: this preview is the first %d of %d bytes. To read on, call read_result with "+
			`{"callId":%s,"offset":%[1]d}]`, shown, len(text), quoted(callID))
	}
	// The mark counts towards the limit, unless it would crowd out the text.
	if room := len(mark(limit)); limit >= 4*room {
		limit -= room
	}
	head := prefix(text, limit)
	preview := tool.Result{Outcome: r.Outcome, Content: []tool.Content{{Text: head + mark(len(head))}}}
	for _, block := range r.Content {
		if blockMedia(block) != nil {
			preview.Content = append(preview.Content, block)
		}
	}
	return preview
}

// ResultSize is about how many bytes a result holds.
func ResultSize(r tool.Result) int {
	size := textLength(r)
	for _, block := range r.Content {
		if media := blockMedia(block); media != nil {
			size += len(media.Source.Bytes)
		}
	}
	return size
}

// textLength is len(ResultText(r)), without copying JSON.
func textLength(r tool.Result) int {
	total := -1
	for _, block := range r.Content {
		length := len(block.JSON)
		if length == 0 {
			length = len(blockText(block))
		}
		if length > 0 {
			total += length + 1
		}
	}
	return max(total, 0)
}

// prefix cuts text to at most limit bytes, between characters.
func prefix(text string, limit int) string { return text[:character.Start(text, limit)] }
