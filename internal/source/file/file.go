// Package file reads tools files, and says where in them a mistake is.
package file

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"go.yaml.in/yaml/v4"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/yamljson"
)

// MaxBytes is the size of the largest tools file.
const MaxBytes = 64 << 20

const maxMistakes = 20

// File is what a tools file declares. Its tools have its defaults filled in.
type File struct {
	Path     string
	Tools    []spec.Tool
	Sources  []spec.Source
	Toolsets []spec.Toolset
	Hooks    []spec.Hook

	size     int
	defaults *yaml.Node
	entries  map[address]*yaml.Node
}

type address struct {
	kind store.Kind
	name string
}

// Declares reports whether the file has an entry.
func (f *File) Declares(kind store.Kind, name string) bool {
	return f.entries[address{kind, name}] != nil
}

// Parse reads a file's content. It reports the mistakes that show without compiling anything, one
// for each faulty entry, and names that the earlier files declare too.
func Parse(path string, data []byte, earlier ...*File) (*File, error) {
	f := &File{Path: path, size: len(data), entries: map[address]*yaml.Node{}}
	p := &parser{File: f, converter: f.newConverter(), files: append([]*File{f}, earlier...)}
	sections, err := p.sections(data)
	if err != nil {
		return nil, f.describe(nil, "", err)
	}
	var defaults spec.Settings
	for _, section := range sections {
		switch section.Key.Value {
		case "defaults":
			f.defaults = section.Value
			p.report(section.Value, "defaults", p.decode(section.Value, &defaults))
		case "tools":
			f.Tools = parseList[spec.Tool](p, store.KindTool, section)
		case "sources":
			f.Sources = parseList[spec.Source](p, store.KindSource, section)
		case "toolsets":
			f.Toolsets = parseList[spec.Toolset](p, store.KindToolset, section)
		case "hooks":
			f.Hooks = parseList[spec.Hook](p, store.KindHook, section)
		default:
			p.report(section.Key, "", spec.Errorf(section.Key.Value, "unknown key; %s", sectionAdvice))
		}
	}
	if len(p.mistakes) > 0 {
		return nil, errors.Join(p.mistakes...)
	}
	for i := range f.Tools {
		inherit(&f.Tools[i], defaults)
	}
	return f, nil
}

func (f *File) newConverter() *yamljson.Converter {
	return yamljson.Strict(f.size, reflect.TypeFor[spec.Argument]())
}

func inherit(t *spec.Tool, defaults spec.Settings) {
	if t.Base != "" {
		return // a default would override the base, and could lift its approval
	}
	if t.Builtin != "" {
		defaults.ReadOnly, defaults.Idempotent = nil, nil // its code knows better
	}
	t.Settings = t.Over(defaults)
}

const sectionAdvice = "the keys of a tools file are defaults, tools, sources, toolsets, hooks"

type parser struct {
	*File
	converter *yamljson.Converter
	files     []*File
	mistakes  []error
}

func (p *parser) sections(data []byte) ([]yamljson.Member, error) {
	root, err := parseTree(data)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, yamljson.Errorf(root.Line, "must be a mapping; %s", sectionAdvice)
	}
	return p.converter.Members(root)
}

func (p *parser) report(node *yaml.Node, entry string, err error) {
	if err != nil && !p.gaveUp() {
		p.mistakes = append(p.mistakes, p.describe(node, entry, err))
	}
}

func (p *parser) gaveUp() bool {
	n := len(p.mistakes)
	return n == maxMistakes || n > 0 && errors.Is(p.mistakes[n-1], yamljson.ErrExpansion)
}

func (p *parser) decode(node *yaml.Node, target any) error {
	raw, err := p.converter.Convert(node, reflect.TypeOf(target))
	if err != nil {
		return err
	}
	return spec.Decode(raw, target)
}

type checked[T any] interface {
	*T
	Check() error
}

func parseList[T any, P checked[T]](p *parser, kind store.Kind, section yamljson.Member) (values []T) {
	list := cmp.Or(section.Value.Alias, section.Value)
	if list.Kind != yaml.SequenceNode {
		// A bare `tools:` is also what a half-written file ends in, so it does not mean none.
		p.report(section.Key, "", spec.Errorf(section.Key.Value, "must be a list whose entries start with `- name:`, or [] for none"))
		return nil
	}
	for i, node := range list.Content {
		if p.gaveUp() {
			break
		}
		var value T
		err := p.decode(node, &value)
		if err == nil {
			err = P(&value).Check()
		}
		entry := fmt.Sprintf("%s number %d", kind, i+1)
		if name := p.nameOf(node); name != "" {
			entry, err = label(kind, name), cmp.Or(err, p.declare(address{kind, name}, node))
		}
		p.report(node, entry, err)
		values = append(values, value)
	}
	return values
}

// nameOf works on entries that cannot be decoded too.
func (p *parser) nameOf(entry *yaml.Node) string {
	if found, _ := child(p.converter, entry, "name"); found.Value != nil {
		return cmp.Or(found.Value.Alias, found.Value).Value
	}
	return ""
}

func (p *parser) declare(at address, node *yaml.Node) error {
	for _, f := range p.files {
		if first := f.entries[at]; first != nil {
			return spec.Errorf("name", "is already declared at %s:%d", f.Path, first.Line)
		}
	}
	p.entries[at] = node
	return nil
}
