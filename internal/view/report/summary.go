package report

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Summary has the number of changes for each action.
type Summary struct {
	Create   int `json:"create"`
	Update   int `json:"update"`
	Recreate int `json:"recreate"`
	Delete   int `json:"delete"`
}

// Summarise counts the changes for each action.
func Summarise(entries []change.Entry) Summary {
	var s Summary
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

// AsPlanned returns a line such as "2 to create, 1 to delete."
func (s Summary) AsPlanned() string {
	return s.line(func(action mutation.Action) string { return "to " + string(action) })
}

// AsDone returns a line such as "2 created, 1 deleted."
func (s Summary) AsDone() string { return s.line(mutation.Action.PastTense) }

func (s Summary) line(word func(mutation.Action) string) string {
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
