package dialect

import "fmt"

// cost is what a strict schema takes from a provider's budget. A definition counts each time it is used.
type cost struct {
	tools, optional, unions            int
	properties, enumValues, characters int
	depth                              int
}

func (c *cost) add(other cost) {
	// Definitions that use each other twice double the count at every step.
	sum := func(a, b int) int { return min(a+b, 1<<30) }
	*c = cost{
		tools: c.tools + other.tools, optional: sum(c.optional, other.optional), unions: sum(c.unions, other.unions),
		properties: sum(c.properties, other.properties), enumValues: sum(c.enumValues, other.enumValues),
		characters: sum(c.characters, other.characters), depth: max(c.depth, other.depth),
	}
}

func (c *cost) nested() cost {
	deeper := *c
	deeper.depth++
	return deeper
}

// addOwn counts the keywords of s, without its subschemas.
func (c *cost) addOwn(s object) {
	if s.has("anyOf") || s.get("type").isArray() {
		c.unions++
	}
	for range s.get("enum").elements() {
		c.enumValues++
	}
	c.characters += len(s.get("enum")) + len(s.get("const")) + len(s.get("$ref"))
}

// admit adds one tool to what a request has spent, or says which limit it would pass.
// OpenAI's limits hold for each tool, and Anthropic's for all the tools of a request.
func (c *cost) admit(price cost, openAI bool) error {
	type limit struct {
		used, most int
		what       string
	}
	total := *c
	total.add(price)
	total.tools++
	limits := []limit{
		{total.tools, 20, "strict tools in one request"},
		{total.optional, 24, "optional parameters in one request"},
		{total.unions, 16, "parameters with a union type in one request"},
	}
	if openAI {
		limits = []limit{
			{price.properties, 5000, "properties"},
			{price.depth, 10, "levels of nesting"},
			{price.enumValues, 1000, "enum values"},
			{price.characters, 120_000, "characters of names and values"},
		}
	}
	for _, l := range limits {
		if l.used > l.most {
			return fmt.Errorf("it would pass the limit of %d %s", l.most, l.what)
		}
	}
	*c = total
	return nil
}
