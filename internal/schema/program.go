package schema

import (
	"reflect"
	"time"

	"github.com/kaptinlin/jsonschema"
)

// A step is one reference followed. The allowance grows with the value and the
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
	sites int // references in the schema

	// stateful is set if evaluation writes to the fields below or to the
	// library's tree, so that only one goroutine may use the program at a time.
	stateful     bool
	steps        int
	backtracking time.Duration     // time left for backtracking patterns
	verdicts     map[visit]*result // nil for a valid value
}

// visit is a subschema applied to one particular object or array.
type visit struct {
	node      *node
	container any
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
		p.steps += stepsPerValueAndSite * p.sites * v.size()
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

// failure evaluates a value against n and returns nil if it is valid. It
// remembers containers, which keeps a recursive anyOf from taking exponential time.
func (p *program) failure(n *node, native any) *result {
	key := visit{node: n}
	if p.stateful {
		switch container := native.(type) {
		case map[string]any:
			key.container = reflect.ValueOf(container).UnsafePointer()
		case []any:
			if len(container) > 0 {
				key.container = &container[0]
			}
		}
	}
	if key.container != nil {
		if r, known := p.verdicts[key]; known {
			return r
		}
	}
	r := n.evaluate(native)
	if r.Valid {
		r = nil
	}
	if key.container != nil {
		if p.verdicts == nil {
			p.verdicts = make(map[visit]*result)
		}
		p.verdicts[key] = r
	}
	return r
}

// nodeOf is the subschema that gave r. The library records it but has no accessor.
func (p *program) nodeOf(r *result) *node {
	return p.nodes[(*jsonschema.Schema)(reflect.ValueOf(r).Elem().FieldByName("schema").UnsafePointer())]
}
