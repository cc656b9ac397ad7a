package report

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// ActionCounts has the number of changes for each action.
type ActionCounts struct {
	Create   int `json:"create"`
	Update   int `json:"update"`
	Recreate int `json:"recreate"`
	Delete   int `json:"delete"`
}

// CountActions counts the changes for each action.
func CountActions(entries []change.Entry) ActionCounts {
	var s ActionCounts
	counts := map[mutation.Action]*int{
		mutation.Create:   &s.Create,
		mutation.Update:   &s.Update,
		mutation.Recreate: &s.Recreate,
		mutation.Delete:   &s.Delete,
	}
	for _, entry := range entries {
		if count := counts[entry.Action]; count != nil {
			*count++
		}
	}
	return s
}

// PlannedLine returns a line such as "2 to create, 1 to delete."
func (s ActionCounts) PlannedLine() string {
	return s.line(func(action mutation.Action) string { return "to " + string(action) })
}

// DoneLine returns a line such as "2 created, 1 deleted."
func (s ActionCounts) DoneLine() string { return s.line(mutation.Action.PastTense) }

func (s ActionCounts) line(word func(mutation.Action) string) string {
	var parts []string
	for i, count := range []int{s.Create, s.Update, s.Recreate, s.Delete} {
		if count > 0 {
			action := []mutation.Action{mutation.Create, mutation.Update, mutation.Recreate, mutation.Delete}[i]
			parts = append(parts, fmt.Sprintf("%d %s", count, word(action)))
		}
	}
	if len(parts) == 0 {
		return "No changes."
	}
	return strings.Join(parts, ", ") + "."
}
