package yamljson

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func strict(t *testing.T, text string) ([]byte, error) {
	t.Helper()
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	return Strict(len(text), nil).Convert(root.Content[0], nil)
}

func TestWhereTheTwoReadingsAgreeAndDiffer(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ text, lenient, strict string }{
		{"{z: 12345678901234567890123, a: 1.10}", `{"z":12345678901234567890123,"a":1.10}`, `{"z":12345678901234567890123,"a":1.10}`},
		{"[no, 2024-01-02, 0x10, ~, '1']", `["no","2024-01-02",16,null,"1"]`, `["no","2024-01-02",16,null,"1"]`},
		{"[&a [1], *a]", `[[1],[1]]`, `[[1],[1]]`},
		{"[&k a, {*k : 1}]", `["a",{"a":1}]`, `["a",{"a":1}]`},
		{"{<<: {a: 1, b: 2}, b: 3}", `{"b":3,"a":1}`, `{"a":1,"b":3}`},
		{"{<<: {a: 1}, <<: {b: 2}}", `{"a":1,"b":2}`, refused},
		{"{<<: 1}", `{}`, refused},
		{".inf", `".inf"`, refused},
		{"!local x", `"x"`, refused},
		{"{{name}}", `{"":null}`, refused},
		{"{a: 1, a: 2}", refused, refused},
		{"&a [*a]", refused, refused},
		{"&a {<<: *a}", refused, refused},
	} {
		if got, err := Lenient([]byte(c.text), 1<<20); string(got) != c.lenient || (err != nil) != (c.lenient == refused) {
			t.Errorf("leniently, %s gave %s, %v; want %s", c.text, got, err, c.lenient)
		}
		if got, err := strict(t, c.text); string(got) != c.strict || (err != nil) != (c.strict == refused) {
			t.Errorf("strictly, %s gave %s, %v; want %s", c.text, got, err, c.strict)
		}
	}
}

func TestOnlyAliasesSpendTheLenientBudget(t *testing.T) {
	if _, err := Lenient([]byte(strings.Repeat("- {a: 1}\n", 1000)), 0); err != nil {
		t.Error(err)
	}
	for _, level := range []string{"a%d: &a%[1]d [%s]\n", "a%d: &a%[1]d {<<: [%s]}\n"} {
		text := "a0: &a0 {x: 1}\n"
		for i := range 12 {
			text += fmt.Sprintf(level, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
		}
		if _, err := Lenient([]byte(text), 1<<16); !errors.Is(err, ErrExpansion) {
			t.Errorf("%q gave %v", level, err)
		}
	}
}
