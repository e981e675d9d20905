package openapi

import (
	"bytes"
	"fmt"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/yamljson"
)

// toJSON returns a description, given in JSON or YAML, as valid JSON.
func toJSON(data []byte) ([]byte, error) {
	if len(data) > maxDocumentBytes {
		return nil, errTooLarge
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if rawjson.Kind(data) == '{' {
		if _, err := rawjson.ParseObject(data); err != nil {
			return nil, fmt.Errorf("the description is not valid JSON: %w", err)
		}
		return data, nil
	}
	converted, err := yamljson.Lenient(data, maxDocumentBytes)
	if err != nil {
		return nil, fmt.Errorf("the description is %w", err)
	}
	return converted, nil
}
