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

// initialState records an object's state before the run's first write to it, so that the guard can allow a rollback to that
// state.
type initialState struct {
	Fields FieldHashes `json:"fields"`
	// Content lists the fields that a write must set to count as restoring the object after its deletion.
	Content []string `json:"content,omitempty"`
	Edited  string   `json:"edited,omitempty"` // the time at which the run first changed the object
}

// creation records that this run created an object. It has its own key in the KeyValueStore, so that another fork that
// raced for the same object cannot overwrite it.
type creation struct {
	UID   string `json:"uid"`
	Time  string `json:"time"`
	IsNew bool   `json:"isNew"` // no object of this name existed when the run began
}

func (g *Guard) initialStateOf(ref object.Ref) (s initialState) {
	g.state.Get(startKey(g.cluster.id, ref), &s)
	return s
}

func (g *Guard) creationOf(ref object.Ref) (c creation, isCreated bool) {
	isCreated = g.state.Get(creationKey(g.cluster.id, ref), &c)
	return c, isCreated
}

// createdByRun reports whether this run created the object with the given name and UID. An empty uid matches any.
func (g *Guard) createdByRun(ref object.Ref, uid string) bool {
	c, isCreated := g.creationOf(ref)
	return isCreated && (c.UID == uid || uid == "")
}

// WasCreatedByRun reports whether this run created an object, such as the Secret of a Helm revision.
func (g *Guard) WasCreatedByRun(ref object.Ref) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.createdByRun(ref, "")
}

// recordInitialState saves an object's state before the run's first write to it. It is called before the write is sent,
// because the task may be killed right after sending.
func (g *Guard) recordInitialState(e journal.Entry) {
	if _, isCreated := g.creationOf(e.Ref); isCreated || e.Before == nil || g.initialStateOf(e.Ref).Fields != nil {
		return
	}
	values := flattener{}.flatten(e.Before)
	s := initialState{Fields: g.cluster.hashLeaves(values)}
	isControlled := ownership.ControllerFieldMatcher(e.Before)
	for name, l := range values {
		if l.path[0] != "metadata" && l.path[0] != "status" && !isControlled(l.path) {
			s.Content = append(s.Content, name)
		}
	}
	g.state.Put(startKey(g.cluster.id, e.Ref), s)
}

func (g *Guard) recordResult(e journal.Entry) {
	if !e.MayHaveHappened() {
		return
	}
	switch s := g.initialStateOf(e.Ref); {
	case e.IsDeletion:
		g.state.Put(deletedKey(e.Before.UID()), true)
	case e.Action != mutation.Update && e.Outcome == journal.Written:
		made := creation{e.After.UID(), e.After.String("metadata", "creationTimestamp"), s.Fields == nil}
		g.state.Put(creationKey(g.cluster.id, e.Ref), made)
	case s.Fields != nil && s.Edited == "" && e.ChangesObject():
		// A write to the scale subresource sets no timestamp in managedFields, so the local clock is used.
		if s.Edited = latestEdit(e.After); s.Edited <= latestEdit(e.Before) {
			s.Edited = max(s.Edited, time.Now().UTC().Format(time.RFC3339))
		}
		g.state.Put(startKey(g.cluster.id, e.Ref), s)
	}
	for _, dependant := range e.Cascade.NonEphemeral() {
		if len(g.plannedWritesFor(dependant.Ref)) > 0 {
			g.state.Put(deletedKey(dependant.UID), true)
		}
	}
}

func latestEdit(o object.Object) (latest string) {
	for _, manager := range o.MapsAt("metadata", "managedFields") {
		latest = max(latest, manager.String("time"))
	}
	return latest
}

// MustWaitForDeletion reports whether the task must wait for an object to disappear before creating it again. That is
// the case if this run deleted the object, but a finalizer or the garbage collector is still holding it, whereas the
// preview saw it gone at once.
func (g *Guard) MustWaitForDeletion(live object.Object) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	isCreation := func(w *numberedWrite) bool { return w.Action == mutation.Create && g.isOwn(w) && !g.isUsed(w) }
	return live.UID() != "" && live.Annotation(object.HelmHookAnnotation) == "" && // Helm itself waits for the deletion of its hooks.
		slices.ContainsFunc(g.plannedWritesFor(live.Ref()), isCreation) && g.state.Get(deletedKey(live.UID()), new(bool))
}

// RecheckAfterDryRun reconsiders a write that CheckWrite refused, given the result of its dry run. It allows a write
// that changes nothing, that restores the object's state from the start of the run, or that removes finalizers from an
// object which this run deleted. Otherwise it returns the refusal.
func (g *Guard) RecheckAfterDryRun(e *journal.Entry, result mutation.SendResult, refusal *RefusalError) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	tried := *e
	tried.After = result.Response
	// A local prediction cannot prove that a write changes nothing, or tell which fields a server-side apply removes.
	if result.PredictionReason != "" && (e.ApplyManager != "" || !tried.ChangesObject()) {
		return refusal
	}
	if tried.ChangesObject() && !g.restoresInitialState(tried) && !g.finishesDeletion(tried) {
		return refusal
	}
	if refusal := cmp.Or(g.checkAfterRefusal(*e), g.checkCascade(&PlannedWrite{}, *e)); refusal != nil {
		return refusal
	}
	g.recordInitialState(*e)
	return g.state.Save()
}

// restoresInitialState reports whether every field that a write changes goes back to the value that it had when the run
// began.
func (g *Guard) restoresInitialState(e journal.Entry) bool {
	found := g.initialStateOf(e.Ref)
	if found.Fields == nil {
		return false
	}
	s := flattener{fingerprinter: g.cluster}
	i := s.intentBetween(e.Before, e.After, e.SetsStatus)
	// The write creates the object again. Only the requested fields are compared, because the server assigns new values
	// to some others, such as a Service's cluster IP.
	if e.Before == nil {
		if slices.ContainsFunc(found.Content, func(name string) bool { return i.target[name].value == nil }) {
			return false
		}
		i = s.intentOf(e)
	}
	for name, l := range i.changed {
		if s.hashLeaf(l) != cmp.Or(found.Fields[name], removed) {
			return false
		}
	}
	return true
}

// finishesDeletion reports whether a write only removes finalizers from an object that this run deleted.
func (g *Guard) finishesDeletion(e journal.Entry) bool {
	return e.Before.IsTerminating() && g.state.Get(deletedKey(e.Before.UID()), new(bool)) &&
		// The server rejects new finalizers on a terminating object.
		!object.DiffersIgnoringStatus(e.Before, e.After, object.Path{"metadata", "finalizers"})
}
