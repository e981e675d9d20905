package rawjson

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Document resolves references within one JSON value. It splits each container
// once, however many references pass through it. It is not safe for concurrent use.
type Document struct {
	raw      json.RawMessage
	children map[string]*Document
}

// NewDocument wraps a valid JSON value.
func NewDocument(raw []byte) *Document { return &Document{raw: raw} }

// Resolve follows a reference such as "#/$defs/name". It returns nil if the
// reference leads outside the document or to nothing.
func (d *Document) Resolve(ref string) json.RawMessage {
	fragment, local := strings.CutPrefix(ref, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	pointer := jsontext.Pointer(fragment)
	if !local || !pointer.IsValid() {
		return nil
	}
	for token := range pointer.Tokens() {
		if d = d.child(token); d == nil {
			return nil
		}
	}
	return d.raw
}

func (d *Document) child(token string) *Document {
	if d.children == nil {
		d.children = map[string]*Document{}
		for _, child := range Children(d.raw) {
			d.children[child.Name] = NewDocument(child.Value)
		}
	}
	return d.children[token]
}
