package plan

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

func TestANewPreviewMustEndWhereThePlanDoes(t *testing.T) {
	ending := func(host, place string, occurrence int) *journal.Journal {
		return &journal.Journal{StageEnd: &journal.Step{Task: journal.Task{ID: "1", Host: host, Location: place}, Occurrence: occurrence}}
	}
	for name, c := range map[string]struct {
		planned, now *journal.Journal
		matches      bool
	}{
		"the same task":             {ending("a", "site.yml:3", 0), ending("a", "site.yml:3", 0), true},
		"another host stops first":  {ending("a", "site.yml:3", 0), ending("b", "site.yml:3", 0), true},
		"another task of that name": {ending("a", "site.yml:3", 0), ending("a", "site.yml:9", 0), false},
		"another turn of a loop":    {ending("a", "site.yml:3", 0), ending("a", "site.yml:3", 1), false},
		"it now reaches the end":    {ending("a", "site.yml:3", 0), &journal.Journal{}, false},
		"it now ends early":         {&journal.Journal{}, ending("a", "site.yml:3", 0), false},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, New(c.planned).CheckPreview(c.now) == nil, c.matches)
		})
	}
}

func TestALaterTasksPlanIsAddedToTheRuns(t *testing.T) {
	state := loaded(t, planOf(write(t, "a", "", "k: x")))
	Equal(t, "the first plan's write", try(NewGuard(state, here, GuardedTask{Task: someTask}), write(t, "a", "", "k: x")), admitted)
	Must(t, planOf(write(t, "a", "k: x", "k: z")).StoreIn(state))
	g := NewGuard(state, here, GuardedTask{Task: someTask})
	Equal(t, "the later one", try(g, write(t, "a", "k: x", "k: z")), admitted)
	Equal(t, "the first again", try(g, write(t, "a", "", "k: x")), AlreadyMade)
}

func TestWhichDeletionsNoPreviewHasShown(t *testing.T) {
	approved := loaded(t, planOf(write(t, "shown", "k: x", "")))
	later := planOf(write(t, "shown", "k: x", ""), write(t, "new", "", "k: x"), write(t, "edited", "k: x", "k: z"),
		write(t, "gone", "k: x", ""))
	later.Writes[2].Dependants = []string{"PersistentVolumeClaim ns/data"}
	Equal(t, "the deletions", later.DeletionsBeyond(approved), []string{"PersistentVolumeClaim ns/data", "ConfigMap ns/gone"})
}

func TestWhichLaterWritesAreApprovedAlready(t *testing.T) {
	state := loaded(t, planOf(write(t, "a", "", "k: x")))
	Equal(t, "the planned write", AllWritesAreApproved(previewOf(write(t, "a", "", "k: x")), state), true)
	Equal(t, "another value", AllWritesAreApproved(previewOf(write(t, "a", "", "k: z")), state), false)
	Equal(t, "a deletion of what it creates",
		AllWritesAreApproved(previewOf(write(t, "a", "", "k: x"), write(t, "a", "k: x", "")), state), false)
	Equal(t, "the run", try(NewGuard(state, here, GuardedTask{Task: someTask}), write(t, "a", "", "k: x")), admitted)
	Equal(t, "once it is made", AllWritesAreApproved(previewOf(write(t, "a", "", "k: x")), state), false)
}
