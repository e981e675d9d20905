package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/schema"
)

// maxInlined bounds the work on a schema whose references multiply or go round.
const maxInlined = 1000

// schemaDoc is a valid input schema, arranged so that what it says about the
// input object can be rewritten without touching any nested value's rules: the
// former has no references left, and all others lead into the definitions.
type schemaDoc struct {
	root    rawjson.Object
	inlined int
}

func newSchemaDoc(raw json.RawMessage) (*schemaDoc, error) {
	// One spelling for each string, and no spaces, lets pieces be compared as text.
	plain := jsontext.Value(raw).Clone()
	if err := plain.Format(); err != nil {
		return nil, err
	}
	raw = moveTargetsToDefs(json.RawMessage(plain))
	d := &schemaDoc{}
	raw, err := d.inline(rawjson.NewDocument(raw), raw)
	d.root = rawjson.Members(raw)
	return d, err
}

func isDefinitions(keyword string) bool { return keyword == "$defs" || keyword == "definitions" }

// moveTargetsToDefs gives references such as "#" and "#/properties/id" a copy of their target to point at.
func moveTargetsToDefs(raw json.RawMessage) json.RawMessage {
	source, root := rawjson.NewDocument(raw), rawjson.Members(raw)
	defs, moved := rawjson.Members(root.Get("$defs")), map[string]string{}
	for _, ref := range references(raw) {
		target := source.Resolve(ref)
		if _, _, defined := definitionOf(ref); defined || target == nil || moved[ref] != "" {
			continue
		}
		name := "shared" + strconv.Itoa(len(moved)+1)
		for defs.Get(name) != nil {
			name += "_"
		}
		if rawjson.Kind(target) == '{' {
			copied := rawjson.Members(target)
			copied.Delete("$schema", "$id", "$defs", "definitions")
			target = copied.JSON()
		}
		defs.Set(name, target)
		moved[ref] = "#/$defs/" + name
	}
	if len(moved) == 0 {
		return raw
	}
	root.Set("$defs", defs.JSON())
	raw = root.JSON()
	var out []byte
	copied := 0
	for span, ref := range references(raw) {
		if moved[ref] != "" {
			out = append(append(out, raw[copied:span[0]]...), rawjson.String(moved[ref])...)
			copied = span[1]
		}
	}
	return append(out, raw[copied:]...)
}

// references yields each reference in a schema with the span of its quoted text.
func references(raw json.RawMessage) iter.Seq2[[2]int, string] {
	return func(yield func([2]int, string) bool) {
		dec := jsontext.NewDecoder(bytes.NewBuffer(raw))
		for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
			container, length := dec.StackIndex(dec.StackDepth())
			isRef := container == '{' && length%2 == 1 && (token.String() == "$ref" || token.String() == "$dynamicRef")
			if !isRef || dec.PeekKind() != '"' {
				continue
			}
			value, err := dec.ReadValue()
			end := int(dec.InputOffset())
			if err != nil || !yield([2]int{end - len(value), end}, rawjson.Text(value)) {
				return
			}
		}
	}
}

// definitionOf says which definition a reference leads to or into.
func definitionOf(ref string) (keyword, name string, ok bool) {
	parts := strings.SplitN(ref, "/", 4)
	if len(parts) < 3 || parts[0] != "#" || !isDefinitions(parts[1]) {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// inline replaces each reference that applies to the input object with its target.
func (d *schemaDoc) inline(source *rawjson.Document, raw json.RawMessage) (json.RawMessage, error) {
	node, err := rawjson.ParseObject(raw)
	if err != nil {
		return raw, nil //nolint:nilerr // true and false are schemas too
	}
	mapInPlace(node, func(sub json.RawMessage) json.RawMessage {
		if err == nil {
			sub, err = d.inline(source, sub)
		}
		return sub
	})
	if err != nil || node.Get("$ref") == nil {
		return node.JSON(), err
	}
	ref := rawjson.Text(node.Get("$ref"))
	target := source.Resolve(ref)
	if d.inlined++; target == nil || d.inlined > maxInlined {
		return nil, fmt.Errorf("the schema's reference %q cannot be followed to an end by JSON pointers", ref)
	}
	if target, err = d.inline(source, target); err != nil {
		return nil, err
	}
	node.Delete("$ref")
	// Merging is safe only where the node has no rules of its own.
	if rawjson.Kind(target) != '{' || slices.ContainsFunc(node, func(m rawjson.Member) bool { return !isNeutral(m.Name) }) {
		addToAllOf(&node, target)
		return node.JSON(), nil
	}
	for _, member := range rawjson.Members(target) {
		if node.Get(member.Name) == nil {
			node = append(node, member)
		}
	}
	return node.JSON(), nil
}

func isNeutral(keyword string) bool {
	return isDefinitions(keyword) || slices.Contains([]string{"$schema", "$id", "$comment", "title", "description", "type"}, keyword)
}

// mapInPlace replaces each subschema that applies to the same value as node does.
func mapInPlace(node rawjson.Object, change func(json.RawMessage) json.RawMessage) {
	for i, member := range node {
		switch member.Name {
		case "if", "then", "else", "not":
			node[i].Value = change(member.Value)
		case "allOf", "anyOf", "oneOf":
			branches := rawjson.Items(member.Value)
			for j := range branches {
				branches[j] = change(branches[j])
			}
			node[i].Value = rawjson.Array(branches...)
		case "dependentSchemas", "dependencies":
			entries := rawjson.Members(member.Value)
			for j := range entries {
				entries[j].Value = change(entries[j].Value)
			}
			node[i].Value = entries.JSON()
		}
	}
}

// parameters lists every name that the schema gives the input object.
func (d *schemaDoc) parameters() []string {
	var names []string
	seen := map[string]bool{}
	var visit func(json.RawMessage) json.RawMessage
	visit = func(raw json.RawMessage) json.RawMessage {
		node := rawjson.Members(raw)
		var own []string
		for _, property := range rawjson.Members(node.Get("properties")) {
			own = append(own, property.Name)
		}
		for _, name := range rawjson.Items(node.Get("required")) {
			own = append(own, rawjson.Text(name))
		}
		for _, name := range own {
			if !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
		mapInPlace(node, visit)
		return raw
	}
	visit(d.root.JSON())
	return names
}

// check validates a parameter's value by those rules of node that hold whatever the other parameters are.
func (d *schemaDoc) check(node json.RawMessage, name string, value json.RawMessage) error {
	rules := rawjson.Members(rulesFor(node, name))
	for _, member := range d.root {
		if isDefinitions(member.Name) || member.Name == "$schema" || member.Name == "$id" {
			rules = append(rules, member)
		}
	}
	compiled, err := schema.Compile(dropUnusedDefs(rules).JSON(), schema.Limits{})
	if err != nil {
		return err
	}
	return compiled.Validate(rawjson.Object{{Name: name, Value: value}}.JSON())
}

// rulesFor is a schema for an object that holds the one parameter.
func rulesFor(raw json.RawMessage, name string) json.RawMessage {
	node := rawjson.Members(raw)
	var rules rawjson.Object
	if own := rawjson.Members(node.Get("properties")).Get(name); own != nil {
		rules.Set("properties", rawjson.Object{{Name: name, Value: own}}.JSON())
	}
	for _, member := range node {
		switch member.Name {
		case "patternProperties", "additionalProperties":
			rules = append(rules, member)
		case "allOf", "anyOf", "oneOf":
			branches := rawjson.Items(member.Value)
			for i := range branches {
				branches[i] = rulesFor(branches[i], name)
			}
			if member.Name != "allOf" {
				branches = []json.RawMessage{anyOf(branches...)}
			}
			addToAllOf(&rules, branches...)
		}
	}
	return rules.JSON()
}

// dropUnusedDefs removes definitions that nothing leads to, which might show a bound parameter.
func dropUnusedDefs(root rawjson.Object) rawjson.Object {
	source := rawjson.NewDocument(root.JSON())
	rules := slices.Clone(root)
	rules.Delete("$defs", "definitions")
	used := map[string]bool{}
	for pending := []json.RawMessage{rules.JSON()}; len(pending) > 0; pending = pending[1:] {
		for _, ref := range references(pending[0]) {
			keyword, name, ok := definitionOf(ref)
			if !ok || strings.ContainsAny(name, "%~") {
				return root // it could lead to any of them
			}
			if path := keyword + "/" + name; !used[path] {
				used[path] = true
				pending = append(pending, source.Resolve("#/"+path))
			}
		}
	}
	for _, keyword := range []string{"$defs", "definitions"} {
		defs := slices.DeleteFunc(rawjson.Members(root.Get(keyword)), func(m rawjson.Member) bool { return !used[keyword+"/"+m.Name] })
		setOrDelete(&root, keyword, defs.JSON())
	}
	return root
}

func anyOf(branches ...json.RawMessage) json.RawMessage {
	return rawjson.Object{{Name: "anyOf", Value: rawjson.Array(branches...)}}.JSON()
}

func addToAllOf(node *rawjson.Object, schemas ...json.RawMessage) {
	setOrDelete(node, "allOf", rawjson.Array(append(rawjson.Items(node.Get("allOf")), schemas...)...))
}

func setOrDelete(node *rawjson.Object, keyword string, value json.RawMessage) {
	if isEmpty(value) {
		node.Delete(keyword)
	} else {
		node.Set(keyword, value)
	}
}

func isEmpty(value json.RawMessage) bool { return string(value) == "[]" || string(value) == "{}" }
