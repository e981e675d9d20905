package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/tool"
)

// call gives a result as "outcome: content".
func call(ctx context.Context, t tool.Tool, input string) string {
	result := t.Invoke(ctx, tool.Use{ID: "t1", Name: t.Spec().Name, Input: json.RawMessage(input)})
	text := string(result.Outcome) + ": "
	for _, block := range result.Content {
		text += block.Text + string(block.JSON)
	}
	return text
}

func identity[T any]() tool.Function[T, T] {
	return tool.Func("identity", "", func(_ context.Context, in T) (T, error) { return in, nil })
}

func returning[T any](value T, err error) tool.Tool {
	return tool.Func("constant", "", func(context.Context, struct{}) (T, error) { return value, err })
}

type forecast struct {
	City  string `json:"city" jsonschema_description:"A city, in English."`
	Units string `json:"units" jsonschema:"enum=metric,enum=imperial,default=metric"`
	Days  *int8  `json:"days" jsonschema:"minimum=1"`
	Hours []int  `json:"hours" jsonschema:"default=6,default=18"`
	Note  string `json:"note,omitempty"`
	Skip  string `json:"-"`
}

func ExampleFunc() {
	type input struct {
		Name string `json:"name" jsonschema:"default=world"`
	}
	greet := tool.Func("greet", "Greet someone.", func(_ context.Context, in input) (string, error) {
		return "Hello, " + in.Name, nil
	}, tool.ReadOnly())

	ctx := context.Background()
	fmt.Println(greet(ctx, input{Name: "Go"}))
	fmt.Println(greet.Invoke(ctx, tool.Use{Input: json.RawMessage(`{}`)}).Content[0].Text)
	// Output:
	// Hello, Go <nil>
	// Hello, world
}

func TestFuncSpec(t *testing.T) {
	spec := tool.Func("weather", "Forecast.", func(context.Context, forecast) (string, error) { return "", nil }, tool.Idempotent()).Spec()
	want := `{"properties":{"city":{"type":"string","description":"A city, in English."},` +
		`"units":{"type":"string","enum":["metric","imperial"],"default":"metric"},"days":{"type":"integer","minimum":1},` +
		`"hours":{"items":{"type":"integer"},"type":"array","default":[6,18]},"note":{"type":"string"}},` +
		`"additionalProperties":false,"type":"object","required":["city"]}`
	if string(spec.InputSchema) != want {
		t.Errorf("input schema\n got %s\nwant %s", spec.InputSchema, want)
	}
	if spec.Name != "weather" || spec.Description != "Forecast." || !spec.Idempotent || spec.ReadOnly || spec.OutputSchema != nil {
		t.Errorf("spec %+v", spec)
	}
}

func TestFuncInput(t *testing.T) {
	weather := identity[forecast]()
	for input, want := range map[string]string{
		`{"city":"Oslo"}`:                         `success: {"city":"Oslo","units":"metric","days":null,"hours":[6,18]}`,
		`{"city":"1.0","days":3.0,"hours":[1e1]}`: `success: {"city":"1.0","units":"metric","days":3,"hours":[10]}`,
		`{"city":"Oslo","days":"2","note":null}`:  `success: {"city":"Oslo","units":"metric","days":2,`,
		`{"city":"Oslo","days":300}`:              `invalid_input: /days: not a valid int8`,
		`{"city":"Oslo","units":"stones"}`:        `invalid_input`,
		`{"city":"Oslo","Skip":"x"}`:              `invalid_input`,
		`{}`:                                      `invalid_input`,
	} {
		if got := call(t.Context(), weather, input); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", input, got, want)
		}
	}
}

func TestFuncKeepsValues(t *testing.T) {
	type values struct {
		ID     uint64          `json:"id"`
		Huge   *big.Int        `json:"huge"`
		Number json.Number     `json:"number"`
		Any    any             `json:"any"`
		Raw    json.RawMessage `json:"raw"`
		Text   string          `json:"text"`
		At     time.Time       `json:"at"`
	}
	input := `{"id":18446744073709551615,"huge":123456789012345678901234567890,"number":0.10,` +
		`"any":{"n":[1234567890123456789]},"raw":{"z":1,"a":2},"text":"<日本>\u0000","at":"2024-02-29T12:00:00+01:00"}`
	if got := call(t.Context(), identity[values](), input); got != "success: "+input {
		t.Errorf("got %s", got)
	}
}

func TestFuncResults(t *testing.T) {
	for want, made := range map[string]tool.Tool{
		"success: plain":       returning("plain", nil),
		"denied: no":           returning(tool.Failf(tool.Denied, "no"), nil),
		"success: [7,8]":       returning([]int{7, 8}, nil),
		"success: []":          returning([]int(nil), nil),
		"success: dynamic":     returning[any]("dynamic", nil),
		"tool_error: no stock": returning("ignored", errors.New("no stock")),
		"tool_error: the tool ran, but gave neither": returning[*forecast](nil, nil),
		"tool_error: the tool ran, but its result":   returning(math.NaN(), nil),
		"success: ana": tool.Func("who", "", func(ctx context.Context, _ struct{}) (string, error) { return tool.CallFrom(ctx).Caller, nil }),
	} {
		if got := call(tool.WithCall(t.Context(), tool.Call{Caller: "ana"}), made, ""); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

type (
	folder struct {
		Name     string
		Children []folder `json:",omitempty"`
		Link     *link
	}
	link  struct{ To *folder }
	Audit struct {
		Name   int // shadowed
		Author string
		Tie    bool
	}
	Paging struct {
		Page uint8
		Tie  string
	}
	report struct {
		Name string
		*Audit
		Paging
		Tags     []string
		Counts   map[int]*float32
		Optional []*string
		Note     *string `jsonschema:"description=A note."`
		Bytes    []byte
		Digest   [2]byte
		Took     time.Duration
		Quoted   int64 `json:"quoted,string"`
		Flag     bool  `json:"flag,string"`
		Empty    int   `json:"empty,omitempty"`
		Hidden   int   `jsonschema:"-"`
		Nested   struct{ Deep **int }
	}
	dressed struct {
		Report report
		Tree   folder
		Huge   big.Int
		Number json.Number
		At     *time.Time
		Addr   netip.Addr
		Any    any
		Raw    json.RawMessage
	}
)

func TestOutputSatisfiesItsSchema(t *testing.T) {
	var value dressed
	made := tool.Func("report", "", func(context.Context, struct{}) (dressed, error) { return value, nil })
	output, err := schema.Compile(made.Spec().OutputSchema, schema.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	check := func(t rapid.TB) {
		result := made.Invoke(context.Background(), tool.Use{})
		if result.Failed() {
			t.Fatalf("%+v", result)
		}
		if err := output.Validate(result.Content[0].JSON); err != nil {
			t.Fatalf("%v\n%s\n%s", err, result.Content[0].JSON, made.Spec().OutputSchema)
		}
	}
	check(t)
	value.Tree = folder{Children: []folder{{Link: &link{}}, {Link: &link{To: &folder{}}}}}
	value.Huge.Lsh(big.NewInt(1), 100)
	value.At, value.Addr, value.Any = new(time.Now()), netip.IPv6Loopback(), []int{1}
	rapid.Check(t, func(t *rapid.T) {
		value.Report = rapid.Make[report]().Draw(t, "report")
		check(t)
	})
	if output.Validate([]byte(`{}`)) == nil {
		t.Error("the schema accepts an empty object")
	}
}

func TestRecursiveInput(t *testing.T) {
	tree := identity[folder]()
	if got := call(t.Context(), tree, `{"Name":"a","Children":[{"Name":"b","Link":{"To":{"Name":"c"}}}]}`); !strings.Contains(got, `"To":{"Name":"c"`) {
		t.Error(got)
	}
	if got := call(t.Context(), tree, `{"Name":"a","Children":[{"Name":"b","Link":{"To":{}}}]}`); !strings.Contains(got, "/Children/0/Link/To") {
		t.Error(got)
	}
}

func TestFuncPanicsOnUnusableTypes(t *testing.T) {
	type badTag struct {
		Code string `jsonschema:"pattern=("`
	}
	for want, build := range map[string]func(){
		"string is not a struct":    func() { identity[string]() },
		"chan int has no JSON form": func() { identity[struct{ C chan int }]() },
		"pattern":                   func() { identity[badTag]() },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panic %q, want %q", got, want)
				}
			}()
			build()
		}()
	}
}

func BenchmarkFuncInvoke(b *testing.B) {
	weather, use := identity[forecast](), tool.Use{Input: json.RawMessage(`{"city":"Oslo","units":"metric","hours":[1]}`)}
	for b.Loop() {
		weather.Invoke(b.Context(), use)
	}
}
