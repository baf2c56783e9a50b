// Package rule compiles the expressions of Routines and policies.
//
// An expression runs on the writer, so its time is at most its size times its input's: it has no variables, no loop within
// a loop, and no function that makes more than it is given.
package rule

import (
	"errors"
	"reflect"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/maiaos/maia/sdk/op"
)

const (
	maxBytes, maxNodes = 1 << 10, 128
	// maxPatternSteps bounds all its compiled patterns, since each step may be tried at each byte.
	maxPatternSteps = 256
	memoryBudget    = 100_000
)

var functions = []string{"len", "any", "all", "none", "one", "count", "lower", "upper", "trim", "hasPrefix", "hasSuffix", "int", "float", "keys", "get"}

// Rule is an expression over the fields of Scope, which have `expr` tags.
type Rule[Scope any] struct{ program *vm.Program }

// Compile checks an expression's types and its cost.
func Compile[Scope any](text string) (Rule[Scope], error) {
	var names, large []string
	for field := range reflect.TypeFor[Scope]().Fields() {
		names = append(names, field.Tag.Get("expr"))
		if field.Type.Kind() != reflect.String {
			large = append(large, field.Tag.Get("expr"))
		}
	}
	refuse := func(cause string) (Rule[Scope], error) {
		return Rule[Scope]{}, op.Errorf(op.Invalid, "the when expression is not valid: %.300s", cause).
			Next("it sees %s, and has these functions: %s", strings.Join(names, ", "), strings.Join(functions, ", "))
	}
	if len(text) > maxBytes {
		return refuse("it is over 1 KiB")
	}
	parsed, err := parser.Parse(text)
	if err != nil {
		return refuse(err.Error())
	} else if costly := ast.Find(parsed.Node, func(node ast.Node) bool { return isCostly(node, large) }); costly != nil {
		return refuse(costly.String() + " is not allowed, since its cost has no bound")
	}
	if patternSteps(parsed.Node) > maxPatternSteps {
		return refuse("its patterns are too large")
	}
	program, err := expr.Compile(text, expr.Env(*new(Scope)), expr.AsBool(), expr.MaxNodes(maxNodes))
	if err != nil {
		return refuse(err.Error())
	}
	return Rule[Scope]{program}, nil
}

func patternSteps(root ast.Node) (steps int) {
	ast.Find(root, func(node ast.Node) bool {
		if match, binary := node.(*ast.BinaryNode); binary && match.Operator == "matches" {
			if pattern, err := syntax.Parse(match.Right.(*ast.StringNode).Value, syntax.Perl); err == nil { // the compiler refuses the others
				compiled, _ := syntax.Compile(pattern.Simplify())
				steps += len(compiled.Inst)
			}
		}
		return false
	})
	return steps
}

// isCostly is told the names of the inputs that a loop must not look at again.
func isCostly(node ast.Node, large []string) bool {
	switch n := node.(type) {
	case *ast.VariableDeclaratorNode:
		return true
	case *ast.BinaryNode:
		_, constant := n.Right.(*ast.StringNode)
		return n.Operator == ".." || n.Operator == "matches" && !constant
	case *ast.BuiltinNode:
		return !slices.Contains(functions, n.Name)
	case *ast.PredicateNode:
		return ast.Find(n.Node, func(inner ast.Node) bool {
			name, named := inner.(*ast.IdentifierNode)
			_, nested := inner.(*ast.PredicateNode)
			return nested || named && (slices.Contains(large, name.Value) || name.Value == "$env")
		}) != nil
	}
	return false
}

// Test returns what tries any number of rules on one scope.
func Test[Scope any](scope Scope) func(Rule[Scope]) (bool, error) {
	machine := vm.VM{MemoryBudget: memoryBudget}
	var env any = scope
	return func(r Rule[Scope]) (bool, error) {
		if r.program == nil {
			return false, errors.New("it no longer compiles")
		}
		result, err := machine.Run(r.program, env)
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return false, errors.New(cause)
		}
		holds, isBool := result.(bool)
		if !isBool {
			err = errors.New("it is neither true nor false")
		}
		return holds, err
	}
}
