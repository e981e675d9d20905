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
	if known, ok := errors.AsType[*mistake](err); ok {
		return known.line
	}
	if node == nil {
		return 0
	}
	line := node.Line
	if wrong, ok := errors.AsType[*spec.FieldError](err); ok {
		c := newConverter(f.size)
		if own, _ := c.child(node, wrong.Field); own.key == nil && f.defaults != nil {
			node = f.defaults
		}
		for found, rest := c.child(node, wrong.Field); found.key != nil; found, rest = c.child(found.value, rest) {
			line = found.key.Line
		}
	}
	return line
}

// child returns the member or item that a dotted path starts with, if any, and the rest of the path.
func (c *converter) child(node *yaml.Node, path string) (found member, rest string) {
	switch node = cmp.Or(node.Alias, node); {
	case path == "":
	case node.Kind == yaml.SequenceNode:
		index, rest, _ := strings.Cut(path, ".")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(node.Content) {
			return member{node.Content[i], node.Content[i]}, rest
		}
	case node.Kind == yaml.MappingNode:
		members, err := c.members(node, 0)
		for i := 0; err != nil && i+1 < len(node.Content); i += 2 {
			members = append(members, member{node.Content[i], node.Content[i+1]})
		}
		// Keys may hold dots, so the longest that fits is the one meant.
		for _, m := range members {
			after, ok := strings.CutPrefix(path, m.key.Value)
			if ok && (after == "" || after[0] == '.') && (found.key == nil || len(m.key.Value) > len(found.key.Value)) {
				found, rest = m, strings.TrimPrefix(after, ".")
			}
		}
	}
	return found, rest
}
