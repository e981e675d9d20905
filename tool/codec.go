package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// goJSON reads struct tags as encoding/json does, which is what a tool's author
// expects, but writes a nil slice or map as an empty one, as its schema requires.
var goJSON = jsonv2.JoinOptions(
	jsonv1.FormatByteArrayAsArray(true),
	jsonv1.FormatDurationAsNano(true),
	jsonv1.OmitEmptyWithLegacySemantics(true),
	jsonv1.StringifyWithLegacySemantics(true),
	jsonv1.ParseTimeWithLooseRFC3339(true),
	jsonv2.Deterministic(true),
	jsontext.AllowInvalidUTF8(true),
	jsonv2.WithMarshalers(jsonv2.MarshalToFunc(func(enc *jsontext.Encoder, n json.Number) error {
		if n == "" {
			n = "0"
		}
		return enc.WriteValue(jsontext.Value(n))
	})),
	jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
		jsonv2.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) error {
			if dec.PeekKind() == '0' {
				*v = json.Number("") // rather than float64, which would round it
			}
			return errors.ErrUnsupported
		}),
		jsonv2.UnmarshalFunc(func(raw []byte, n *json.Number) error {
			*n = json.Number(raw)
			return nil
		}),
	)),
)

func encodeValue(value any) (json.RawMessage, error) { return jsonv2.Marshal(value, goJSON) }

// decodeInput reads input that has passed In's schema.
func decodeInput[In any](input []byte) (In, error) {
	var in, retried In
	if jsonv2.Unmarshal(input, &in, goJSON) == nil {
		return in, nil
	}
	input, err := plainIntegers(input)
	if err == nil {
		err = jsonv2.Unmarshal(input, &retried, goJSON)
	}
	if misfit, ok := errors.AsType[*jsonv2.SemanticError](err); ok && misfit.Err != nil {
		err = fmt.Errorf("%s: not a valid %v: %w", misfit.JSONPointer, misfit.GoType, misfit.Err)
	}
	return retried, err
}

// plainIntegers rewrites numbers such as 3.0 and 1e3, which are integers to JSON Schema but not to Go.
func plainIntegers(input []byte) ([]byte, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(input))
	var out []byte
	copied := 0
	for {
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return append(out, input[copied:]...), nil
		}
		if err != nil {
			return nil, err
		}
		if token.Kind() != '0' {
			continue
		}
		literal, end := token.String(), int(dec.InputOffset())
		if n, ok := new(big.Rat).SetString(literal); ok && n.IsInt() {
			out = n.Num().Append(append(out, input[copied:end-len(literal)]...), 10)
			copied = end
		}
	}
}
