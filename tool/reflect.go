package tool

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/invopop/jsonschema"
)

func inputSchemaOf(t reflect.Type) (json.RawMessage, error) {
	s, err := (&describer{}).root(t)
	if err != nil {
		return nil, err
	}
	if s.Type != "object" {
		return nil, fmt.Errorf("%v is not a struct or a map", t)
	}
	return encodeValue(s)
}

// outputSchemaOf is nil unless t is encoded as an object, the only kind that every client takes.
func outputSchemaOf(t reflect.Type) (json.RawMessage, error) {
	if pointee(t) == reflect.TypeFor[Result]() {
		return nil, nil
	}
	s, err := (&describer{output: true}).root(t)
	if err != nil || s.Type != "object" {
		return nil, err
	}
	return encodeValue(s)
}

// describer makes the schema of a Go type. The library reads the tags; the
// describer steps in wherever the library's picture differs from the encoding.
type describer struct {
	output bool
	// open holds the types being described, outermost first.
	open []reflect.Type
	// recursive names the types that contain themselves. Only these go under
	// $defs, since models follow a schema better without references.
	recursive map[reflect.Type]string
	defs      jsonschema.Definitions
	err       error
}

func (d *describer) root(t reflect.Type) (*jsonschema.Schema, error) {
	d.recursive, d.defs = map[reflect.Type]string{}, jsonschema.Definitions{}
	s := *d.describe(t)
	if name, ok := d.recursive[pointee(t)]; ok {
		s = *d.defs[name]
	}
	if len(d.defs) > 0 {
		s.Definitions = d.defs
	}
	return &s, d.err
}

// describe returns a schema that the caller may change.
func (d *describer) describe(t reflect.Type) *jsonschema.Schema {
	t = pointee(t)
	if s := d.leaf(t); s != nil {
		return s
	}
	_, known := d.recursive[t]
	if !known && t.Name() != "" && slices.Contains(d.open, t) {
		d.recursive[t] = d.defName(t)
	} else if !known {
		d.open = append(d.open, t)
		s := d.container(t)
		d.open = d.open[:len(d.open)-1]
		if _, found := d.recursive[t]; !found {
			return s
		}
		d.defs[d.recursive[t]] = s
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + d.recursive[t]}
}

func (d *describer) defName(t reflect.Type) string {
	name := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, t.Name())
	for _, taken := d.defs[name]; taken; _, taken = d.defs[name] {
		name += "_"
	}
	d.defs[name] = nil
	return name
}

// leaf describes a type that holds no others, or chooses its own encoding. It is nil for the rest.
func (d *describer) leaf(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}
	case reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	}
	methods := reflect.New(t).Interface()
	if custom, ok := methods.(interface{ JSONSchema() *jsonschema.Schema }); ok {
		return new(*custom.JSONSchema())
	}
	if s := d.ownEncoding(methods); s != nil {
		return s
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map, reflect.Array:
		return nil
	case reflect.Slice:
		if t.Elem() != reflect.TypeFor[byte]() {
			return nil
		}
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return &jsonschema.Schema{Type: "integer", Minimum: "0"}
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		d.err = fmt.Errorf("%v has no JSON form", t)
		return &jsonschema.Schema{}
	}
	return reflectWith(t, nil)
}

func (d *describer) ownEncoding(methods any) *jsonschema.Schema {
	if d.output {
		switch methods.(type) {
		case jsonv2.Marshaler, jsonv2.MarshalerTo:
			return &jsonschema.Schema{}
		case encoding.TextMarshaler, encoding.TextAppender:
			return &jsonschema.Schema{Type: "string"}
		}
		return nil
	}
	switch methods.(type) {
	case jsonv2.Unmarshaler, jsonv2.UnmarshalerFrom:
		return &jsonschema.Schema{}
	case encoding.TextUnmarshaler:
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

func (d *describer) container(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Struct {
		return d.object(t)
	}
	element := d.orNull(t.Elem(), d.describe(t.Elem()))
	if t.Kind() == reflect.Map {
		return &jsonschema.Schema{Type: "object", AdditionalProperties: element}
	}
	s := &jsonschema.Schema{Type: "array", Items: element}
	if t.Kind() == reflect.Array {
		s.MinItems, s.MaxItems = new(uint64(t.Len())), new(uint64(t.Len()))
	}
	return s
}

// object shows the library a flat struct of exactly the fields that are encoded.
func (d *describer) object(t reflect.Type) *jsonschema.Schema {
	fields, rest := jsonFields(t)
	columns := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		// Of two json tags the first is read.
		tag := fmt.Sprintf("json:%q %s", strings.Join(append([]string{f.name}, f.options...), ","), f.Tag)
		columns[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f.Type, Tag: reflect.StructTag(tag)}
	}
	entered := false
	s := reflectWith(reflect.StructOf(columns), func(inner reflect.Type) *jsonschema.Schema {
		if !entered { // the flat struct itself
			entered = true
			return nil
		}
		return d.describe(inner)
	})
	if rest != nil {
		s.AdditionalProperties = d.describe(rest).AdditionalProperties
	}
	for _, f := range fields {
		property, shown := s.Properties.Get(f.name)
		if !shown { // jsonschema:"-" hides it from the schema, but not from the encoding
			if d.output {
				s.AdditionalProperties = nil
			}
			continue
		}
		typeDefaultItems(property)
		if d.optional(f, property) {
			s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name == f.name })
		}
		s.Properties.Set(f.name, d.orNull(f.Type, property))
	}
	return s
}

func (d *describer) optional(f jsonField, property *jsonschema.Schema) bool {
	if slices.Contains(strings.Split(f.Tag.Get("jsonschema"), ","), "required") {
		return false
	}
	return f.behindPointer || !d.output && (f.Type.Kind() == reflect.Pointer || property.Default != nil)
}

// orNull allows for a nil pointer in a result. In input, a model leaves the field out instead.
func (d *describer) orNull(t reflect.Type, s *jsonschema.Schema) *jsonschema.Schema {
	if !d.output || t.Kind() != reflect.Pointer {
		return s
	}
	nullable := &jsonschema.Schema{Description: s.Description, AnyOf: []*jsonschema.Schema{s, {Type: "null"}}}
	s.Description = ""
	return nullable
}

// typeDefaultItems corrects an array's default, whose items the library always leaves as strings.
func typeDefaultItems(property *jsonschema.Schema) {
	items, ok := property.Default.([]any)
	if !ok || property.Items == nil || property.Items.Type == "string" {
		return
	}
	for i, item := range items {
		if text, ok := item.(string); ok {
			items[i] = json.RawMessage(text)
		}
	}
}

func reflectWith(t reflect.Type, mapper func(reflect.Type) *jsonschema.Schema) *jsonschema.Schema {
	s := (&jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: mapper}).ReflectFromType(t)
	s.Version = ""
	return s
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}
