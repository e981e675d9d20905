package providertest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

type schema = map[string]any

type tally struct{ tools, optional, unions, properties, enumValues int }

type schemaCheck struct {
	format         string
	claude, openAI bool
	strict         bool
	root           schema
	propertyName   *regexp.Regexp
	tally          tally
	problems       []error
}

func checkSchema(format string, tool Tool, request *tally) error {
	c := schemaCheck{
		format: format, strict: tool.Strict, propertyName: regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`),
		claude: format == "anthropic" || format == "bedrock" || format == "strands", openAI: strings.HasPrefix(format, "openai"),
	}
	if err := json.Unmarshal(tool.Schema, &c.root); err != nil {
		return err
	}
	c.refuse(c.root["type"] != "object", "", "the root's type is not object")
	c.forbid(c.root, "", "anyOf", "oneOf", "allOf", "enum", "const", "not", "$ref")
	c.walk(c.root, "", 0)
	if c.strict && c.claude {
		c.refuse(c.recurses(c.root, nil), "", "recursion")
		request.tools++
		request.optional += c.tally.optional
		request.unions += c.tally.unions
	}
	c.refuse(c.strict && c.openAI && (c.tally.properties > 5000 || c.tally.enumValues > 1000), "", "too many properties or enum values")
	return errors.Join(c.problems...)
}

func (c *schemaCheck) refuse(broken bool, path, what string) {
	if broken {
		c.problems = append(c.problems, fmt.Errorf("at %q: %s", path, what))
	}
}

func (c *schemaCheck) forbid(s schema, path string, keywords ...string) {
	for _, keyword := range keywords {
		c.refuse(has(s, keyword), path, keyword+" is not permitted")
	}
}

func has(s schema, keyword string) bool {
	_, found := s[keyword]
	return found
}

func isType(s schema, name string) bool {
	types, _ := s["type"].([]any)
	return s["type"] == name || slices.Contains(types, any(name))
}

func subschemas(s schema) map[string]schema {
	found := map[string]schema{}
	add := func(path string, value any) {
		if sub, ok := value.(schema); ok {
			found[path] = sub
		}
	}
	for keyword, value := range s {
		switch keyword {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			named, _ := value.(schema)
			for name, sub := range named {
				add("/"+keyword+"/"+name, sub)
			}
		case "anyOf", "oneOf", "allOf", "prefixItems":
			list, _ := value.([]any)
			for i, sub := range list {
				add(fmt.Sprintf("/%s/%d", keyword, i), sub)
			}
		case "items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames":
			add("/"+keyword, value)
		}
	}
	return found
}

func (c *schemaCheck) target(ref string) schema {
	if ref == "#" {
		return c.root
	}
	home, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/"), "/")
	definitions, _ := c.root[home].(schema)
	target, _ := definitions[name].(schema)
	return target
}

func (c *schemaCheck) walk(s schema, path string, depth int) {
	properties, hasProperties := s["properties"].(schema)
	_, hasItems := s["items"].(schema)
	c.refuse(isType(s, "object") && !hasProperties && c.format != "anthropic", path, "an object without properties")
	c.refuse((isType(s, "array") || has(s, "items")) && !hasItems, path, "an array without an items schema")
	if ref, ok := s["$ref"].(string); ok {
		c.refuse(c.target(ref) == nil, path, "an unresolved reference")
	}
	for name := range properties {
		c.refuse(c.claude && !c.propertyName.MatchString(name), path, "the property name "+name)
	}
	if c.format == "gemini" {
		c.forbid(s, path, "$schema", "const")
	}
	if isType(s, "object") {
		depth++
	}
	if c.strict {
		c.checkStrict(s, path, depth)
	}
	for step, sub := range subschemas(s) {
		c.walk(sub, path+step, depth)
	}
}

func (c *schemaCheck) checkStrict(s schema, path string, depth int) {
	c.refuse(!has(s, "type") && !has(s, "anyOf") && !has(s, "$ref"), path, "a schema without a type")
	c.forbid(s, path, "oneOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas", "patternProperties")
	pattern, _ := s["pattern"].(string)
	c.refuse(strings.Contains(pattern, "(?=") || strings.Contains(pattern, "(?!") || strings.Contains(pattern, "(?<"), path, "lookaround")

	properties, _ := s["properties"].(schema)
	required, _ := s["required"].([]any)
	values, _ := s["enum"].([]any)
	c.refuse(isType(s, "object") && s["additionalProperties"] != false, path, "an open object")
	c.tally.properties += len(properties)
	c.tally.enumValues += len(values)
	if _, several := s["type"].([]any); several || has(s, "anyOf") {
		c.tally.unions++
	}
	for name := range properties {
		if !slices.Contains(required, any(name)) {
			c.tally.optional++
			c.refuse(c.openAI, path, name+" is not required")
		}
	}
	if c.openAI {
		c.forbid(s, path, "allOf")
		c.refuse(has(s, "$ref") && len(s) > 1, path, "keywords beside $ref")
		c.refuse(depth > 10, path, "more than 10 levels")
		return
	}
	c.forbid(s, path, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems", "uniqueItems")
	minItems, _ := s["minItems"].(float64)
	c.refuse(minItems > 1, path, "minItems above 1")
	c.refuse(has(s, "anyOf") && (has(s, "type") || has(s, "properties")), path, "anyOf beside type or properties")
}

func (c *schemaCheck) recurses(s schema, trail []string) bool {
	if ref, ok := s["$ref"].(string); ok && (slices.Contains(trail, ref) || c.recurses(c.target(ref), append(trail, ref))) {
		return true
	}
	for _, sub := range subschemas(s) {
		if c.recurses(sub, trail) {
			return true
		}
	}
	return false
}
