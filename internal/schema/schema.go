// Package schema checks JSON against a JSON Schema, and repairs, completes and
// masks a tool's input. It is the only user of kaptinlin/jsonschema, whose
// gaps it closes.
package schema

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"runtime"
	"sync/atomic"

	"github.com/kaptinlin/jsonschema"
)

const (
	defaultMaxDepth = 64
	maxSchemaDepth  = 256
	// Repairing, explaining or filling in a value takes hundreds of bytes, however short its text.
	maxOpenedValues = 500_000
)

// Limits bounds the values that a schema accepts.
type Limits struct {
	// MaxDepth is how deeply objects and arrays may nest. Zero means 64.
	MaxDepth int
}

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	raw      []byte
	options  options
	maxDepth int

	// first serves every caller at once unless it is stateful. Then each caller
	// borrows a copy from idle: a sync.Pool would drop them at every collection.
	first  *program
	idle   chan *program
	copies atomic.Int32
}

// Prepared is a tool's input, ready to run.
type Prepared struct {
	// Input is the slice that was passed in, unless something had to change.
	Input []byte
	// Repairs has a short note, with a path and no value, for each repair.
	Repairs []string
}

// options are the settings that tools never change.
type options struct {
	dialect         jsonschema.Dialect // of a schema without $schema; 2020-12 if empty
	annotateFormats bool               // do not assert "format"
	remotes         map[string]fs.FS   // further documents, by URL prefix
	metaschema      bool               // the schema is a bundled metaschema
}

// Compile prepares a schema for use. It refuses one that is invalid or cannot
// be checked correctly, saying where and why. It never uses the network.
func Compile(raw []byte, limits Limits) (*Schema, error) {
	return compile(raw, limits, options{}, matchesMetaschema)
}

func compile(raw []byte, limits Limits, opts options, vet vetter) (*Schema, error) {
	s := &Schema{
		raw:      bytes.Clone(bytes.TrimPrefix(raw, []byte("\ufeff"))),
		options:  opts,
		maxDepth: cmp.Or(limits.MaxDepth, defaultMaxDepth),
	}
	var err error
	if s.first, err = build(s.raw, opts, vet); err != nil {
		return nil, fmt.Errorf("invalid JSON Schema: %w", err)
	}
	if s.first.stateful {
		s.idle = make(chan *program, 2*runtime.GOMAXPROCS(0)+2)
		s.idle <- s.first
		s.copies.Store(1)
	}
	return s, nil
}

// Validate checks a value as it is, without repairs or defaults. The error is an *Invalid.
func (s *Schema) Validate(data []byte) error {
	v, problem := parse(data, s.maxDepth)
	if problem != nil {
		return invalid(*problem)
	}
	return s.validate(&v)
}

func (s *Schema) validate(v *value) error {
	return s.run(v, func(p *program) error {
		if r := p.root.evaluate(v.native); !r.Valid {
			if err := tooLargeToExplain(v); err != nil {
				return err
			}
			return p.explain(r, v)
		}
		return nil
	})
}

// Prepare turns what a model sent into a tool's input: an object that is
// repaired, has its defaults and is valid. The error is an *Invalid.
func (s *Schema) Prepare(input []byte) (Prepared, error) {
	v, asSent, problem := s.parseInput(input)
	if problem != nil {
		return Prepared{}, invalid(*problem)
	}
	err := s.run(&v, func(p *program) (err error) {
		v, err = p.prepare(v, s.maxDepth)
		return err
	})
	switch {
	case err != nil:
		return Prepared{}, err
	case asSent && v.raw != nil:
		return Prepared{Input: input}, nil
	}
	return Prepared{Input: v.appendTo(make([]byte, 0, len(input)+64)), Repairs: repairNotes(&v)}, nil
}

// parseInput finds the object that input stands for, and reports whether input is that object's own text.
func (s *Schema) parseInput(input []byte) (v value, asSent bool, problem *Problem) {
	if !isBlank(input) {
		if v, problem = parse(input, s.maxDepth); problem != nil || v.isObject() {
			return v, true, problem
		}
	}
	text, quoted := v.native.(string)
	inner := bytes.TrimSpace([]byte(text))
	switch {
	case v.native == nil, quoted && len(inner) == 0:
		return value{raw: []byte("{}"), native: map[string]any{}}, false, nil
	case bytes.HasPrefix(inner, []byte("{")):
		v, problem = parse(inner, s.maxDepth)
		v.edit = &edit{unquoted: true, count: 1}
		return v, false, problem
	}
	return v, false, &Problem{Message: "expected object, got " + v.kind()}
}

// prepare costs one evaluation for input that needs no repair.
func (p *program) prepare(v value, maxDepth int) (value, error) {
	filled, defaults := p.fill(v, nil)
	r := p.root.evaluate(filled.native)
	if r.Valid {
		return filled, nil
	}
	if err := tooLargeToExplain(&v); err != nil {
		return value{}, err
	}
	if len(defaults.used) > 0 {
		r = p.evaluateAfresh(&v)
	}
	v, r = p.repair(r, v, maxDepth)
	if v, r = p.fillWhatFits(r, v); r.Valid {
		return v, nil
	}
	return value{}, p.explain(r, &v)
}

func tooLargeToExplain(v *value) error {
	if size(v.native) <= maxOpenedValues {
		return nil
	}
	return invalid(Problem{Message: fmt.Sprintf(
		"does not match the schema, and has more than %d values, too many to repair or to say where: try a smaller part", maxOpenedValues)})
}

// run lends work a program with a budget that suits v.
func (s *Schema) run(v *value, work func(*program) error) error {
	p := s.first
	if p.stateful {
		var err error
		if p, err = s.borrow(); err != nil {
			return invalid(Problem{Message: "could not be checked: " + err.Error()})
		}
		defer func() { s.idle <- p }()
	}
	return p.run(v, work)
}

// borrow waits once there are more copies than the processors can keep busy.
func (s *Schema) borrow() (*program, error) {
	select {
	case p := <-s.idle:
		return p, nil
	default:
	}
	if int(s.copies.Add(1)) > cap(s.idle) {
		s.copies.Add(-1)
		return <-s.idle, nil
	}
	p, err := build(s.raw, s.options, nil)
	if err != nil {
		s.copies.Add(-1)
	}
	return p, err
}

func invalid(problems ...Problem) *Invalid { return &Invalid{Problems: problems} }
