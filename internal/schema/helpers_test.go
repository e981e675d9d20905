package schema

import (
	"strings"
	"testing"
)

func mustCompile(tb testing.TB, text string) *Schema {
	tb.Helper()
	s, err := Compile([]byte(text), Limits{})
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// isVague reports whether err is one of the last resorts, which no test should reach.
func isVague(err error) bool {
	return err != nil && (err.Error() == "" || strings.Contains(err.Error(), "could not be checked") ||
		strings.Contains(err.Error(), "does not match the schema"))
}

// acceptedAsAMember judges a value as it would be judged inside another, where the library may be skipped.
func acceptedAsAMember(s *Schema, data []byte) (accepted bool) {
	v, problem := parse(data, s.maxDepth)
	return problem == nil && s.run(&v, func(p *program) error {
		accepted = p.accepts(p.root, v.native)
		return nil
	}) == nil && accepted
}
