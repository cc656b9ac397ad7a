package command

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestCreatesAndRemovesHoldACommandBack(t *testing.T) {
	dir := t.TempDir()
	Must(t, os.WriteFile(filepath.Join(dir, "there"), nil, 0o600))
	for name, c := range map[string]struct {
		creates, removes string
		stdout           any
	}{
		"neither":                  {"", "", nil},
		"creates what is missing":  {"none", "", nil},
		"creates what is there":    {"there", "", "skipped, since there exists"},
		"creates a match":          {"th*", "", "skipped, since th* exists"},
		"removes what is there":    {"", "there", nil},
		"removes what is missing":  {"", "none", "skipped, since none does not exist"},
		"both, and creates first":  {"there", "none", "skipped, since there exists"},
		"both, and neither stops":  {"none", "there", nil},
		"removes an absolute path": {"", dir + "/there", nil},
	} {
		result := task.Result{}
		isNeedless := (&command{creates: c.creates, removes: c.removes}).isSkippedByCondition(&task.Task{}, dir, result)
		Equal(t, name, []any{isNeedless, result["stdout"]}, []any{c.stdout != nil, c.stdout})
	}
}
