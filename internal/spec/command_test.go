package spec_test

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/spec"
)

func TestArgumentForms(t *testing.T) {
	const written = `["head", "", 1234567890123456789, 1.50, true, ["-n", ["{{n}}"]], {"if": "loud", "args": ["-v", 2]}]`
	const want = `["head","","1234567890123456789","1.50","true",["-n",["{{n}}"]],{"if":"loud","args":["-v","2"]}]`
	var command []spec.Argument
	if err := json.Unmarshal([]byte(written), &command); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(command); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestArgumentMistakes(t *testing.T) {
	for _, entry := range []string{
		`null`, `[]`, `[null]`, `{}`, `{"if":"a"}`, `{"args":["a"]}`, `{"if":"a","args":[]}`,
		`{"if":"a","args":"-v"}`, `{"if":"a","args":["-v"],"else":["-q"]}`,
	} {
		var command []spec.Argument
		if err := json.Unmarshal([]byte("["+entry+"]"), &command); err == nil {
			t.Errorf("%s was accepted as %+v", entry, command)
		}
	}
}
