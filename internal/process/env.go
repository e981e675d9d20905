package process

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

// Env is the environment that a spec gives a child.
type Env []variable

type variable struct {
	name  string
	value template.Template
}

// ParseEnv checks environment templates, which may use params.
func ParseEnv(env map[string]string, params template.Params) (Env, error) {
	var parsed Env
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return nil, spec.Errorf("env", "%q cannot name an environment variable", name)
		}
		value, err := ParseText(env[name], params)
		if err != nil {
			return nil, &spec.FieldError{Field: "env." + name, Err: err}
		}
		parsed = append(parsed, variable{name, value})
	}
	return parsed, nil
}

// ParseText checks the template of an argument or an environment variable.
func ParseText(text string, params template.Params) (template.Template, error) {
	if strings.ContainsRune(text, 0) {
		return template.Template{}, fmt.Errorf("%q holds a NUL character, which no program can be given", text)
	}
	return params.Parse(text)
}

// Append adds NAME=value for each variable whose values are present.
func (e Env) Append(env []string, values *template.Values) ([]string, error) {
	for _, variable := range e {
		text, present, err := variable.value.Text(values)
		if err != nil {
			return nil, err
		}
		if strings.ContainsRune(text, 0) {
			return nil, template.Unfitf("a value goes in the environment variable %s, so it cannot hold a NUL character", variable.name)
		}
		if present {
			env = append(env, variable.name+"="+text)
		}
	}
	return env, nil
}
