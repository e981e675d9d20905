// Package tool is the vocabulary shared by the gateway and the tools it runs.
//
// Most Go tools are written with [Func] and served with gateway.Main.
package tool

import (
	"context"
	"encoding/json"
)

// Tool is anything the gateway can run.
type Tool interface {
	// Spec describes the tool. It returns the same value every time.
	Spec() Spec
	// Invoke runs one call and returns soon after ctx ends. It is called
	// concurrently. Through the gateway, use.Input has passed the input schema.
	Invoke(ctx context.Context, use Use) Result
}

// Spec is what a model is told about a tool.
type Spec struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// InputSchema is a JSON Schema for an object.
	InputSchema json.RawMessage `json:"inputSchema"`
	// OutputSchema, if set, is a JSON Schema that successful results satisfy.
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// ReadOnly promises that a call changes nothing.
	ReadOnly bool `json:"readOnly,omitzero"`
	// Idempotent promises that repeating a call changes nothing further.
	Idempotent bool `json:"idempotent,omitzero"`
}

// Repeatable reports whether running a call twice is harmless.
func (s Spec) Repeatable() bool { return s.ReadOnly || s.Idempotent }

// Use is a model's request to run a tool.
type Use struct {
	ID    string          `json:"toolUseId"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}
