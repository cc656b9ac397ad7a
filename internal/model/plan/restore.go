package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// start is an object as a run found it, before its first write to it.
type start struct {
	Fields Fields `json:"fields"`
	// Content names the fields that a write must set to make the object again.
	Content []string `json:"content,omitempty"`
	Edited  string   `json:"edited,omitempty"` // when the run first changed it
}

// creation is an object that a run has created. It has a key of its own, so that a fork which
// raced for the object cannot overwrite it.
type creation struct {
	UID   string `json:"uid"`
	Time  string `json:"time"`
	IsNew bool   `json:"isNew"` // there was none of its name when the run began
}

func (g *Guard) startOf(ref object.Ref) (s start) {
	g.state.Get(startKey(g.cluster.id, ref), &s)
	return s
}

func (g *Guard) creationOf(ref object.Ref) (c creation, isCreated bool) {
	isCreated = g.state.Get(creationKey(g.cluster.id, ref), &c)
	return c, isCreated
}

// created reports whether the run has created the object that now has a name.
func (g *Guard) created(ref object.Ref, uid string) bool {
	c, isCreated := g.creationOf(ref)
	return isCreated && (c.UID == uid || uid == "")
}

// Created reports whether the run has created an object, such as the record of a revision.
func (g *Guard) Created(ref object.Ref) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.created(ref, "")
}

// noteStart keeps the state before the run's first write to an object. It comes before the write, which may be the task's last act.
func (g *Guard) noteStart(e journal.Entry) {
	if _, isCreated := g.creationOf(e.Ref); isCreated || e.Before == nil || g.startOf(e.Ref).Fields != nil {
		return
	}
	values := speller{}.leaves(e.Before)
	s := start{Fields: g.cluster.all(values)}
	isControlled := ownership.Controlled(e.Before)
	for name, l := range values {
		if l.path[0] != "metadata" && l.path[0] != "status" && !isControlled(l.path) {
			s.Content = append(s.Content, name)
		}
	}
	g.state.Put(startKey(g.cluster.id, e.Ref), s)
}

func (g *Guard) noteEnd(e journal.Entry) {
	if !e.Happened() {
		return
	}
	switch s := g.startOf(e.Ref); {
	case e.Removes:
		g.state.Put(deletedKey(e.Before.UID()), true)
	case e.Action != mutation.Update && e.Outcome == journal.Written:
		made := creation{e.After.UID(), e.After.String("metadata", "creationTimestamp"), s.Fields == nil}
		g.state.Put(creationKey(g.cluster.id, e.Ref), made)
	case s.Fields != nil && s.Edited == "" && e.Changes():
		if s.Edited = latestEdit(e.After); s.Edited <= latestEdit(e.Before) { // A write of the scale subresource leaves no time.
			s.Edited = max(s.Edited, time.Now().UTC().Format(time.RFC3339))
		}
		g.state.Put(startKey(g.cluster.id, e.Ref), s)
	}
	for _, lost := range e.Cascade.Lasting() {
		if len(g.about(lost.Ref)) > 0 {
			g.state.Put(deletedKey(lost.UID), true)
		}
	}
}

func latestEdit(o object.Object) (latest string) {
	for _, manager := range o.Objects("metadata", "managedFields") {
		latest = max(latest, manager.String("time"))
	}
	return latest
}

// AwaitsEnd reports whether the caller is to create an object that the run has deleted, and that a
// finalizer or the garbage collector still keeps. The preview saw it gone, so the caller waits for that.
func (g *Guard) AwaitsEnd(live object.Object) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	isCreation := func(w *numbered) bool { return w.Action == mutation.Create && g.isOwn(w) && !g.isUsed(w) }
	return live.UID() != "" && live.Annotation(object.HelmHook) == "" && // Helm waits for its hooks itself.
		slices.ContainsFunc(g.about(live.Ref()), isCreation) && g.state.Get(deletedKey(live.UID()), new(bool))
}

// AdmitByAnswer decides on a write that Admit has refused, given the answer to its dry run. It admits
// one that changes nothing, one that puts the object back as it was when the run began, and one that
// lets a deletion of this run finish. Otherwise it returns the refusal.
func (g *Guard) AdmitByAnswer(e *journal.Entry, answer mutation.Outcome, refusal *Refusal) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	tried := *e
	tried.After = answer.Answer
	if answer.Predicted != "" && (e.Applier != "" || !tried.Changes()) { // A prediction does not know what an apply drops.
		return refusal
	}
	if tried.Changes() && !g.restores(tried) && !g.finishesDeletion(tried) {
		return refusal
	}
	if refusal := cmp.Or(g.checkAfterRefusal(*e), g.checkCascade(&Write{}, *e)); refusal != nil {
		return refusal
	}
	g.noteStart(*e)
	return g.state.Save()
}

// restores reports whether every field that a write changes goes back to the value that it had when the run began.
func (g *Guard) restores(e journal.Entry) bool {
	found := g.startOf(e.Ref)
	if found.Fields == nil {
		return false
	}
	s := speller{fingerprinter: g.cluster}
	i := s.between(e.Before, e.After, e.SetsStatus)
	if e.Before == nil { // The server assigns some values anew, such as a Service's address.
		if slices.ContainsFunc(found.Content, func(name string) bool { return i.target[name].value == nil }) {
			return false
		}
		i = s.intentOf(e)
	}
	for name, l := range i.changed {
		if s.of(l) != cmp.Or(found.Fields[name], removed) {
			return false
		}
	}
	return true
}

// finishesDeletion reports whether a write only takes finalizers off an object that the run has deleted.
func (g *Guard) finishesDeletion(e journal.Entry) bool {
	return e.Before.Terminating() && g.state.Get(deletedKey(e.Before.UID()), new(bool)) &&
		!object.Differs(e.Before, e.After, object.Path{"metadata", "finalizers"}) // The server lets none be added.
}
