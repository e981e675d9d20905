// Package shape applies a tool's errorWhen, select and output schema to its results.
package shape

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

// maxSelectedBytes stops an expression that yields without end.
const maxSelectedBytes = 64 << 20

// Rules are a tool's compiled rules. The zero value changes nothing.
type Rules struct {
	errorWhen, selection *gojq.Code
	output               *schema.Schema
}

// Compile prepares the rules. outputSchema may be nil.
func Compile(settings spec.Settings, outputSchema []byte, limits schema.Limits) (rules Rules, err error) {
	if rules.errorWhen, err = compileQuery("errorWhen", settings.ErrorWhen); err != nil {
		return rules, err
	}
	if rules.selection, err = compileQuery("select", settings.Select); err != nil || outputSchema == nil {
		return rules, err
	}
	if rules.output, err = schema.Compile(outputSchema, limits); err != nil {
		return rules, &spec.FieldError{Field: "outputSchema", Err: err}
	}
	return rules, nil
}

func compileQuery(field, text string) (code *gojq.Code, err error) {
	if text == "" {
		return nil, nil
	}
	query, err := gojq.Parse(text)
	if err == nil {
		code, err = gojq.Compile(query)
	}
	if err != nil {
		return nil, spec.Errorf(field, "is not a jq expression: %w", err)
	}
	return code, nil
}

// Apply checks a successful result against errorWhen, narrows it with select, and checks what is
// left against the output schema. A result that fails keeps its content, since the tool has run.
func (r Rules) Apply(ctx context.Context, result tool.Result) tool.Result {
	if result.Failed() || r == (Rules{}) {
		return result
	}
	fail := func(format string, args ...any) tool.Result {
		failure := tool.Errorf(format, args...)
		failure.Content = append(failure.Content, result.Content...)
		return failure
	}
	value, at := JSON(result)
	if value == nil {
		switch {
		case r.acceptsAsString(result):
			return result
		case r.output != nil:
			return fail("The tool ran, but its result is not the JSON that its output schema promises.")
		case r.selection != nil && len(result.Content) > 0:
			return fail("The tool ran, but its result is not JSON, so `select` could not be applied.")
		}
		return result
	}
	value, failed, err := r.query(ctx, value)
	switch {
	case err != nil:
		return fail("The tool ran, but %v", err)
	case failed:
		return tool.Result{Outcome: tool.ToolError, Content: result.Content}
	case r.selection == nil && r.output == nil:
		return result
	}
	if r.output != nil {
		if err := r.output.Validate(value); err != nil {
			// Text such as 42 only looks like JSON if strings are wanted. A schema that names no type takes any boolean too.
			if r.acceptsAsString(result) && r.output.Validate([]byte("true")) != nil {
				return result
			}
			return fail("The tool ran, but its result does not match its output schema.\n%v", err)
		}
	}
	if r.selection != nil {
		return tool.JSON(value)
	}
	result.Content = slices.Clone(result.Content)
	result.Content[at] = tool.Content{JSON: value}
	return result
}

// Conforms reports whether a value satisfies the output schema, if there is one.
func (r Rules) Conforms(value []byte) bool { return r.output == nil || r.output.Validate(value) == nil }

func (r Rules) acceptsAsString(result tool.Result) bool {
	return r.output != nil && r.selection == nil && len(result.Content) == 1 && result.Content[0].JSON == nil &&
		r.output.Validate(rawjson.String(result.Content[0].Text)) == nil
}

// JSON finds a result's JSON: its first JSON block, or else a first block of text that is JSON,
// as a command prints it. It returns the block's index too.
func JSON(result tool.Result) (json.RawMessage, int) {
	for i, block := range result.Content {
		if block.JSON != nil {
			return block.JSON, i
		}
	}
	if len(result.Content) > 0 {
		if text := bytes.TrimSpace([]byte(result.Content[0].Text)); json.Valid(text) {
			return text, 0
		}
	}
	return nil, 0
}

func (r Rules) query(ctx context.Context, raw json.RawMessage) (selected json.RawMessage, failed bool, err error) {
	if r.errorWhen == nil && r.selection == nil {
		return raw, false, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, false, fmt.Errorf("its result is not JSON: %w", err)
	}
	if r.errorWhen != nil {
		verdicts, err := run(ctx, r.errorWhen, value)
		if err != nil {
			return nil, false, fmt.Errorf("`errorWhen` failed on its result: %w", err)
		}
		for _, verdict := range verdicts {
			if string(verdict) != "false" && !rawjson.IsNull(verdict) {
				return nil, true, nil
			}
		}
	}
	if r.selection == nil {
		return raw, false, nil
	}
	values, err := run(ctx, r.selection, value)
	if err != nil {
		return nil, false, fmt.Errorf("`select` failed on its result: %w", err)
	}
	if len(values) == 1 {
		return values[0], false, nil
	}
	return rawjson.Array(values...), false, nil
}

func run(ctx context.Context, code *gojq.Code, input any) (outputs []json.RawMessage, err error) {
	size := 0
	for values := code.RunWithContext(ctx, input); size <= maxSelectedBytes; {
		value, more := values.Next()
		if !more {
			return outputs, nil
		}
		if err, failed := value.(error); failed {
			// jq's errors end with the start of a value, which could be half of a secret.
			cause, _, _ := strings.Cut(err.Error(), " (")
			return nil, errors.New(cause)
		}
		encoded, err := gojq.Marshal(value)
		if err != nil {
			return nil, err
		}
		outputs, size = append(outputs, encoded), size+len(encoded)
	}
	return nil, errors.New("it yields too much")
}
