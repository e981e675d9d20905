package workspace

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tool-gateway/gateway/internal/budget"
	"github.com/tool-gateway/gateway/internal/character"
	"github.com/tool-gateway/gateway/tool"
)

// maxMedia fits in a result even as base64.
const maxMedia = 10 << 20

type readInput struct {
	Path   string `json:"path" jsonschema_description:"The file's path, such as notes/plan.md."`
	Offset int    `json:"offset" jsonschema:"minimum=0,default=0" jsonschema_description:"How many lines to skip."`
	Limit  int    `json:"limit" jsonschema:"minimum=1,default=2000" jsonschema_description:"The most lines to return."`
	Column int    `json:"column" jsonschema:"minimum=0,default=0" jsonschema_description:"How many bytes of the first line to skip, to read on in a very long line."`
}

func readFile(ctx context.Context, w *Workspace, in readInput) (result tool.Result, err error) {
	file, data, err := w.peek(ctx, in.Path, budget.FreeBytes)
	if err != nil {
		return result, err
	}
	if file.Size <= budget.FreeBytes {
		return present(file, data, in)
	}
	err = w.service.holding(ctx, file.Size, func() error {
		file, data, err := w.Get(ctx, file.Path)
		if err == nil {
			result, err = present(file, data, in)
		}
		return err
	})
	return result, err
}

func present(file File, data []byte, in readInput) (tool.Result, error) {
	actual := sniff(data)
	// A provider refuses media whose bytes belie its type, and text may begin like an image by chance.
	isMedia := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}, actual) &&
		(actual == file.Type || !utf8.Valid(data))
	switch {
	case isMedia && len(data) > maxMedia:
		return tool.Result{}, mistakef("%s has %d bytes; an image or PDF can be shown up to %d", file.Path, len(data), maxMedia)
	case isMedia:
		block := tool.Binary(actual, data)
		if block.Document != nil {
			block.Document.Name = path.Base(file.Path)
		}
		return tool.Result{Outcome: tool.Success, Content: []tool.Content{block}}, nil
	case !isText(data):
		return tool.Result{}, mistakef("%s (%s, %d bytes) is not UTF-8 text, an image or a PDF, so it cannot be shown", file.Path, file.Type, len(data))
	}
	text, err := numbered(data, in)
	return tool.Text(text), err
}

// numbered returns the lines that were asked for. If more follow, it ends by saying how to get them.
func numbered(data []byte, in readInput) (string, error) {
	total := 0
	for number := range lines(data) {
		total = number
	}
	if total == 0 {
		return "[The file is empty.]", nil
	}
	if in.Offset >= total {
		return "", mistakef("offset %d skips the whole file, which has %s", in.Offset, count(total, "line"))
	}
	var out bytes.Buffer
	for number, line := range lines(data) {
		shown := number - 1 - in.Offset
		if shown < 0 {
			continue
		}
		if shown == 0 {
			start := character.Start(line, in.Column)
			if line = line[start:]; len(line) > maxOutput {
				end := character.Start(line, maxOutput)
				return fmt.Sprintf("%s[Line %d of %d has %d more bytes. Read on with offset=%d and column=%d.]",
					appendLine(nil, number, line[:end]), number, total, len(line)-end, in.Offset, start+end), nil
			}
		} else if shown == in.Limit || out.Len()+len(line) > maxOutput {
			fmt.Fprintf(&out, "[Lines %d to %d of %d. Read on with offset=%d.]", in.Offset+1, number-1, total, number-1)
			break
		}
		out.Write(appendLine(out.AvailableBuffer(), number, line))
	}
	return out.String(), nil
}

// appendLine is "%6d\t%s\n", at a fraction of the cost.
func appendLine(dst []byte, number int, line []byte) []byte {
	for width := 100_000; width > number; width /= 10 {
		dst = append(dst, ' ')
	}
	dst = append(strconv.AppendInt(dst, int64(number), 10), '\t')
	return append(append(dst, printable(line)...), '\n')
}
