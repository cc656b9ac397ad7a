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

// history is what a run has done to one object.
type history struct {
	// Start has the fields that the object had before the run's first write. It is nil if there was no object.
	Start Fields `json:"start,omitempty"`
	// Content names the fields of Start that a write must set to make the object again.
	Content []string `json:"content,omitempty"`
	UID     string   `json:"uid,omitempty"`     // after the latest write
	Created bool     `json:"created,omitempty"` // the run has created the object with that UID
	Since   string   `json:"since,omitempty"`   // when the run created or first changed it
}

func (g *Guard) history(ref object.Ref) (h history, written bool) {
	written = g.state.Get(historyKey(g.cluster.id, ref), &h)
	return h, written
}

// created reports whether the run has created the object that now has a name.
func (g *Guard) created(ref object.Ref, uid string) bool {
	h, _ := g.history(ref)
	return h.Created && (h.UID == uid || uid == "")
}

// Created reports whether the run has created an object, such as the record of a revision.
func (g *Guard) Created(ref object.Ref) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.created(ref, "")
}

// FoundAtStart reports whether the run has written an object that it found in the cluster, so that a creation could put it back.
func (g *Guard) FoundAtStart(ref object.Ref) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	h, _ := g.history(ref)
	return h.Start != nil
}

// noteStart keeps the state before the run's first write to an object. It comes before the write, which may be the task's last act.
func (g *Guard) noteStart(e journal.Entry) {
	if _, written := g.history(e.Ref); written {
		return
	}
	h := history{UID: e.Before.UID()}
	if e.Before != nil {
		start := speller{}.leaves(e.Before)
		h.Start = g.cluster.all(start)
		isControlled := ownership.Controlled(e.Before)
		for name, l := range start {
			if l.path[0] != "metadata" && l.path[0] != "status" && !isControlled(l.path) {
				h.Content = append(h.Content, name)
			}
		}
	}
	g.state.Put(historyKey(g.cluster.id, e.Ref), h)
}

func (g *Guard) noteEnd(e journal.Entry) {
	if !e.Happened() {
		return
	}
	h, _ := g.history(e.Ref)
	switch {
	case e.Removes:
		g.state.Put(deletedKey(e.Before.UID()), true)
	case e.Action != mutation.Update:
		h.Created = e.Outcome == journal.Written
		h.UID = e.After.UID()
		h.Since = e.After.String("metadata", "creationTimestamp")
	case h.Since == "" && latestEdit(e.After) > latestEdit(e.Before):
		h.Since = latestEdit(e.After)
	case h.Since == "" && e.Changes(): // A write of the scale subresource leaves no time.
		h.Since = max(latestEdit(e.Before), time.Now().UTC().Format(time.RFC3339))
	}
	for _, lost := range e.Cascade.Lasting() {
		if len(g.about(lost.Ref)) > 0 {
			g.state.Put(deletedKey(lost.UID), true)
		}
	}
	g.state.Put(historyKey(g.cluster.id, e.Ref), h)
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
	h, _ := g.history(e.Ref)
	if h.Start == nil {
		return false
	}
	s := speller{fingerprinter: g.cluster}
	i := s.between(e.Before, e.After, e.SetsStatus)
	if e.Before == nil { // The server assigns some values anew, such as a Service's address.
		if slices.ContainsFunc(h.Content, func(name string) bool { return i.target[name].value == nil }) {
			return false
		}
		i = s.intentOf(e)
	}
	for name, l := range i.changed {
		if s.of(l) != cmp.Or(h.Start[name], removed) {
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
