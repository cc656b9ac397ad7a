package revert

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhenFieldManagersAreRestored(t *testing.T) {
	const (
		applier = "{manager: ci, operation: Apply, fieldsV1: {'f:data': {}}}"
		updater = "{manager: ci, operation: Update, fieldsV1: {'f:data': {}}}"
		undo    = "{manager: hawser, operation: Update, fieldsV1: {'f:data': {}}}"
		status  = "{manager: operator, operation: Update, subresource: status, fieldsV1: {'f:status': {}}}"
	)
	for name, c := range map[string]struct{ target, uid, written, want string }{
		"an applier gets its fields back":          {applier, "u", undo, "[" + applier + "]"},
		"the manager of the status stays":          {applier, "u", undo + ", " + status, "[" + applier + ", " + status + "]"},
		"an applier that the run added goes":       {"", "u", applier, "[{}]"},
		"the managers are as they were":            {applier, "u", applier, "null"},
		"nobody applies":                           {updater, "u", undo, "null"},
		"a new object had one writer":              {updater, "new", undo, "null"},
		"a new object had the fields of two tools": {updater + ", " + undo, "new", undo, "[" + updater + ", " + undo + "]"},
	} {
		t.Run(name, func(t *testing.T) {
			got := ManagersToRestore(stored(t, "metadata: {managedFields: ["+c.target+"]}"),
				stored(t, "metadata: {uid: "+c.uid+", managedFields: ["+c.written+"]}"))
			Equal(t, "the managers", JSON(got), JSON(YAML(t, "l: %s", c.want)["l"]))
		})
	}
}
