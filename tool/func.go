package tool

import (
	"context"
	"fmt"
	"reflect"

	"github.com/tool-gateway/gateway/internal/schema"
)

// Function is a typed function that is also a [Tool]. Calling it runs the
// function as it was written, without validation or defaults. Only [Func] makes one.
type Function[In, Out any] func(context.Context, In) (Out, error)

// Func makes a tool of a function whose input is a struct.
//
// Fields are named and encoded as in encoding/json. A field is required unless it is
// a pointer, has a default, or is tagged omitempty or omitzero. The other tags are
// those of github.com/invopop/jsonschema:
//
//	type Input struct {
//		City  string `json:"city" jsonschema_description:"A city, in English."`
//		Units string `json:"units" jsonschema:"enum=metric,enum=imperial,default=metric"`
//		Days  *int   `json:"days" jsonschema:"minimum=1,maximum=14"`
//	}
//
// A string result is text and a [Result] is passed on. Anything else is JSON,
// and a struct or map also gives the tool an output schema. An error is an error
// result that the model reads. [CallFrom] tells the function who is calling.
//
// Func panics if a type has no JSON form or its tags make an invalid schema.
func Func[In, Out any](name, description string, fn func(context.Context, In) (Out, error), options ...Option) Function[In, Out] {
	t := &funcTool[In, Out]{fn: fn, spec: Spec{Name: name, Description: description}}
	if err := t.describe(); err != nil {
		panic(fmt.Sprintf("tool.Func(%q): %v", name, err))
	}
	for _, option := range options {
		option(&t.spec)
	}
	return func(ctx context.Context, in In) (Out, error) {
		if request, ok := ctx.(*toolRequest); ok {
			request.tool = t
			var none Out
			return none, nil
		}
		return fn(ctx, in)
	}
}

// Spec describes the tool.
func (f Function[In, Out]) Spec() Spec { return f.tool().Spec() }

// Invoke validates the input, fills in its defaults and runs the function.
func (f Function[In, Out]) Invoke(ctx context.Context, use Use) Result {
	return f.tool().Invoke(ctx, use)
}

// toolRequest asks a Function for its tool. A func value has no fields, so
// calling it is the only way to what it holds.
type toolRequest struct {
	context.Context
	tool Tool
}

func (f Function[In, Out]) tool() Tool {
	request := &toolRequest{Context: context.Background()}
	var none In
	if _, err := f(request, none); err != nil || request.tool == nil {
		panic("tool: this Function was not made by tool.Func")
	}
	return request.tool
}

type funcTool[In, Out any] struct {
	fn    func(context.Context, In) (Out, error)
	spec  Spec
	input *schema.Schema
}

func (t *funcTool[In, Out]) describe() (err error) {
	if t.spec.InputSchema, err = inputSchemaOf(reflect.TypeFor[In]()); err != nil {
		return fmt.Errorf("input: %w", err)
	}
	if t.input, err = schema.Compile(t.spec.InputSchema, schema.Limits{}); err != nil {
		return fmt.Errorf("input: %w", err)
	}
	if t.spec.OutputSchema, err = outputSchemaOf(reflect.TypeFor[Out]()); err == nil && t.spec.OutputSchema != nil {
		_, err = schema.Compile(t.spec.OutputSchema, schema.Limits{})
	}
	if err != nil {
		return fmt.Errorf("result: %w", err)
	}
	return nil
}

func (t *funcTool[In, Out]) Spec() Spec { return t.spec }

func (t *funcTool[In, Out]) Invoke(ctx context.Context, use Use) Result {
	prepared, err := t.input.Prepare(use.Input)
	if err != nil {
		return Failf(InvalidInput, "%v", err)
	}
	in, err := decodeInput[In](prepared.Input)
	if err != nil {
		return Failf(InvalidInput, "%v", err)
	}
	out, err := t.fn(ctx, in)
	if err != nil {
		return Errorf("%v", err)
	}
	switch out := any(out).(type) {
	case string:
		return Text(out)
	case Result:
		return out
	case *Result:
		if out == nil {
			return Text("")
		}
		return *out
	}
	value, err := encodeValue(out)
	if err != nil {
		return Errorf("the tool ran, but its result has no JSON form: %v", err)
	}
	if t.spec.OutputSchema != nil && string(value) == "null" {
		return Errorf("the tool ran, but gave neither a result nor an error")
	}
	return JSON(value)
}
