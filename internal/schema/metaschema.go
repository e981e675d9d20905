package schema

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/kaptinlin/jsonschema"
)

// bundled holds the documents under json-schema.org, by path.
//
//go:embed metaschemas/draft*
var bundled embed.FS

// metaschemas compiles each dialect's metaschema when it is first needed.
var metaschemas = map[jsonschema.Dialect]func() (*Schema, error){
	jsonschema.Draft202012: lazyMetaschema(jsonschema.Draft202012),
	jsonschema.Draft201909: lazyMetaschema(jsonschema.Draft201909),
	jsonschema.Draft7:      lazyMetaschema(jsonschema.Draft7),
	jsonschema.Draft6:      lazyMetaschema(jsonschema.Draft6),
	jsonschema.Draft4:      lazyMetaschema(jsonschema.Draft4),
}

func lazyMetaschema(dialect jsonschema.Dialect) func() (*Schema, error) {
	return sync.OnceValues(func() (*Schema, error) {
		opts := options{annotateFormats: true, metaschema: true}
		text, err := opts.document(string(dialect))
		if err != nil {
			return nil, err
		}
		return compile(text, Limits{}, opts, nil)
	})
}

// vetter checks the text of a schema before it is compiled.
type vetter func(source *value, dialect jsonschema.Dialect) error

func matchesMetaschema(source *value, dialect jsonschema.Dialect) error {
	metaschema, err := metaschemas[dialect]()
	if err != nil {
		return fmt.Errorf("loading the metaschema: %w", err)
	}
	return metaschema.validate(source)
}

func newCompiler(opts options) *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler().SetAssertFormat(true)
	load := func(uri string) (io.ReadCloser, error) {
		text, err := opts.document(uri)
		return io.NopCloser(bytes.NewReader(text)), err
	}
	clear(compiler.Loaders)
	return compiler.RegisterLoader("http", load).RegisterLoader("https", load)
}

// document is the text at a URL that is known without fetching it.
func (o options) document(uri string) ([]byte, error) {
	uri, _, _ = strings.Cut(uri, "#")
	if path, ok := strings.CutPrefix(withoutScheme(uri), "json-schema.org/"); ok {
		return bundled.ReadFile("metaschemas/" + path + ".json")
	}
	for prefix, files := range o.remotes {
		if path, ok := strings.CutPrefix(uri, prefix); ok {
			return fs.ReadFile(files, path)
		}
	}
	return nil, fs.ErrNotExist
}

func withoutScheme(uri string) string {
	_, rest, _ := strings.Cut(strings.TrimSuffix(uri, "#"), "://")
	return rest
}

func isLegacy(dialect jsonschema.Dialect) bool {
	return dialect != jsonschema.Draft202012 && dialect != jsonschema.Draft201909
}

// dialectOf reads $schema.
func (b *builder) dialectOf(source *value, inherited jsonschema.Dialect, path string) (jsonschema.Dialect, error) {
	declared := b.member(source, "$schema")
	if declared == nil {
		return inherited, nil
	}
	uri, _ := declared.native.(string)
	for _, dialect := range []jsonschema.Dialect{jsonschema.Draft202012, jsonschema.Draft201909, jsonschema.Draft7, jsonschema.Draft6, jsonschema.Draft4} {
		if withoutScheme(uri) == withoutScheme(string(dialect)) {
			return dialect, nil
		}
	}
	switch withoutScheme(uri) {
	case "json-schema.org/schema", "spec.openapis.org/oas/3.1/dialect/base": // "the latest", and 2020-12 with annotations
		return jsonschema.Draft202012, nil
	}
	if custom, err := b.compiler.Schema(uri); err == nil && custom != nil && custom.Vocabulary != nil && b.options.remotes != nil {
		b.customDialect = true
		// The library looks for the validation vocabulary only under its older name.
		if custom.Vocabulary["https://json-schema.org/draft/2020-12/vocab/validation"] {
			custom.Vocabulary["https://json-schema.org/draft/2019-09/vocab/validation"] = true
		}
		return custom.Dialect(), nil
	}
	return "", errors.New(Problem{path + "/$schema", "names an unknown dialect: use draft 2020-12, 2019-09, 7, 6 or 4, or leave it out"}.String())
}

// checkAgainstMetaschema refuses what the library would compile and then misread.
func (b *builder) checkAgainstMetaschema(at origin, dialect jsonschema.Dialect) error {
	if b.vet == nil {
		return nil
	}
	err := b.vet(at.source, dialect)
	faults, ok := errors.AsType[*Invalid](err)
	if !ok {
		return err
	}
	lines := make([]string, len(faults.Problems))
	for i, problem := range faults.Problems {
		lines[i] = Problem{at.path + problem.Path, problem.Message}.String()
	}
	return errors.New(strings.Join(lines, "; "))
}

// checkIfUnseen checks a subschema that its parent's metaschema did not cover:
// one of another dialect, or under a newer keyword, which the library applies all the same.
func (b *builder) checkIfUnseen(at origin, parent jsonschema.Dialect, sub subschema) error {
	dialect, err := b.dialectOf(at.source, parent, at.path)
	if err != nil {
		return err
	}
	unseen := dialect != parent
	switch sub.keyword {
	case "$defs", "dependentSchemas", "unevaluatedProperties", "unevaluatedItems":
		unseen = unseen || isLegacy(parent)
	case "prefixItems":
		unseen = unseen || parent != jsonschema.Draft202012
	case "if", "then", "else", "contains", "propertyNames":
		unseen = unseen || parent == jsonschema.Draft4 || parent == jsonschema.Draft6
	}
	if !unseen || at.source.kind() == "boolean" {
		return nil
	}
	return b.checkAgainstMetaschema(at, dialect)
}
