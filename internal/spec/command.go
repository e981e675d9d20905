package spec

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Argument is one entry of a command: a template, a nested list that is kept or
// dropped whole, or a list that a condition switches on.
type Argument struct {
	Text string
	If   string
	Args []Argument
}

// IsList reports whether the entry holds other entries rather than text.
func (a Argument) IsList() bool { return a.Args != nil }

type conditionalArgument struct {
	If   string     `json:"if"`
	Args []Argument `json:"args"`
}

// MarshalJSON writes a string, a list or {"if", "args"}.
func (a Argument) MarshalJSON() ([]byte, error) {
	switch {
	case a.If != "":
		return json.Marshal(conditionalArgument{If: a.If, Args: a.Args})
	case a.IsList():
		return json.Marshal(a.Args)
	}
	return json.Marshal(a.Text)
}

// UnmarshalJSON reads what MarshalJSON writes. A bare number or boolean is text, as it was spelt.
func (a *Argument) UnmarshalJSON(data []byte) error {
	*a = Argument{}
	switch jsontext.Value(data).Kind() {
	case '"':
		return json.Unmarshal(data, &a.Text)
	case '0', 't', 'f':
		a.Text = string(data)
		return nil
	case '[':
		if err := json.Unmarshal(data, &a.Args); err != nil {
			return err
		}
		if len(a.Args) == 0 {
			return errors.New("a nested list needs at least one entry")
		}
		return nil
	case '{':
		var conditional conditionalArgument
		if err := json.Unmarshal(data, &conditional, json.RejectUnknownMembers(true)); err != nil {
			return err
		}
		if conditional.If == "" || len(conditional.Args) == 0 {
			return errors.New(`a conditional entry needs "if", a parameter's name, and "args", a list`)
		}
		a.If, a.Args = conditional.If, conditional.Args
		return nil
	}
	return errors.New("an entry is a string, a list or {if, args}, not null")
}

// Sandbox narrows what a command may touch.
type Sandbox struct {
	Read    []string `json:"read,omitzero"`
	Write   []string `json:"write,omitzero"`
	Network bool     `json:"network,omitzero"`
}
