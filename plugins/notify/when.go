package notify

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/maiaos/maia/sdk/op"
)

const maxWhenNodes = 256

// scope is all that an expression sees. The type is called event, as in a Routine's.
type scope struct {
	Type    string `expr:"event"`
	Subject string `expr:"subject"`
	Detail  string `expr:"detail"`
	Notable bool   `expr:"notable"`
}

// selectEvents never reads a failure as a verdict, so no event is dropped for one.
func selectEvents(when string, events []op.Event) (selected []op.Event, _ error) {
	refuse := func(cause string) error {
		line, _, _ := strings.Cut(cause, "\n") // the rest draws an arrow
		return fmt.Errorf("the when expression is not valid: %.200s; it sees event, subject, detail and notable", line)
	}
	parsed, err := parser.Parse(when)
	if err != nil {
		return nil, refuse(err.Error())
	} else if ast.Find(parsed.Node, canRepeat) != nil {
		return nil, refuse("it may have no function, variable or range")
	}
	program, err := expr.Compile(when, expr.Env(scope{}), expr.AsBool(), expr.MaxNodes(maxWhenNodes))
	if err != nil {
		return nil, refuse(err.Error())
	}
	for _, event := range events {
		_, notable := wordingOf(event)
		verdict, err := expr.Run(program, scope{event.Type, event.Subject, event.Detail, notable})
		if err != nil {
			return nil, refuse(err.Error())
		} else if verdict == true {
			selected = append(selected, event)
		}
	}
	return selected, nil
}

// canRepeat finds what could make an expression's time outgrow its size.
func canRepeat(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.BuiltinNode, *ast.CallNode, *ast.VariableDeclaratorNode:
		return true
	case *ast.BinaryNode:
		return n.Operator == ".."
	}
	return false
}
