package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tool-gateway/gateway/internal/yamljson"
)

// usualCauses explain a syntax error by what its line looks like, which the parser's words seldom do.
var usualCauses = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^(?:[^"'#]|"[^"]*"|'[^']*')*\{\{`), yamljson.QuoteAdvice},
	{regexp.MustCompile(`^ *\t`), "YAML is indented with spaces, not tabs"},
	{regexp.MustCompile(`(?:^ *|[:-])\x{A0}`), "there is a no-break space where a plain one belongs"},
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^\s*/[/*]`), "a comment starts with #"},
	{regexp.MustCompile(`(?:[-:,] +|\[ *)\*`), "a glob that starts with * needs quotes"},
}

// parseTree returns the syntax tree of the file's one document.
func parseTree(data []byte) (*yaml.Node, error) {
	if len(data) > MaxBytes {
		return nil, yamljson.Errorf(0, "the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	line := 0
	for content := range bytes.Lines(text) {
		if line++; !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
			return nil, yamljson.Errorf(line, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	// YAML parsers refuse some JSON, such as the escaped halves of an emoji.
	if repeats := jsontext.AllowDuplicateNames(true); jsontext.Value(text).IsValid(repeats) {
		return (&jsonReader{Decoder: jsontext.NewDecoder(bytes.NewReader(text), repeats), text: text, line: 1}).node()
	}
	return parseYAML(text)
}

func parseYAML(text []byte) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			// A file is also empty for a moment while it is being saved.
			return nil, yamljson.Errorf(0, "the file is empty; to declare nothing, write `tools: []`")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxMistake(text, err)
		case len(document.Content) == 0 || yamljson.IsNull(document.Content[0]):
		case root != nil:
			return nil, yamljson.Errorf(document.Line, "a second YAML document begins here; join the two, or pass two files")
		default:
			root = document.Content[0]
		}
	}
}

func syntaxMistake(text []byte, err error) error {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	message, line := syntax.Message, syntax.Mark.Line
	if began := syntax.ContextMark.Line; began > 0 && began != line {
		message += fmt.Sprintf(", %s that begins on line %d", syntax.ContextMsg, began)
	}
	// The parser often notices only a line or two after the fault.
	lines := bytes.SplitN(text, []byte("\n"), line+1)
	for _, suspect := range []int{line, line - 1, line - 2} {
		for _, cause := range usualCauses {
			if suspect > 0 && suspect <= len(lines) && cause.line.Match(lines[suspect-1]) {
				return yamljson.Errorf(line, "%s; on line %d, %s", message, suspect, cause.advice)
			}
		}
	}
	return yamljson.Errorf(line, "%s", message)
}

// jsonReader gives valid JSON the tree that the same content has as YAML.
type jsonReader struct {
	*jsontext.Decoder
	text    []byte
	line    int
	counted int64
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	r.line += bytes.Count(r.text[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Value: token.String()}
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
		node.Kind = yaml.SequenceNode
	case '"':
		node.Style = yaml.DoubleQuotedStyle
	}
	if node.Kind == yaml.ScalarNode {
		return node, nil
	}
	for r.PeekKind() != '}' && r.PeekKind() != ']' {
		child, err := r.node()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = r.ReadToken()
	return node, err
}
