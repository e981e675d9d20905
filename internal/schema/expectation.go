package schema

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/kaptinlin/jsonschema"
)

// maxListLength bounds a list of allowed values or known properties, in bytes.
const maxListLength = 1000

// expectation says what a keyword of n wanted. It is empty for a keyword that only passes on a subschema's failure.
func expectation(n *node, keyword string, r *result) string {
	lib := n.lib
	switch keyword {
	case "schema":
		return "is not allowed"
	case "enum":
		return "must be one of " + literals(lib.Enum)
	case "const":
		return "must be " + literal(lib.Const.Value)
	case "minimum":
		return "must be at least " + jsonschema.FormatRat(lib.Minimum)
	case "maximum":
		return "must be at most " + jsonschema.FormatRat(lib.Maximum)
	case "exclusiveMinimum":
		return "must be greater than " + jsonschema.FormatRat(lib.ExclusiveMinimum)
	case "exclusiveMaximum":
		return "must be less than " + jsonschema.FormatRat(lib.ExclusiveMaximum)
	case "multipleOf":
		return "must be a multiple of " + jsonschema.FormatRat(lib.MultipleOf)
	case "minLength":
		return "must have at least " + count(lib.MinLength, "character", "characters")
	case "maxLength":
		return "must have at most " + count(lib.MaxLength, "character", "characters")
	case "minItems":
		return "must have at least " + count(lib.MinItems, "item", "items")
	case "maxItems":
		return "must have at most " + count(lib.MaxItems, "item", "items")
	case "minProperties":
		return "must have at least " + count(lib.MinProperties, "property", "properties")
	case "maxProperties":
		return "must have at most " + count(lib.MaxProperties, "property", "properties")
	case "minContains":
		return "must contain at least " + count(lib.MinContains, "matching item", "matching items") + hint(n.child("contains"))
	case "maxContains":
		return "must contain at most " + count(lib.MaxContains, "matching item", "matching items") + hint(n.child("contains"))
	case "uniqueItems":
		params := r.Errors[keyword].Params
		return fmt.Sprintf("must have unique items, but items %v and %v are equal", params["index1"], params["index2"])
	case "unevaluatedItems":
		if indexes, ok := r.Errors[keyword].Params["indexes"].(string); ok && lib.UnevaluatedItems.Boolean != nil {
			return "takes no items at these positions: " + clip(indexes, maxDetailLength)
		}
	case "not":
		if forbidden := n.child("not"); forbidden != nil {
			return `must not match the schema under "not"` + hint(forbidden)
		}
	case "oneOf":
		if matches, ok := r.Errors[keyword].Params["matches"].(string); ok {
			return "must match exactly one of its oneOf alternatives, but matches several: " + matched(n, matches)
		}
	}
	return ""
}

// matched describes the oneOf branches whose indexes the library listed.
func matched(n *node, indexes string) string {
	var branches []string
	for index := range strings.SplitSeq(indexes, ", ") {
		for _, e := range n.edges {
			if e.keyword == "oneOf" && e.key == index {
				branches = append(branches, "oneOf/"+index+hint(e.to))
			}
		}
	}
	return list(branches)
}

// hint is a few words in brackets on what n asks for, or nothing.
func hint(n *node) string {
	if n == nil {
		return ""
	}
	var parts []string
	for _, member := range n.group(always) {
		switch lib := member.lib; {
		case lib.Const != nil:
			parts = append(parts, literal(lib.Const.Value))
		case len(lib.Enum) > 0:
			parts = append(parts, "one of "+literals(lib.Enum))
		case lib.Type != nil:
			parts = append(parts, strings.Join(lib.Type, " or "))
		}
		if member.format != "" {
			parts = append(parts, "format "+member.format)
		}
		if member.pattern != nil {
			parts = append(parts, "matching "+member.pattern.text)
		}
		if len(member.lib.Required) > 0 {
			parts = append(parts, "with "+strings.Join(member.lib.Required, " and "))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(unique(parts), ", ") + ")"
}

// knownProperties names what n takes in place of a property that refuser, a false schema, turned down.
func knownProperties(n, refuser *node) string {
	nodes := []*node{n}
	if refuser == n.child("unevaluatedProperties") {
		nodes = n.group(describes)
	}
	var names []string
	for _, member := range nodes {
		for _, e := range member.edges {
			switch {
			case e.to.lib.Boolean != nil:
			case e.keyword == "properties":
				names = append(names, e.key)
			case e.keyword == "patternProperties":
				names = append(names, "names matching "+e.key)
			}
		}
	}
	if len(names) == 0 {
		return "this object takes none"
	}
	return "the known ones are " + list(unique(names))
}

// count reads an absent bound as one, the default of minContains.
func count(bound *float64, one, many string) string {
	if bound == nil || *bound == 1 {
		return "1 " + one
	}
	return strconv.FormatFloat(*bound, 'f', -1, 64) + " " + many
}

// literal writes a value of the schema's. This encoder keeps the digits of a json.Number.
func literal(native any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(native); err != nil {
		return fmt.Sprint(native)
	}
	return clip(strings.TrimSpace(text.String()), maxDetailLength)
}

func literals(natives []any) string {
	texts := make([]string, len(natives))
	for i, native := range natives {
		texts[i] = literal(native)
	}
	return list(texts)
}

func list(texts []string) string {
	length := 0
	for i, text := range texts {
		if length += len(text) + 2; length > maxListLength && i > 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(texts[:i], ", "), len(texts)-i)
		}
	}
	return strings.Join(texts, ", ")
}
