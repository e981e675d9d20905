package yamljson

import "go.yaml.in/yaml/v4"

// Member is one key and value of a mapping.
type Member struct{ Key, Value *yaml.Node }

// Members lists a mapping's keys in order, with merged ones in the place of their <<.
func (c *Converter) Members(node *yaml.Node) ([]Member, error) { return c.members(node, 0) }

func (c *Converter) members(node *yaml.Node, depth int) ([]Member, error) {
	own := make([]Member, 0, len(node.Content)/2)
	lines := make(map[string]int, cap(own))
	// A lenient mapping may have several <<, and their keys come last.
	var trailing []Member
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, err := c.visit(node.Content[i], depth)
		switch {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode && !c.lenient:
			return nil, Errorf(key.Line, "%s", QuoteAdvice)
		case c.lenient && isMerge(key):
			trailing = append(trailing, Member{key, node.Content[i+1]})
		case lines[key.Value] != 0:
			return nil, within(key.Value, Errorf(key.Line, "the key is repeated; it is also on line %d", lines[key.Value]))
		default:
			own, lines[key.Value] = append(own, Member{key, node.Content[i+1]}), key.Line
		}
	}
	if lines["<<"] == 0 && trailing == nil {
		return own, nil
	}
	var all []Member
	for _, m := range append(own, trailing...) {
		if !isMerge(m.Key) {
			all = append(all, m)
			continue
		}
		merged, err := c.merged(m.Value, depth+1)
		if err != nil {
			return nil, err
		}
		for _, m := range merged {
			if lines[m.Key.Value] == 0 {
				all, lines[m.Key.Value] = append(all, m), m.Key.Line
			}
		}
	}
	return all, nil
}

func isMerge(key *yaml.Node) bool { return key.ShortTag() == "!!merge" }

func (c *Converter) merged(node *yaml.Node, depth int) (all []Member, err error) {
	if node, err = c.visit(node, depth); err != nil {
		return nil, err
	}
	switch {
	case node.Kind == yaml.MappingNode:
		return c.members(node, depth)
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			members, err := c.merged(item, depth+1)
			if err != nil {
				return nil, err
			}
			all = append(all, members...)
		}
		return all, nil
	case c.lenient:
		return nil, nil
	default:
		return nil, Errorf(node.Line, "<< merges only a mapping, or a list of them")
	}
}
