package spec

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode reads one JSON value into target and refuses unknown keys. Well-formed
// JSON of the wrong shape is a [*FieldError]; malformed JSON is any other error.
func Decode(data []byte, target any) error {
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), target, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		where := fmt.Sprintf("byte %d", syntax.ByteOffset)
		if field := fieldAt(syntax.JSONPointer); field != "" {
			where += ", in " + field
		}
		return fmt.Errorf("malformed JSON at %s: %w", where, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := fieldAt(semantic.JSONPointer)
	switch {
	case errors.Is(semantic.Err, json.ErrUnknownName):
		return Errorf(field, "unknown key; the keys here are %s", strings.Join(keysOf(semantic.GoType), ", "))
	case semantic.Err != nil && semantic.JSONKind != '0':
		return &FieldError{Field: field, Err: semantic.Err}
	}
	return Errorf(field, "must be %s", describe(semantic.GoType))
}

// Encode writes a value so that equal specs give equal bytes.
func Encode(value any) ([]byte, error) { return json.Marshal(value, json.Deterministic(true)) }

func fieldAt(pointer jsontext.Pointer) string {
	var path []string
	for token := range pointer.Tokens() {
		path = append(path, token)
	}
	return strings.Join(path, ".")
}

func keysOf(object reflect.Type) []string {
	if object == nil || object.Kind() != reflect.Struct {
		return nil
	}
	var keys []string
	for _, field := range reflect.VisibleFields(object) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func describe(wanted reflect.Type) string {
	switch {
	case wanted == nil:
		return "of another type"
	case wanted == reflect.TypeFor[Duration]():
		return "a duration with its unit, such as 30s or 2m"
	case wanted == reflect.TypeFor[Rate]():
		return "a rate such as 10/s"
	case wanted == reflect.TypeFor[Argument]():
		return "a string, a list, or {if, args}"
	case wanted.Kind() == reflect.String, reflect.PointerTo(wanted).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "a string"
	case wanted.Kind() == reflect.Bool:
		return "true or false"
	case wanted.Kind() == reflect.Slice:
		return "a list"
	case wanted.Kind() == reflect.Struct, wanted.Kind() == reflect.Map:
		return "an object"
	}
	return "a whole number"
}
