package file

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/internal/yamljson"
)

// Locate puts the file, line and entry before a mistake that was found in one of the file's entries.
func (f *File) Locate(kind store.Kind, name string, err error) error {
	return f.describe(f.entries[address{kind, name}], label(kind, name), err)
}

func label(kind store.Kind, name string) string { return fmt.Sprintf("%s %.80q", kind, name) }

func (f *File) describe(node *yaml.Node, entry string, err error) error {
	where := f.Path
	if line := f.lineOf(node, err); line > 0 {
		where += ":" + strconv.Itoa(line)
	}
	if entry != "" {
		where += ": " + entry
	}
	return fmt.Errorf("%s: %w", where, err)
}

// lineOf follows a mistake's field from node for as far as the file spells it out.
func (f *File) lineOf(node *yaml.Node, err error) int {
	if known, ok := errors.AsType[*yamljson.Error](err); ok {
		return known.Line
	}
	if node == nil {
		return 0
	}
	line := node.Line
	if wrong, ok := errors.AsType[*spec.FieldError](err); ok {
		c := f.newConverter()
		if own, _ := child(c, node, wrong.Field); own.Key == nil && f.defaults != nil {
			node = f.defaults
		}
		for found, rest := child(c, node, wrong.Field); found.Key != nil; found, rest = child(c, found.Value, rest) {
			line = found.Key.Line
		}
	}
	return line
}

// child returns the member or item that a dotted path starts with, if any, and the rest of the path.
func child(c *yamljson.Converter, node *yaml.Node, path string) (found yamljson.Member, rest string) {
	switch node = cmp.Or(node.Alias, node); {
	case path == "":
	case node.Kind == yaml.SequenceNode:
		index, rest, _ := strings.Cut(path, ".")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(node.Content) {
			return yamljson.Member{Key: node.Content[i], Value: node.Content[i]}, rest
		}
	case node.Kind == yaml.MappingNode:
		members, err := c.Members(node)
		for i := 0; err != nil && i+1 < len(node.Content); i += 2 {
			members = append(members, yamljson.Member{Key: node.Content[i], Value: node.Content[i+1]})
		}
		// Keys may hold dots, so the longest that fits is the one meant.
		for _, m := range members {
			after, ok := strings.CutPrefix(path, m.Key.Value)
			if ok && (after == "" || after[0] == '.') && (found.Key == nil || len(m.Key.Value) > len(found.Key.Value)) {
				found, rest = m, strings.TrimPrefix(after, ".")
			}
		}
	}
	return found, rest
}
