package report

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// uncomparedObjects returns the objects that a read-only preview was not allowed to read. For a no_log task, the name
// is masked.
func uncomparedObjects(calls []*journal.PluginCall) (refs []object.Ref) {
	var seen []object.Ref
	for _, call := range calls {
		for _, ref := range journal.UncomparedObjects(call.Entries) {
			if call.AlwaysCheck || slices.Contains(seen, ref) {
				continue
			}
			if seen = append(seen, ref); call.NoLog {
				ref = object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: redact.MaskText}
			}
			refs = append(refs, ref)
		}
	}
	return refs
}

// withUncompared adds to a headline how many objects the preview was not allowed to read, if there are any.
func (r Run) withUncompared(rest string) string {
	count := fmt.Sprintf("%d Secrets or releases", len(r.Uncompared))
	switch {
	case len(r.Uncompared) == 0:
		return rest
	case len(r.Uncompared) == 1:
		count = "1 " + r.Uncompared[0].Kind
	}
	switch {
	case !r.Ended || r.StageEnd != nil || len(r.Incomplete) > 0:
		return fmt.Sprintf("%s Also, %s could not be compared.", rest, count)
	case !r.HasChanges() && len(r.FileTasks) == 0:
		return fmt.Sprintf("The preview is incomplete: %s could not be compared. The rest changes nothing.", count)
	}
	return fmt.Sprintf("The preview is incomplete: %s could not be compared. The rest: %s", count, rest)
}

// uncomparedWarnings returns the warnings that were given about the objects that a preview was not allowed to read.
func uncomparedWarnings(entries []journal.Entry) (warnings []string) {
	for _, e := range entries {
		if e.Outcome == journal.Uncompared {
			warnings = append(warnings, e.Reason)
		}
	}
	return warnings
}
