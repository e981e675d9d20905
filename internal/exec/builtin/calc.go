package builtin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/tool-gateway/gateway/tool"
)

var (
	numberLiteral = regexp.MustCompile(`(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`)

	errSyntax = errors.New("the expression is not well formed; write numbers joined by + - * / % ^, with balanced parentheses")
)

// Calc evaluates arithmetic on exact fractions.
func Calc() tool.Tool {
	type input struct {
		Expression string `json:"expression" jsonschema:"maxLength=4096" jsonschema_description:"For example (2 + 3.5) * 4^2."`
	}
	return tool.Func("calc",
		"Evaluate arithmetic: + - * /, % (remainder, with the divisor's sign), ^ or ** (power) and parentheses. "+
			"Integers and decimals are exact; endless fractions and roots are rounded.",
		func(_ context.Context, in input) (string, error) { return calculate(in.Expression) }, tool.ReadOnly())
}

func calculate(expression string) (string, error) {
	for _, r := range numberLiteral.ReplaceAllString(expression, "") {
		if !unicode.IsSpace(r) && !strings.ContainsRune("+-*/%^()", r) {
			return "", fmt.Errorf("%q is not allowed; use only numbers, + - * / %% ^ and parentheses (a square root is x^0.5)", r)
		}
	}
	// The parser would take these for comments, and 7//2 for 7.
	if strings.Contains(expression, "//") || strings.Contains(expression, "/*") {
		return "", errSyntax
	}
	// It would also round numbers, so it is shown a name for each.
	literals := map[string]string{}
	tree, err := parser.Parse(numberLiteral.ReplaceAllStringFunc(expression, func(literal string) string {
		name := "n" + strconv.Itoa(len(literals))
		literals[name] = literal
		return " " + name + " "
	}))
	if err != nil {
		return "", errSyntax
	}
	value, err := (&calculation{literals: literals}).evaluate(tree.Node)
	if err != nil {
		return "", err
	}
	return value.String(), nil
}

type calculation struct {
	literals map[string]string
	work     int64
}

func (c *calculation) evaluate(node ast.Node) (number, error) {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return parseNumber(c.literals[node.Value])
	case *ast.UnaryNode:
		value, err := c.evaluate(node.Node)
		if err == nil && node.Operator == "-" {
			value.Neg(value.Rat)
		}
		return value, err
	case *ast.BinaryNode:
		left, err := c.evaluate(node.Left)
		if err != nil {
			return number{}, err
		}
		right, err := c.evaluate(node.Right)
		if err != nil {
			return number{}, err
		}
		if c.work += left.cost(node.Operator, right); c.work > maxWork {
			return number{}, errors.New("the expression passes the limit on steps with very long fractions; split it up")
		}
		return left.apply(node.Operator, right)
	}
	return number{}, errSyntax
}
