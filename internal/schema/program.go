package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/kaptinlin/jsonschema"
)

// A step is one reference that the library follows. The allowance grows with the value and the
// schema, so only work that is exponential in them runs out.
const (
	baseSteps            = 5000
	stepsPerValueAndSite = 4
)

type result = jsonschema.EvaluationResult

// program is one compiled copy of a schema.
type program struct {
	root  *node
	nodes map[*jsonschema.Schema]*node
	sites int // references that the library follows

	// stateful is set if evaluation writes to the fields below or to the
	// library's tree, so that only one goroutine may use the program at a time.
	stateful     bool
	steps        int
	backtracking time.Duration // time left for backtracking patterns
	verdicts     map[visit]bool
}

// visit is a subschema applied to a scalar, or to one particular object or array.
type visit struct {
	node  *node
	value any
}

func visitOf(n *node, native any) visit {
	switch container := native.(type) {
	case map[string]any:
		return visit{n, reflect.ValueOf(container).UnsafePointer()}
	case []any:
		if len(container) == 0 {
			return visit{n, struct{}{}}
		}
		return visit{n, &container[0]}
	}
	return visit{n, native}
}

// abandoned is the panic that stops an evaluation: the library takes no context,
// and a mere mismatch could be turned into a match by "not".
type abandoned string

// run does work within a budget that suits v.
func (p *program) run(v *value, work func(*program) error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abandoned:
			err = invalid(Problem{Message: string(cause)})
		default:
			err = invalid(Problem{Message: "could not be checked: the validator failed"})
		}
		if p.stateful {
			p.verdicts = nil
		}
	}()
	if p.stateful {
		p.steps, p.backtracking = baseSteps, matchTimeout+time.Duration(len(v.raw))*matchTimePerByte
		p.allow(v)
	}
	return work(p)
}

// allow adds the steps for one pass over v.
func (p *program) allow(v *value) {
	if p.sites > 0 {
		p.steps += stepsPerValueAndSite * p.sites * size(v.native)
	}
}

func (p *program) step() {
	if p.steps--; p.steps < 0 {
		panic(abandoned("is too complex to check against this schema: send a less deeply nested value"))
	}
}

func (n *node) evaluate(native any) *result { return n.lib.ValidateStruct(native) }

// evaluateAfresh checks a whole input again, with steps of its own.
func (p *program) evaluateAfresh(v *value) *result {
	p.allow(v)
	return p.root.evaluate(v.native)
}

// accepts spares the commonest subschemas the library's fixed cost, which is that of a whole report.
func (p *program) accepts(n *node, native any) bool {
	if !n.plain {
		return n.evaluate(native).Valid
	}
	if types := n.lib.Type; len(types) > 0 && !slices.Contains(types, kindOf(native)) {
		switch native.(type) {
		case json.Number: // 1.0 and 1e2 are integers too
			return n.evaluate(native).Valid
		case int64:
			if !slices.Contains(types, "integer") {
				return false
			}
		default:
			return false
		}
	}
	matches := func(branch *jsonschema.Schema) bool { return p.accepts(p.nodes[branch], native) }
	return p.passes(n, native) && (len(n.lib.AnyOf) == 0 || slices.ContainsFunc(n.lib.AnyOf, matches))
}

// failure is the result for a value that is not valid against n, and otherwise nil.
func (n *node) failure(native any) *result {
	if r := n.evaluate(native); !r.Valid {
		return r
	}
	return nil
}

// holds remembers verdicts, which keeps a recursive anyOf from taking exponential time.
func (p *program) holds(n *node, native any) bool {
	key := visitOf(n, native)
	valid, known := p.verdicts[key]
	if !known {
		valid = p.accepts(n, native)
		if p.verdicts == nil {
			p.verdicts = make(map[visit]bool)
		}
		p.verdicts[key] = valid
	}
	return valid
}

// nodeOf is the subschema that gave r. The library records it but has no accessor.
func (p *program) nodeOf(r *result) *node {
	return p.nodes[(*jsonschema.Schema)(reflect.ValueOf(r).Elem().FieldByName("schema").UnsafePointer())]
}
