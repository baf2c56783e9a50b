package ledger

import (
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Order returns the places of a plan's Tasks, each after those that it needs. It refuses a name that is used twice,
// one that names no Task, and a cycle.
func Order(tasks []op.PlannedTask) (order []int, err error) {
	places := map[string]int{}
	for place, task := range tasks {
		if _, twice := places[strings.ToLower(task.Name)]; twice {
			return nil, op.Errorf(op.Invalid, "two Tasks are called %q", task.Name).Next("give each a name of its own")
		}
		places[strings.ToLower(task.Name)] = place
	}
	const unseen, onPath, placed = 0, 1, 2
	marks := make([]int, len(tasks))
	var path []string
	var visit func(place int) error
	visit = func(place int) error {
		task := tasks[place]
		switch marks[place] {
		case placed:
			return nil
		case onPath:
			cycle := slices.Concat(path[slices.Index(path, task.Name):], []string{task.Name})
			return op.Errorf(op.Invalid, "the plan has a cycle: %.2000s", strings.Join(cycle, " comes after ")).Next("remove one of those dependencies")
		}
		marks[place], path = onPath, append(path, task.Name)
		for _, name := range task.After {
			needed, known := places[strings.ToLower(strings.TrimSpace(name))]
			if !known {
				return op.Errorf(op.Invalid, "the Task %q comes after %.80q, which is not in the plan", task.Name, name).Next("correct the name, or add that Task")
			}
			if err := visit(needed); err != nil {
				return err
			}
		}
		marks[place], path, order = placed, path[:len(path)-1], append(order, place)
		return nil
	}
	for place := range tasks {
		if err := visit(place); err != nil {
			return nil, err
		}
	}
	return order, nil
}
