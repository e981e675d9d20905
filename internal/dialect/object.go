package dialect

import "slices"

// object is a JSON object that can be edited and keeps its order.
type object []member

type member struct {
	name  string
	value node
}

func (n node) object() object {
	var o object
	for name, value := range n.members {
		o = append(o, member{name.text(), value})
	}
	return o
}

func (n node) strings() []string {
	var texts []string
	for element := range n.elements() {
		texts = append(texts, element.text())
	}
	return texts
}

func (o object) get(name string) node {
	for _, m := range o {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

func (o object) has(names ...string) bool {
	return slices.ContainsFunc(o, func(m member) bool { return slices.Contains(names, m.name) })
}

func (o *object) set(name string, value node) {
	for i := range *o {
		if (*o)[i].name == name {
			(*o)[i].value = value
			return
		}
	}
	*o = append(*o, member{name, value})
}

// remove deletes the named members and returns them.
func (o *object) remove(names ...string) (removed object) {
	*o = slices.DeleteFunc(*o, func(m member) bool {
		found := slices.Contains(names, m.name)
		if found {
			removed = append(removed, m)
		}
		return found
	})
	return removed
}

func (o object) node() node {
	size := 2
	for _, m := range o {
		size += len(m.name) + len(m.value) + len(`"":,`)
	}
	n := append(make(node, 0, size), '{')
	for _, m := range o {
		n = append(append(appendString(separated(n), m.name), ':'), m.value...)
	}
	return append(n, '}')
}

func arrayOf(elements ...node) node {
	n := node{'['}
	for _, element := range elements {
		n = append(separated(n), element...)
	}
	return append(n, ']')
}

func arrayOfStrings(texts []string) node {
	n := node{'['}
	for _, text := range texts {
		n = appendString(separated(n), text)
	}
	return append(n, ']')
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}
