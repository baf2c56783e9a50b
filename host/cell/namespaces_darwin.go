package cell

import (
	"context"
	"errors"
	"os"

	"github.com/maiaos/maia/sdk/sandbox"
)

var errNoNamespaces = errors.New("macOS has no namespaces")

func startInNamespaces(sandbox.Spec, []string, func([]string, ...*os.File) (int, error), bool) (int, error) {
	return 0, errNoNamespaces
}

func checkNesting(context.Context) error { return errNoNamespaces }
