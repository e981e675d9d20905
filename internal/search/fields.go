package search

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/tool"
)

const (
	nameField = iota
	// leadField is the first sentence of the description, which says what the tool does.
	leadField
	descriptionField
	parameterNameField
	parameterTextField
	fieldCount
)

func fieldWeight(field int) float32 {
	return [fieldCount]float32{nameField: 4, leadField: 3, descriptionField: 0.3, parameterNameField: 0.3, parameterTextField: 0.1}[field]
}

func fieldsOf(spec tool.Spec) [fieldCount]string {
	reader := parameterReader{dec: jsontext.NewDecoder(bytes.NewBuffer(spec.InputSchema))}
	_ = reader.value("") // a tool with a broken schema is still found by the rest
	lead, _, _ := strings.Cut(strings.TrimSpace(spec.Description), "\n")
	lead, _, _ = strings.Cut(lead, ". ")
	return [fieldCount]string{spec.Name, lead, spec.Description, reader.names.String(), reader.text.String()}
}

// parameterReader gathers property names and descriptions at any depth of a schema, in one pass.
type parameterReader struct {
	dec         *jsontext.Decoder
	names, text strings.Builder
}

// value reads the value of a keyword.
func (r *parameterReader) value(keyword string) error {
	token, err := r.dec.ReadToken()
	if err != nil {
		return err
	}
	kind := token.Kind()
	if kind == '"' && keyword == "description" {
		r.text.WriteString(token.String() + " ")
	}
	if kind != '{' && kind != '[' {
		return nil
	}
	for r.dec.PeekKind() != '}' && r.dec.PeekKind() != ']' {
		var inner string
		if kind == '{' {
			name, err := r.dec.ReadToken()
			if err != nil {
				return err
			}
			if keyword == "properties" {
				r.names.WriteString(name.String() + " ")
			} else {
				inner = name.String()
			}
		}
		if err := r.value(inner); err != nil {
			return err
		}
	}
	_, err = r.dec.ReadToken()
	return err
}
