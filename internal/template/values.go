package template

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

// Values is what one call offers to templates.
type Values struct {
	arguments rawjson.Object
	context   map[string]json.RawMessage
	secrets   Secrets
}

// NewValues gathers a call's input, which is a JSON object or nil, and the context and secrets in ctx.
func NewValues(ctx context.Context, input []byte) (*Values, error) {
	v := &Values{context: tool.CallFrom(ctx).Context}
	v.secrets, _ = ctx.Value(secretsKey{}).(Secrets)
	if len(input) > 0 {
		var err error
		if v.arguments, err = rawjson.ParseObject(input); err != nil {
			return nil, Unfitf("the input is not a JSON object: %v", err)
		}
	}
	return v, nil
}

// Arguments lists the input's members in the order sent.
func (v *Values) Arguments() rawjson.Object { return v.arguments }

// Param returns one argument as it was sent, or nil if it is absent.
func (v *Values) Param(name string) json.RawMessage { return v.arguments.Get(name) }

// Conceal has a value derived from a secret scrubbed from what the call produces.
func (v *Values) Conceal(value string) {
	if v.secrets != nil {
		v.secrets.Conceal(value)
	}
}

// Text gives the text of one part, as [Template.Text] does for all of them.
func (v *Values) Text(part Part) (text string, present bool, err error) {
	switch part.Kind {
	case Text:
		return part.Text, true, nil
	case Secret:
		text, err = v.secret(part.Name)
		return text, err == nil, err
	default:
		raw, present, err := v.raw(part)
		if !present || rawjson.IsNull(raw) {
			return "", false, err
		}
		return rawjson.Text(raw), true, nil
	}
}

func (v *Values) raw(part Part) (json.RawMessage, bool, error) {
	if part.Kind == Param {
		raw := v.Param(part.Name)
		return raw, raw != nil, nil
	}
	raw := v.context[part.Name]
	if len(raw) == 0 || rawjson.IsNull(raw) {
		return nil, false, &refusal{tool.Denied, fmt.Errorf(
			"this tool needs %q in the Gateway-Context header, which the calling program must send", part.Name)}
	}
	return raw, true, nil
}

func (v *Values) secret(name string) (string, error) {
	if v.secrets == nil {
		return "", fmt.Errorf("secret %q is not available here", name)
	}
	value, err := v.secrets.Secret(name)
	if err != nil {
		return "", fmt.Errorf("secret %q is not available: %w", name, err)
	}
	return value, nil
}

type refusal struct {
	outcome tool.Outcome
	error
}

// Unfitf reports a value that cannot stand where a template puts it.
func Unfitf(format string, args ...any) error {
	return &refusal{tool.InvalidInput, fmt.Errorf(format, args...)}
}

// Refusal is the result of a call that could not be prepared, and so did nothing: denied
// for missing context, invalid_input for an [Unfitf] error, and otherwise unavailable.
func Refusal(err error) tool.Result {
	outcome := tool.Unavailable
	if known, ok := errors.AsType[*refusal](err); ok {
		outcome = known.outcome
	}
	return tool.Failf(outcome, "%v", err)
}
