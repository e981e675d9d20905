package workspace

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tool-gateway/gateway/tool"
)

const (
	lf   = "\n"
	crlf = "\r\n"
	// maxPlacesNamed is how many matches the error for an ambiguous edit points to.
	maxPlacesNamed = 10
)

type editInput struct {
	Path string `json:"path" jsonschema_description:"The file's path, such as notes/plan.md."`
	Old  string `json:"old_string" jsonschema:"minLength=1" jsonschema_description:"The text to replace, with its exact spacing and without the line numbers of read_file."`
	New  string `json:"new_string" jsonschema_description:"The text to put in its place."`
	All  bool   `json:"replace_all" jsonschema:"default=false" jsonschema_description:"Replace every occurrence."`
}

func editFile(ctx context.Context, w *Workspace, in editInput) (tool.Result, error) {
	file, err := w.Stat(ctx, in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	var replaced int
	err = w.service.holding(ctx, file.Size, func() error {
		return w.Update(ctx, file.Path, func(data []byte) (edited []byte, err error) {
			edited, replaced, err = edit(data, in, w.service.limits.MaxBytes)
			return edited, err
		})
	})
	return tool.Text(fmt.Sprintf("Replaced %s in %s.", count(replaced, "occurrence"), file.Path)), err
}

// edit applies a replacement and counts the places. A model reads every line ending as LF, so
// an LF in the old text matches CRLF too, and new lines end as most of the file's do.
// If the old text holds a CR, both texts are taken literally.
func edit(data []byte, in editInput, maxBytes int64) ([]byte, int, error) {
	view, old, replacement := data, []byte(in.Old), in.New
	crlfs := bytes.Count(data, []byte(crlf))
	folded := crlfs > 0 && !strings.Contains(in.Old, "\r")
	if folded {
		view = bytes.ReplaceAll(data, []byte(crlf), []byte(lf))
		if 2*crlfs > bytes.Count(data, []byte(lf)) {
			replacement = strings.NewReplacer(crlf, crlf, lf, crlf).Replace(replacement)
		}
	}
	places := bytes.Count(view, old)
	growth := int64(places) * int64(len(replacement)-len(old))
	switch {
	case places == 0:
		return nil, 0, explainMiss(view, in.Old)
	case !in.All && bytes.Index(view, old) != bytes.LastIndex(view, old):
		return nil, 0, mistakef("old_string occurs more than once, at lines %s; nothing was changed. "+
			"Include more of the text around it, or set replace_all", placesOf(view, old))
	case growth > maxBytes:
		return nil, 0, fmt.Errorf("%w: it may hold %d bytes, and this would add %d", ErrQuota, maxBytes, growth)
	case !folded:
		return bytes.ReplaceAll(data, old, []byte(replacement)), places, nil
	}
	edited := make([]byte, 0, int64(len(data))+growth)
	for range places {
		at := bytes.Index(view, old)
		start := unfolded(data, at)
		edited = append(append(edited, data[:start]...), replacement...)
		data, view = data[start+unfolded(data[start:], len(old)):], view[at+len(old):]
	}
	return append(edited, data...), places, nil
}

// unfolded is the length of the start of data that has n bytes when each CRLF counts as one.
func unfolded(data []byte, n int) (length int) {
	for range n {
		if bytes.HasPrefix(data[length:], []byte(crlf)) {
			length++
		}
		length++
	}
	return length
}

// placesOf lists the lines on which text begins.
func placesOf(view, text []byte) string {
	var places []string
	for line := 1; ; {
		at := bytes.Index(view, text)
		if at < 0 {
			return strings.Join(places, ", ")
		}
		if len(places) == maxPlacesNamed {
			return strings.Join(places, ", ") + " and more"
		}
		places = append(places, strconv.Itoa(line+bytes.Count(view[:at], []byte(lf))))
		line += bytes.Count(view[:at+1], []byte(lf))
		view = view[at+1:]
	}
}

func explainMiss(view []byte, old string) error {
	const missing = "old_string was not found; nothing was changed. "
	opening, _, _ := strings.Cut(strings.TrimSpace(old), lf)
	if start := []byte(strings.TrimSpace(opening)); len(start) > 0 && bytes.Contains(view, start) {
		return mistakef(missing+"Its first line occurs at line %s, but the spacing or what follows differs. "+
			"Read the file there and copy the text exactly", placesOf(view, start))
	}
	return mistake(missing + "Read the file and copy the text exactly, without the line numbers")
}
