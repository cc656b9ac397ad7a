package journal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// NetChanges combines the writes of one task into one net change per object, in the order of the task's input.
func NetChanges(entries []Entry) []mutation.Change {
	type subject struct {
		position int
		id       string
	}
	var groups [][]Entry
	index := map[subject]int{}
	for _, e := range entries {
		key := subject{e.Position, e.Ref.ID()}
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], e)
	}
	slices.SortStableFunc(groups, func(a, b []Entry) int { return cmp.Compare(a[0].Position, b[0].Position) })
	changes := []mutation.Change{}
	for _, group := range groups {
		if change := NetChange(group...); change != nil {
			changes = append(changes, *change)
		}
	}
	return changes
}

// NetChange combines several writes to one object into their net change, or returns nil if they changed nothing. All
// reporting uses this function, so that task results, reports and exit codes agree.
func NetChange(entries ...Entry) *mutation.Change {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		// The server does not store a TokenRequest.
		return !e.MayHaveHappened() || e.IsBookkeeping || e.Ref.GroupKind() == object.TokenRequest
	})
	if len(entries) == 0 {
		return nil
	}
	first, last := entries[0], entries[len(entries)-1]
	c := &mutation.Change{Ref: first.Ref, Before: first.Before, After: last.ObjectAfter(), Cascade: combinedCascade(entries)}
	if first.HookEvents != "" {
		describeHook(c, entries)
	} else {
		describeObject(c, entries)
	}
	if c.Action == mutation.None {
		return nil
	}
	for _, e := range entries {
		c.PredictionReason = cmp.Or(c.PredictionReason, e.PredictionReason)
		c.Notes = append(c.Notes, e.Notes...)
	}
	if first.MayRecreate && c.Action == mutation.Update && c.PredictionReason != "" {
		c.Notes = append(c.Notes, "if the server finds an immutable field changed, a run without a plan recreates it")
	}
	if last.Outcome == InDoubt {
		c.Notes = append(c.Notes, mutation.UnknownOutcomeNote)
	}
	return c
}

func isDeletion(e Entry) bool { return e.IsDeletion }

// combinedCascade merges the lists of dependent objects that several writes delete.
func combinedCascade(entries []Entry) *mutation.CascadedDeletions {
	var all mutation.CascadedDeletions
	for _, e := range entries {
		if e.Cascade == nil {
			continue
		}
		all.Deleted = append(all.Deleted, e.Cascade.Deleted...)
		for _, unlisted := range e.Cascade.UnlistedKinds {
			if !slices.Contains(all.UnlistedKinds, unlisted) {
				all.UnlistedKinds = append(all.UnlistedKinds, unlisted)
			}
		}
	}
	if len(all.Deleted)+len(all.UnlistedKinds) == 0 {
		return nil
	}
	return &all
}

func describeObject(c *mutation.Change, entries []Entry) {
	switch {
	case c.Before == nil && c.After == nil:
	case c.Before == nil:
		c.Action = mutation.Create
	case c.After == nil:
		c.Action, c.OrphansDependants = mutation.Delete, entries[len(entries)-1].OrphansDependants
	case slices.ContainsFunc(entries, isDeletion):
		c.Action = mutation.Recreate
		c.OrphansDependants = !slices.ContainsFunc(entries, func(e Entry) bool { return e.IsDeletion && !e.OrphansDependants })
		if entries[len(entries)-1].Action == mutation.Recreate {
			c.Notes = []string{"deleted and created again, because an immutable field changes"}
		}
	default:
		c.Before = withOthersEdits(c.Before, c.After, entries)
		differs := object.DiffersIgnoringStatus(c.Before, c.After, entries[0].IgnoredPaths...)
		c.IsStatusWrite = entries[0].Subresource == "status"
		if c.Notes = notesBeyondDiff(c, entries, differs); differs || len(c.Notes) > 0 || len(c.Cascade.NonEphemeral()) > 0 {
			c.Action = mutation.Update
		}
	}
}

// notesBeyondDiff returns a note for each effect of an update that the diff does not show: on the last-applied
// annotation, the field managers or the status.
func notesBeyondDiff(c *mutation.Change, entries []Entry, differs bool) (notes []string) {
	record := func(o object.Object) string {
		return o.Annotation(object.LastAppliedAnnotation) + o.Annotation(object.CompactLastAppliedAnnotation)
	}
	switch before, after := record(c.Before), record(c.After); {
	case before == after:
	case before == "":
		notes = append(notes, "an apply record is started")
	case after == "":
		notes = append(notes, "the apply record is removed")
	case !differs:
		notes = append(notes, "the apply record changes")
	}
	// When Helm switches a release to server-side apply, that is a change of the release and not of each object in it.
	becomesManager := func(e Entry) bool {
		return e.ApplyManager != "" && !e.IsHelmWrite && !ownership.IsAppliedBy(c.Before, e.ApplyManager) &&
			ownership.IsAppliedBy(e.After, e.ApplyManager)
	}
	if i := slices.IndexFunc(entries, becomesManager); i >= 0 {
		notes = append(notes, fmt.Sprintf("%s becomes a field manager", entries[i].ApplyManager))
	}
	setsStatus := func(e Entry) bool { return e.SetsStatus && !e.IsHelmWrite }
	if slices.ContainsFunc(entries, setsStatus) && !object.Equal(c.Before["status"], c.After["status"]) {
		notes = append(notes, "its status changes")
	}
	return notes
}

// describeHook fills in the change for one run of a Helm hook. Its entries are the deletion of the previous hook
// object, the creation of the new one, and possibly the deletion of that too.
func describeHook(c *mutation.Change, entries []Entry) {
	first := entries[0]
	i := slices.IndexFunc(entries, func(e Entry) bool { return !e.IsDeletion })
	if i < 0 {
		// A hook that is only deleted is shown by name alone, because its content may include secrets from any earlier
		// revision.
		c.Action = mutation.Delete
		c.Before = object.Object{"apiVersion": c.APIVersion, "kind": c.Kind, "metadata": map[string]any{"name": c.Name}}
		if c.Namespace != "" {
			c.Before.Set(c.Namespace, "metadata", "namespace")
		}
		return
	}
	c.HookEvents = first.HookEvents
	c.PreviousHook = entries[i].PreviousHook
	c.After = entries[i].Request.Object.Copy()
	c.Notes = []string{"runs as a " + c.HookEvents + " hook"}
	if c.After.HasHookSucceededPolicy() && entries[i].Before == nil {
		c.Notes[0] += ", and is deleted when it has succeeded"
	}
	if first.IsDeletion {
		c.Notes = append(c.Notes, "the existing one is deleted first")
	}
	switch {
	case c.Before == nil:
		c.Action = mutation.Create
		if c.After.String("metadata", "generateName") != "" {
			c.After.Delete("metadata", "name") // A generated name differs on every run.
			c.Name = ""
		}
		return
	case slices.ContainsFunc(entries, isDeletion) && (first.HookReplacesValuableObject() || losesKeys(c.Before, c.After)):
		c.Action = mutation.Recreate
	default:
		c.Action = mutation.Update
	}
	if c.PreviousHook != nil {
		c.Before = c.PreviousHook
	}
}

// losesKeys reports whether a ConfigMap or a Secret has a data key that its replacement lacks.
func losesKeys(before, after object.Object) bool {
	after = after.Normalised()
	for _, field := range []string{"data", "binaryData"} {
		for key := range before.Map(field) {
			if after.Get(field, key) == nil {
				return true
			}
		}
	}
	return false
}
