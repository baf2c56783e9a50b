package routine

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"github.com/go-json-experiment/json"

	"github.com/maiaos/maia/sdk/op"
)

// An expression runs on the writer, so its time is at most its size times the event's: it has no variables, no loop within
// a loop, and no function that makes more than it is given.
const (
	maxWhenBytes, maxWhenNodes = 1 << 10, 128
	// maxPatternSteps bounds all its compiled patterns, since each step may be tried at each byte.
	maxPatternSteps = 256
	whenMemory      = 100_000
)

var whenFunctions = []string{"len", "any", "all", "none", "one", "count", "lower", "upper", "trim", "hasPrefix", "hasSuffix", "int", "float", "keys", "get"}

// scope is all that an expression sees.
type scope struct {
	Data   map[string]any `expr:"data"`
	Type   string         `expr:"event"`
	ID     string         `expr:"id"`
	Source string         `expr:"source"`
}

func compile(text string) (*vm.Program, error) {
	refuse := func(cause string) error {
		return op.Errorf(op.Invalid, "the when expression is not valid: %.300s", cause).
			Next("it sees data, event, id and source, and has these functions: %s", strings.Join(whenFunctions, ", "))
	}
	if len(text) > maxWhenBytes {
		return nil, refuse("it is over 1 KiB")
	}
	parsed, err := parser.Parse(text)
	if err != nil {
		return nil, refuse(err.Error())
	} else if costly := ast.Find(parsed.Node, isCostly); costly != nil {
		return nil, refuse(costly.String() + " is not allowed, since its cost has no bound")
	}
	if patternSteps(parsed.Node) > maxPatternSteps {
		return nil, refuse("its patterns are too large")
	}
	program, err := expr.Compile(text, expr.Env(scope{}), expr.AsBool(), expr.MaxNodes(maxWhenNodes))
	if err != nil {
		return nil, refuse(err.Error())
	}
	return program, nil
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

func isCostly(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.VariableDeclaratorNode:
		return true
	case *ast.BinaryNode:
		_, constant := n.Right.(*ast.StringNode)
		return n.Operator == ".." || n.Operator == "matches" && !constant
	case *ast.BuiltinNode:
		return !slices.Contains(whenFunctions, n.Name)
	case *ast.PredicateNode:
		return ast.Find(n.Node, func(inner ast.Node) bool {
			name, named := inner.(*ast.IdentifierNode)
			_, nested := inner.(*ast.PredicateNode)
			return nested || named && (name.Value == "data" || name.Value == "$env")
		}) != nil
	}
	return false
}

// newTest decodes an event once, for all the expressions that look at it.
func newTest(event op.SourceEvent) func(*vm.Program) (bool, error) {
	seen, machine := scope{Type: event.Type, ID: event.ID, Source: event.Source}, vm.VM{MemoryBudget: whenMemory}
	_ = json.Unmarshal(event.Data, &seen.Data) // data that is no object has no fields
	var env any = seen
	return func(program *vm.Program) (bool, error) {
		if program == nil {
			return false, errors.New("it no longer compiles")
		}
		result, err := machine.Run(program, env)
		matches, isBool := result.(bool)
		if err == nil && !isBool {
			err = errors.New("it is neither true nor false")
		}
		return matches, err
	}
}
