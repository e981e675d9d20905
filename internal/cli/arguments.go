package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/source/file"
)

const byteOrderMark = "\uFEFF"

// filled is a flag that may be left out but not empty, since an unset variable in a script would change what it does.
type filled string

func (f *filled) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("must have a value, or be left out")
	}
	*f = filled(text)
	return nil
}

// readInput reads a file, or standard input for "-".
func (p *program) readInput(path string) (data []byte, err error) {
	in := p.stdin
	if path == "-" {
		if p.stdinUsed {
			return nil, exitf(exitUsage, "standard input can be read only once")
		}
		p.stdinUsed = true
	} else {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	if data, err = io.ReadAll(io.LimitReader(in, file.MaxBytes+1)); len(data) > file.MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", inputName(path), file.MaxBytes>>20)
	}
	return data, err
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// readText is readInput for what must be text, since JSON can carry nothing else.
func (p *program) readText(path string) (string, error) {
	data, err := p.readInput(path)
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%s is not UTF-8 text", inputName(path))
	}
	return string(bytes.TrimPrefix(data, []byte(byteOrderMark))), err
}

// expand replaces @FILE with the file's text, and a leading @@ with @.
func (p *program) expand(value string) (string, error) {
	path, isFile := strings.CutPrefix(value, "@")
	if !isFile || strings.HasPrefix(path, "@") {
		return path, nil
	}
	text, err := p.readText(path)
	if err != nil {
		return "", exitf(exitUsage, "%w (write @@ for a value that starts with @)", err)
	}
	return text, nil
}

// parseArguments turns key=value and key:=JSON into an object, with the types that a schema asks for.
func (p *program) parseArguments(pairs []string, schema json.RawMessage) (rawjson.Object, error) {
	var keys []string
	values := map[string][]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || strings.TrimSuffix(key, ":") == "" {
			return nil, exitf(exitUsage, "%.80q is not key=value", pair)
		}
		value, err := p.expand(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		if values[key] == nil {
			keys = append(keys, key)
		}
		values[key] = append(values[key], value)
	}
	var arguments rawjson.Object
	input := newShape(schema)
	for _, key := range keys {
		name, isJSON := strings.CutSuffix(key, ":")
		given, wanted := values[key], input.property(name)
		var value json.RawMessage
		switch {
		case arguments.Get(name) != nil, len(given) > 1 && (isJSON || !wanted.allows("array")):
			return nil, exitf(exitUsage, "%s is given twice, and only a list may be", name)
		case isJSON:
			if value = asJSON(given[0]); value == nil {
				return nil, exitf(exitUsage, "%s: %.80q is not valid JSON", name, given[0])
			}
		default:
			value = wanted.convert(given)
		}
		arguments = append(arguments, rawjson.Member{Name: name, Value: value})
	}
	return arguments, nil
}

// asJSON is nil for text that is not JSON.
func asJSON(text string) json.RawMessage {
	if !jsontext.Value(text).IsValid() {
		return nil
	}
	return rawjson.Compact([]byte(text))
}

// convert makes one value of the texts given for a parameter. Text that fits no type stays
// text, for the gateway to say what it expected.
func (s shape) convert(texts []string) json.RawMessage {
	if len(texts) == 1 {
		if value := s.fit(texts[0]); value != nil {
			return value
		}
		if !s.allows("array") || strings.HasPrefix(texts[0], "[") && !s.items().allows("string") {
			return rawjson.String(texts[0])
		}
	}
	var items []json.RawMessage
	item := s.items()
	for _, text := range texts {
		value := item.fit(text)
		if value == nil {
			value = rawjson.String(text)
		}
		items = append(items, value)
	}
	return rawjson.Array(items...)
}

// fit is nil unless text spells a value of one of the types. Where both would do, a scalar stays text.
func (s shape) fit(text string) json.RawMessage {
	value := asJSON(text)
	kind, types := typeOf(value), s.types()
	fits := kind != "string" && slices.Contains(types, kind) || kind == "number" && slices.Contains(types, "integer")
	if slices.Contains(types, "string") && (!fits || kind != "array" && kind != "object") {
		return rawjson.String(text)
	}
	if !fits {
		return nil
	}
	return value
}
