package schema

import (
	"strings"
	"testing"
)

func TestVeryManyValuesAreCheckedButNotTakenApart(t *testing.T) {
	input := []byte(`{"a":[` + strings.Repeat("{},", maxOpenedValues) + `{}]}`)
	for items, complaint := range map[string]string{
		`{"type":"object"}`:                  "",
		`{"type":"string"}`:                  "too many to repair",
		`{"properties":{"b":{"default":1}}}`: "among which to fill in defaults",
	} {
		s, err := Compile([]byte(`{"properties":{"a":{"items":`+items+`}}}`), Limits{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := s.Prepare(input); (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
			t.Errorf("items %s: want %q, got %v", items, complaint, err)
		}
	}
}
