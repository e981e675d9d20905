package command

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tool-gateway/gateway/internal/process"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

// entry is a checked [spec.Argument].
type entry struct {
	field     string
	text      template.Template
	list      []entry
	condition string
	// afterFlag says that the entry is the value of the flag before it in a nested list.
	afterFlag bool
	params    template.Params
}

func parseEntries(arguments []spec.Argument, field string, params template.Params, nested bool) ([]entry, error) {
	entries := make([]entry, len(arguments))
	for i, argument := range arguments {
		e := entry{field: fmt.Sprintf("%s.%d", field, i), condition: argument.If, params: params}
		listField := e.field
		if argument.If != "" {
			if _, known := params[argument.If]; !known {
				return nil, spec.Errorf(e.field+".if", "%q names no parameter", argument.If)
			}
			listField += ".args"
		}
		var err error
		if argument.IsList() {
			if e.list, err = parseEntries(argument.Args, listField, params, true); err != nil {
				return nil, err
			}
		} else if e.text, err = process.ParseText(argument.Text, params); err != nil {
			return nil, &spec.FieldError{Field: e.field, Err: err}
		}
		e.afterFlag = nested && i > 0 && entries[i-1].awaitsValue()
		entries[i] = e
	}
	return entries, nil
}

func (e entry) awaitsValue() bool {
	flag, fixed := leadingText(e.text)
	return fixed && len(flag) > 1 && flag[0] == '-' && !strings.Contains(flag, "=")
}

// leadingText returns the text before a template's first placeholder, and whether that is all of it.
func leadingText(t template.Template) (text string, fixed bool) {
	parts := t.Parts()
	if len(parts) > 0 && parts[0].Kind == template.Text {
		return parts[0].Text, len(parts) == 1
	}
	return "", len(parts) == 0
}

// commandLine builds the arguments of one call.
type commandLine struct {
	values *template.Values
	args   []string
	// optionsEnded is set by the spec's own "--", never by a value.
	optionsEnded bool
}

func (l *commandLine) addAll(entries []entry) error {
	for _, e := range entries {
		if err := l.add(e); err != nil {
			return err
		}
	}
	return nil
}

func (l *commandLine) add(e entry) error {
	if e.list == nil {
		return l.addText(e)
	}
	if e.condition != "" && !switchesOn(l.values.Param(e.condition)) {
		return nil
	}
	for _, member := range e.list {
		if l.lacksValue(member.text) {
			return nil
		}
	}
	return l.addAll(e.list)
}

func switchesOn(value json.RawMessage) bool {
	return !isEmpty(value) && rawjson.Kind(value) != 'f' && string(value) != `""`
}

// isEmpty reports whether a value gives no argument when it fills an entry.
func isEmpty(value json.RawMessage) bool {
	return value == nil || rawjson.IsNull(value) || rawjson.Kind(value) == '[' && rawjson.Kind(value[1:]) == ']'
}

func (l *commandLine) lacksValue(t template.Template) bool {
	if part, ok := t.Only(); ok && part.Kind == template.Param {
		return isEmpty(l.values.Param(part.Name))
	}
	for _, part := range t.Parts() {
		if part.Kind != template.Param {
			continue
		}
		if value := l.values.Param(part.Name); value == nil || rawjson.IsNull(value) {
			return true
		}
	}
	return false
}

func (l *commandLine) addText(e entry) error {
	if part, ok := e.text.Only(); ok && part.Kind == template.Param {
		if value := l.values.Param(part.Name); rawjson.Kind(value) == '[' {
			return l.addItems(e, part, value)
		}
	}
	text, present, err := e.text.Text(l.values)
	if !present {
		return err
	}
	if strings.ContainsRune(text, 0) {
		for _, part := range e.text.Parts() {
			if piece, _, _ := l.values.Text(part); strings.ContainsRune(piece, 0) {
				return refuseNUL(part)
			}
		}
	}
	if strings.HasPrefix(text, "-") && !l.optionsEnded && !e.afterFlag {
		if err := l.checkDash(e); err != nil {
			return err
		}
	}
	if _, fixed := leadingText(e.text); fixed && text == "--" {
		l.optionsEnded = true
	}
	l.args = append(l.args, text)
	return nil
}

// checkDash finds what made an argument begin with a dash. That can also be an
// empty string, which uncovers the dash in "{{name}}-old".
func (l *commandLine) checkDash(e entry) error {
	for _, part := range e.text.Parts() {
		chosen := part.Kind == template.Context ||
			part.Kind == template.Param && !e.params[part.Name].Enumerated && rawjson.Kind(l.values.Param(part.Name)) == '"'
		if chosen {
			return refuseDash(part)
		}
		if piece, _, _ := l.values.Text(part); piece != "" {
			break
		}
	}
	return nil
}

func (l *commandLine) addItems(e entry, part template.Part, array json.RawMessage) error {
	items, err := rawjson.ParseArray(array)
	if err != nil {
		return err
	}
	for i, item := range items {
		text := rawjson.Text(item)
		if strings.ContainsRune(text, 0) {
			return refuseNUL(part)
		}
		// A flag vouches for one value only.
		vouched := l.optionsEnded || e.params[part.Name].Enumerated || e.afterFlag && i == 0
		if !vouched && rawjson.Kind(item) == '"' && strings.HasPrefix(text, "-") {
			return refuseDash(part)
		}
		l.args = append(l.args, text)
	}
	return nil
}

func refuseDash(part template.Part) error {
	return template.Unfitf(`%q would begin a command's argument with "-", which would be read as an option; `+
		`send another value (for a file, put ./ before its name)`, part.Name)
}

func refuseNUL(part template.Part) error {
	return template.Unfitf("%q goes in a command's argument, so it cannot hold a NUL character", part.Name)
}
