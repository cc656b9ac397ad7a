package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// New builds a plan from the journal of a preview.
func New(j *journal.Journal) *Plan {
	p := &Plan{Writes: []PlannedWrite{}, End: endOf(j)}
	p.Hosts, p.Tasks = tasksOf(j)
	p.Commands = commandsOf(j)
	aliased := map[journal.ClusterIdentity]bool{}
	for _, call := range j.Calls {
		for _, e := range plannableEntries(call) {
			w := fingerprinterFor(e.Cluster).plannedWrite(e)
			w.Task = call.Task
			w.Item = call.Item
			w.MayBeUnnecessary = w.MayBeUnnecessary || call.OnlyInSecondPreview
			p.Writes = append(p.Writes, w)
			if e.Cluster.UID != "" && !aliased[e.Cluster] {
				aliased[e.Cluster] = true
				p.ClusterAliases = append(p.ClusterAliases, aliasOf(e.Cluster))
			}
		}
	}
	return p
}

// plannableEntries returns the writes of a call that belong in a plan, in the order of the task's input. An update that
// changes nothing is left out, unless that result was only predicted locally and the server may disagree.
func plannableEntries(call *journal.PluginCall) []journal.Entry {
	if call.AlwaysCheck {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(call.Entries), func(e journal.Entry) bool {
		return !e.MayHaveHappened() || e.IsReleaseSummary || needsNoApproval(e) || !e.ChangesObject() && e.PredictionReason == ""
	})
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.Position, b.Position) })
	return entries
}

// needsNoApproval reports whether a write is bookkeeping that needs no approval: any write to an ApplySet's ConfigMap, or
// an update of the status in a Helm release record.
func needsNoApproval(e journal.Entry) bool {
	return e.IsBookkeeping && (e.Action == mutation.Update || !strings.HasPrefix(e.Ref.Name, "sh.helm.release."))
}

// isDisposableHook reports whether a write deletes a Helm hook that contains no data, such as a finished Job.
func isDisposableHook(e journal.Entry) bool {
	return e.HookEvents != "" && e.IsDeletion && !e.HookReplacesValuableObject() &&
		len(e.Before.Map("data"))+len(e.Before.Map("binaryData")) == 0
}

// targetAndAction returns a PlannedWrite with only the object and the action of an entry, and no field values.
func targetAndAction(e journal.Entry) PlannedWrite {
	w := PlannedWrite{Ref: e.Ref, Action: e.Action, IsDeletion: e.IsDeletion, IsHelmRevision: e.IsBookkeeping}
	if name := replaceablePodName(e); name != "" {
		w.Ref.Name = name
		w.IsReplaceablePod = true
	}
	if createsDefaultServiceAccount(e) {
		w.Action = mutation.Update
	}
	return w
}

func (c fingerprinter) plannedWrite(e journal.Entry) PlannedWrite {
	w := targetAndAction(e)
	w.Cluster = c.id
	w.Ref = e.Unknown.WithNamePatterns(w.Ref)
	if e.IsBookkeeping {
		return w
	}
	isFresh := e.BeforeIsSimulated && e.Stored == nil
	w.Optional = !e.ChangesObject() || isDisposableHook(e) || e.HookEvents != "" && e.IsDeletion && isFresh
	for _, dependant := range e.Cascade.NonEphemeral() {
		w.Dependants = append(w.Dependants, dependant.String())
	}
	for _, unlisted := range cmp.Or(e.Cascade, &mutation.CascadedDeletions{}).UnlistedKinds {
		if !unlisted.OnlyOutsideNamespace {
			w.UnlistedKinds = append(w.UnlistedKinds, unlisted.Kind)
		}
	}
	unpredictable := cmp.Or(e.Unknown, &unknown.UnpredictableFields{})
	w.MayBeUnnecessary = e.Action == mutation.Update && e.Unknown != nil &&
		!object.DiffersIgnoringStatus(e.Before, e.ObjectAfter(), unpredictable.Paths()...)
	if base := e.Request.Object.String("metadata", "generateName"); base != "" && e.Before == nil && !e.IsHelmWrite &&
		unpredictable.Name != "" {
		w.Generated = &GeneratedName{base, e.Ref.Name}
	}
	if w.IsReplaceablePod || w.Optional && w.IsDeletion {
		return w
	}
	s := flattener{fingerprinter: c}
	w.HashedEdit = s.edit(e, unpredictable.Fields)
	w.PartlyUnknown = c.hashFixedText(e.Ref, s.flatten(e.Request.Object), unpredictable.Templates)
	w.ByKey = c.keyedEdit(e, w.HashedEdit)
	return w
}

func (s flattener) edit(e journal.Entry, unknownFields []string) HashedEdit {
	i := s.intentOf(e)
	edit := HashedEdit{After: s.hashLeaves(i.changed), DroppedFields: i.drops, Unknown: unknownFields}
	if e.Before != nil && e.Before.UID() != "" && (!e.BeforeIsSimulated || e.Stored != nil) {
		edit.Before = s.hashLiveObject(e.Before)
	}
	if e.BeforeIsSimulated && e.Before != nil {
		// After simulated writes, the preview does not know exactly which manager owns each field, so any field may be
		// dropped.
		edit.DroppedFields = []string{""}
		for name := range s.intentBetween(e.Stored, e.Before, false).changed {
			if edit.Before != nil {
				edit.Before[name] = anyValue
			}
		}
	}
	for _, fields := range []FieldHashes{edit.After, edit.Before} {
		maps.DeleteFunc(fields, func(field, _ string) bool { return field != uidField && unknown.IsFieldWithin(field, edit.Unknown) })
	}
	return edit
}

// keyedEdit returns a write's HashedEdit with list items identified by merge key. It returns nil if the write changes
// no item of a keyed list, or if it reorders items.
func (c fingerprinter) keyedEdit(e journal.Entry, byIndex HashedEdit) *HashedEditByMergeKey {
	inList := func(name string) bool { return strings.Contains(name, "[") }
	if e.Before == nil || e.IsDeletion || !slices.ContainsFunc(slices.Collect(maps.Keys(byIndex.After)), inList) {
		return nil
	}
	s := flattener{c, true}
	_, items := s.flattenWithItems(e.Before)
	if len(items) == 0 || s.reordersItems(e) {
		return nil
	}
	var unknownFields []string
	for name, l := range s.flatten(e.Request.Object) {
		if unknown.IsFieldWithin(l.path.String(), byIndex.Unknown) {
			unknownFields = append(unknownFields, name)
		}
	}
	slices.Sort(unknownFields)
	keyed := &HashedEditByMergeKey{s.edit(e, unknownFields), c.fingerprint(strings.Join(items, " "))}
	maps.DeleteFunc(keyed.Before, func(name, _ string) bool {
		return name != uidField && keyed.After[name] == "" && !slices.Contains(keyed.DroppedFields, name)
	})
	return keyed
}

// hashFixedText hashes the fixed text in each string field that is only partly unpredictable, so that the guard can check
// that text.
func (c fingerprinter) hashFixedText(ref object.Ref, target leaves, outlines map[string][]unknown.TextWithGaps) map[string][]FixedTextHash {
	known := map[string][]FixedTextHash{}
	for field, candidates := range outlines {
		text, _ := target[field].value.(string)
		if parts := c.fixedParts(unknown.DecodeIfSecretData(ref, target[field].path, text), candidates); parts != nil {
			known[field] = parts
		}
	}
	return known
}
