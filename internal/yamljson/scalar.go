package yamljson

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

// The plain values that YAML 1.2 reads as numbers.
var (
	decimal   = regexp.MustCompile(`^(?:\+|(-))?(?:([0-9]+)(?:\.([0-9]*))?|\.([0-9]+))([eE][-+]?[0-9]+)?$`)
	radix     = regexp.MustCompile(`^(?:0o[0-7]{1,64}|0x[0-9a-fA-F]{1,64})$`)
	notFinite = regexp.MustCompile(`^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

// IsNull reports whether a node is a plain null.
func IsNull(node *yaml.Node) bool {
	node = cmp.Or(node.Alias, node)
	return node.Kind == yaml.ScalarNode && node.Style == 0 && slices.Contains([]string{"", "~", "null", "Null", "NULL"}, node.Value)
}

// strictScalar reads a value by YAML 1.2, in which on, no and dates are text.
func strictScalar(node *yaml.Node, wantsText bool) (json.RawMessage, error) {
	text := node.Value
	switch {
	case IsNull(node) && wantsText && text == "~":
		return nil, Errorf(node.Line, `a bare ~ means null in YAML; quote it or leave it out`)
	case IsNull(node):
		return json.RawMessage("null"), nil
	case wantsText || node.Style != 0:
		return rawjson.String(text), nil
	case slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, text):
		return json.RawMessage(strings.ToLower(text)), nil
	case notFinite.MatchString(text):
		return nil, Errorf(node.Line, "JSON has no number %s; quote it if it is text", text)
	case radix.MatchString(text):
		number, _ := new(big.Int).SetString(text, 0)
		return json.RawMessage(number.String()), nil
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil {
		return rawjson.String(text), nil
	}
	sign, whole, fraction, exponent := parts[1], cmp.Or(parts[2], "0"), parts[3]+parts[4], parts[5]
	if len(whole) > 1 && whole[0] == '0' {
		return nil, Errorf(node.Line, "%.40s could be text, decimal or octal; quote it, or drop the leading zero", text)
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return json.RawMessage(sign + whole + fraction + exponent), nil
}

// lenientScalar reads a value as the YAML library does, and as text if JSON has nothing like it.
func lenientScalar(node *yaml.Node) json.RawMessage {
	if number := jsontext.Value(node.Value); node.Style == 0 && number.Kind() == '0' && number.IsValid() {
		return json.RawMessage(number)
	}
	switch node.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float":
		var value any
		if node.Decode(&value) == nil {
			if raw, err := jsonv2.Marshal(value); err == nil {
				return raw
			}
		}
	}
	return rawjson.String(node.Value) // dates and infinities too
}
