package runfolder

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestATaskSeesWhatHasHappenedToItsRun(t *testing.T) {
	type seen struct{ refusal, end, abandonment bool }
	for name, c := range map[string]struct {
		happen func(owner *Folder, release func() error) error
		want   seen
	}{
		"a new run has no marks":             {func(*Folder, func() error) error { return nil }, seen{}},
		"a refusal reaches every task":       {func(f *Folder, _ func() error) error { return f.MarkGuardRefusal() }, seen{refusal: true}},
		"the end of Ansible is seen":         {func(f *Folder, _ func() error) error { return f.MarkAnsibleExited() }, seen{end: true}},
		"the end of the command abandons it": {func(_ *Folder, release func() error) error { return release() }, seen{abandonment: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			owner, release, err := Create()
			Must(t, err)
			defer func() { _ = release() }() // One case has released it already.
			Must(t, c.happen(owner, release))
			task := &Folder{Path: owner.Path, Key: owner.Key, IsOwnedByCommand: true}
			Equal(t, "what the task sees", seen{task.HasGuardRefusal(), task.HasAnsibleExited(), task.HasHawserExited()}, c.want)
		})
	}
}
