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

// New returns the plan that a preview's journal adds up to.
func New(j *journal.Journal) *Plan {
	p := &Plan{Writes: []Write{}, End: endOf(j)}
	p.Hosts, p.Tasks = tasksOf(j)
	p.Commands = commandsOf(j)
	aliased := map[journal.Cluster]bool{}
	for _, call := range j.Calls {
		for _, e := range plannable(call) {
			w := fingerprinterFor(e.Cluster).record(e)
			w.Task = call.Task
			w.Item = call.Item
			w.MayBeNeedless = w.MayBeNeedless || call.ByChance
			p.Writes = append(p.Writes, w)
			if e.Cluster.UID != "" && !aliased[e.Cluster] {
				aliased[e.Cluster] = true
				p.Aliases = append(p.Aliases, aliasOf(e.Cluster))
			}
		}
	}
	return p
}

// plannable returns the entries of a call that a real run would send too, in a fixed order. An update
// that changes nothing needs no approval, unless only a prediction says so.
func plannable(call *journal.Call) []journal.Entry {
	if call.AlwaysCheck {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(call.Entries), func(e journal.Entry) bool {
		return !e.Happened() || e.Summary || isIncidental(e) || !e.Changes() && e.Predicted == ""
	})
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.Position, b.Position) })
	return entries
}

// isIncidental is true of the writes that only follow from others: the record of a set, and the status of a revision.
func isIncidental(e journal.Entry) bool {
	return e.Record && (e.Action == mutation.Update || !strings.HasPrefix(e.Ref.Name, "sh.helm.release."))
}

// isDisposableHook is true of the removal of a hook that holds nothing, such as a finished Job.
func isDisposableHook(e journal.Entry) bool {
	return e.Hook != "" && e.Removes && !e.FindsHookOfValue() && len(e.Before.Map("data"))+len(e.Before.Map("binaryData")) == 0
}

// outline returns what a write does to which object.
func outline(e journal.Entry) Write {
	w := Write{Ref: e.Ref, Action: e.Action, Removes: e.Removes, Record: e.Record}
	if name := replaceablePod(e); name != "" {
		w.Ref.Name = name
		w.Replaceable = true
	}
	if createsDefaultServiceAccount(e) {
		w.Action = mutation.Update
	}
	return w
}

func (c fingerprinter) record(e journal.Entry) Write {
	w := outline(e)
	w.Cluster = c.id
	w.Ref = e.Unknown.Rename(w.Ref)
	if e.Record {
		return w
	}
	isFresh := e.Simulated && e.Stored == nil
	w.Optional = !e.Changes() || isDisposableHook(e) || e.Hook != "" && e.Removes && isFresh
	for _, lost := range e.Cascade.Lasting() {
		w.Cascade = append(w.Cascade, lost.String())
	}
	for _, unseen := range cmp.Or(e.Cascade, &mutation.Cascade{}).Unseen {
		if !unseen.Outside {
			w.Unseen = append(w.Unseen, unseen.Kind)
		}
	}
	open := cmp.Or(e.Unknown, &unknown.Finding{})
	w.MayBeNeedless = e.Action == mutation.Update && e.Unknown != nil && !object.Differs(e.Before, e.State(), open.Paths()...)
	if base := e.Request.Object.String("metadata", "generateName"); base != "" && e.Before == nil && !e.OfRelease && open.Name != "" {
		w.Generated = &Generated{base, e.Ref.Name}
	}
	if w.Replaceable || w.Optional && w.Removes {
		return w
	}
	s := speller{fingerprinter: c}
	w.Edit = s.edit(e, open.Fields)
	w.PartlyUnknown = c.knownParts(e.Ref, s.leaves(e.Request.Object), open.Outlines)
	w.ByKey = c.keyedEdit(e, w.Edit)
	return w
}

func (s speller) edit(e journal.Entry, unknownFields []string) Edit {
	i := s.intentOf(e)
	edit := Edit{After: s.all(i.changed), Drops: i.drops, Unknown: unknownFields}
	if e.Before != nil && e.Before.UID() != "" && (!e.Simulated || e.Stored != nil) {
		edit.Before = s.before(e.Before)
	}
	if e.Simulated && e.Before != nil {
		edit.Drops = []string{""} // A preview does not know exactly who manages which field after its own writes.
		for name := range s.between(e.Stored, e.Before, false).changed {
			if edit.Before != nil {
				edit.Before[name] = unbound
			}
		}
	}
	for _, fields := range []Fields{edit.After, edit.Before} {
		maps.DeleteFunc(fields, func(field, _ string) bool { return field != uidField && unknown.Within(field, edit.Unknown) })
	}
	return edit
}

// keyedEdit returns nil for a write that touches no item of a list with keys.
func (c fingerprinter) keyedEdit(e journal.Entry, byIndex Edit) *KeyedEdit {
	inList := func(name string) bool { return strings.Contains(name, "[") }
	if e.Before == nil || e.Removes || !slices.ContainsFunc(slices.Collect(maps.Keys(byIndex.After)), inList) {
		return nil
	}
	s := speller{c, true}
	_, items := s.walk(e.Before)
	if len(items) == 0 || s.reorders(e) {
		return nil
	}
	var unknownFields []string
	for name, l := range s.leaves(e.Request.Object) {
		if unknown.Within(l.path.String(), byIndex.Unknown) {
			unknownFields = append(unknownFields, name)
		}
	}
	slices.Sort(unknownFields)
	keyed := &KeyedEdit{s.edit(e, unknownFields), c.fingerprint(strings.Join(items, " "))}
	maps.DeleteFunc(keyed.Before, func(name, _ string) bool {
		return name != uidField && keyed.After[name] == "" && !slices.Contains(keyed.Drops, name)
	})
	return keyed
}

// knownParts binds the text around the generated value in each unknown field that has some.
func (c fingerprinter) knownParts(ref object.Ref, target leaves, outlines map[string][]unknown.Outline) map[string][]Part {
	known := map[string][]Part{}
	for field, candidates := range outlines {
		text, _ := target[field].value.(string)
		if parts := c.parts(unknown.PlainText(ref, target[field].path, text), candidates); parts != nil {
			known[field] = parts
		}
	}
	return known
}
