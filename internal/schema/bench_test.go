package schema

import (
	"fmt"
	"strings"
	"testing"
)

const order = `{"type":"object","required":["id","customer"],"additionalProperties":false,"properties":{
	"id":{"type":"integer","minimum":1,"description":"The order's number."},
	"customer":{"type":"string","maxLength":100,"description":"Who placed it."},
	"status":{"type":"string","enum":["open","paid","sent"]},
	"rush":{"type":"boolean"},
	"note":{"type":"string"},
	"lines":{"type":"array","items":{"type":"object","required":["sku"],"properties":{
		"sku":{"type":"string","pattern":"^[A-Z]+-[0-9]+$"},"quantity":{"type":"integer"},"price":{"type":"number"}}}}}}`

func orderOf(size int, quantity string) []byte {
	line := `{"sku":"AB-1234","quantity":` + quantity + `,"price":19.99}`
	return []byte(`{"id":7,"customer":"Example Ltd","lines":[` + strings.Repeat(line+",", size/(len(line)+1)) + line + `]}`)
}

func BenchmarkPrepare(b *testing.B) {
	s := mustCompile(b, order)
	run := func(name string, input []byte, valid bool) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.Prepare(input); (err == nil) != valid {
					b.Fatal(err)
				}
			}
		})
	}
	run("small", []byte(`{"id":7,"customer":"Example Ltd","status":"paid","rush":true,"note":"Leave it at the door."}`), true)
	for _, kb := range []int{100, 1000} {
		run(fmt.Sprintf("valid/%dKB", kb), orderOf(kb*1000, `2`), true)
		run(fmt.Sprintf("text/%dKB", kb), []byte(`{"id":7,"customer":"c","note":"`+strings.Repeat(`words \n`, kb*125)+`"}`), true)
		run(fmt.Sprintf("repaired/%dKB", kb), orderOf(kb*1000, `"2"`), true)
		run(fmt.Sprintf("invalid/%dKB", kb), orderOf(kb*1000, `[]`), false)
	}
}

// BenchmarkCompile uses 100 subschemas, as a large operation of a REST API has.
func BenchmarkCompile(b *testing.B) {
	properties := make([]string, 9)
	for i := range properties {
		properties[i] = fmt.Sprintf(`"order%d":%s`, i, order)
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `}}`
	b.ReportAllocs()
	for b.Loop() {
		mustCompile(b, schema)
	}
}

// BenchmarkBasket has what generated schemas are full of: references, optional values as anyOf, patterns and bounds.
func BenchmarkBasket(b *testing.B) {
	s, err := Compile([]byte(`{"type":"object","required":["items"],"properties":{"items":{"type":"array","items":{"$ref":"#/$defs/item"}}},
		"$defs":{"item":{"type":"object","required":["sku","count"],"additionalProperties":false,"properties":{
			"sku":{"type":"string","pattern":"^[A-Z]-[0-9]+$"},"count":{"type":"integer","minimum":1},
			"options":{"anyOf":[{"type":"null"},{"type":"object","properties":{"colour":{"enum":["red","blue"]},
				"tags":{"type":"array","items":{"type":"string"}}}}]}}}}}`), Limits{})
	if err != nil {
		b.Fatal(err)
	}
	const item = `{"sku":"A-1042","count":2,"options":{"colour":"red","tags":["gift","fragile"]}}`
	input := []byte(`{"items":[` + strings.Repeat(item+",", 19) + item + `]}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Prepare(input); err != nil {
			b.Fatal(err)
		}
	}
}
