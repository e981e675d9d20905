package budget

import (
	"bytes"
	"context"
)

const (
	// A parsed JSON value takes hundreds of bytes, however short its text. At most parsedValues are
	// in memory at once, unless one document has more: that one is parsed alone.
	parsedValues = 200_000
	freeValues   = 4096
)

// Parse runs work, which builds a tree from a JSON document, once there is room for its values.
func (m *Memory) Parse(document []byte, work func()) {
	if len(document) > freeValues {
		values := int64(min(bytes.Count(document, []byte(","))+bytes.Count(document, []byte("{"))+bytes.Count(document, []byte("[")), parsedValues))
		if values > freeValues {
			_ = m.values.Acquire(context.Background(), values) // those ahead only compute
			defer m.values.Release(values)
		}
	}
	work()
}
