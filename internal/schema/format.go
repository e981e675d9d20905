package schema

import "github.com/kaptinlin/jsonschema"

// formatExample shows a model what a format looks like. It is empty for a format that is not asserted.
func formatExample(format string) string {
	switch format {
	case "date-time":
		return "2006-01-02T15:04:05Z"
	case "date":
		return "2006-01-02"
	case "time":
		return "15:04:05Z"
	case "duration":
		return "P1DT2H"
	case "email":
		return "name@example.com"
	case "hostname":
		return "www.example.com"
	case "ipv4":
		return "192.0.2.1"
	case "ipv6":
		return "2001:db8::1"
	case "uri", "iri":
		return "https://example.com/page"
	case "uri-reference", "iri-reference":
		return "/page"
	case "uri-template":
		return "/pages/{id}"
	case "json-pointer":
		return "/items/0"
	case "relative-json-pointer":
		return "1/items"
	case "uuid":
		return "123e4567-e89b-12d3-a456-426614174000"
	case "regex":
		return "^[a-z]+$"
	}
	return ""
}

func hasFormat(format, text string) bool {
	switch format {
	case "":
		return true
	case "regex": // the library would refuse what RE2 lacks
		_, err := compilePattern(text)
		return err == nil
	}
	return jsonschema.Formats[format](text)
}
