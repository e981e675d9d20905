package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/tool"
)

// DecodeUse reads a ToolUse. Its input is a slice of body, and is not judged here.
func DecodeUse(body []byte) (tool.Use, error) {
	root, err := parseBody(body)
	if err != nil {
		return tool.Use{}, err
	}
	if !root.isObject() {
		return tool.Use{}, errors.New(`the body must be an object such as {"name":"calc","input":{}}`)
	}
	var id, name, input, kind, signature node
	for key, value := range root.members {
		var field *node
		switch string(key.unquoted()) {
		case "toolUseId":
			field = &id
		case "name":
			field = &name
		case "input":
			field = &input
		case "type":
			field = &kind
		case "reasoningSignature":
			field = &signature
		default:
			return tool.Use{}, fmt.Errorf("unknown key %.64q: a ToolUse has toolUseId, name and input", key.text())
		}
		if *field != nil {
			return tool.Use{}, fmt.Errorf("duplicate key %q", key.text())
		}
		if field != &input && value.present() && (!value.isString() || !utf8.Valid(value.unquoted())) {
			return tool.Use{}, fmt.Errorf("%s must be a string of valid UTF-8", key.text())
		}
		*field = value
	}
	use := tool.Use{ID: id.text(), Name: name.text(), Input: []byte(input)}
	switch {
	case use.Name == "":
		return tool.Use{}, errors.New("name is required")
	case string(kind.unquoted()) == serverToolUse:
		return tool.Use{}, errors.New("a ToolUse of type server_tool_use is run by the provider, not by the gateway")
	}
	return use, nil
}

// parseBody checks a request's syntax. It lets through what a model can get
// wrong inside well-formed arguments: duplicate keys, bad UTF-8 and any depth.
func parseBody(body []byte) (node, error) {
	body = bytes.Trim(bytes.TrimPrefix(body, []byte("\ufeff")), " \t\r\n")
	if len(body) == 0 {
		return nil, errors.New("the body is empty")
	}
	duplicates, badUTF8 := jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)
	if jsontext.Value(body).IsValid(duplicates, badUTF8) {
		return body, nil
	}
	err := json.Unmarshal(shallow(body), new(jsontext.Value), duplicates, badUTF8)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("%w at byte %d", syntax.Err, syntax.ByteOffset)
	}
	if err != nil {
		return nil, fmt.Errorf("the body is not valid JSON: %w", err)
	}
	return body, nil
}

// shallow copies body with everything below a great depth blanked out, since
// the JSON library gives up at a depth of 10,000. Nothing that deep is ever
// read here: it lies inside arguments, which the validator refuses.
func shallow(body []byte) []byte {
	const deepest = 5000
	blanked := bytes.Clone(body)
	for i, depth := 0, 0; i < len(body); {
		end := i + 1
		switch body[i] {
		case '"':
			end = endOfString(body, i)
		case '}', ']':
			depth--
		}
		for j := i; j < end && depth >= deepest; j++ {
			blanked[j] = ' '
		}
		if body[i] == '{' || body[i] == '[' {
			depth++
		}
		i = end
	}
	return blanked
}
