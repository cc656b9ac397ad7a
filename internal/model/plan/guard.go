package plan

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// Caller is the task whose writes a Guard checks. A command has the zero Caller.
type Caller struct {
	journal.Task
	// Unreached says that the preview did not run this task on this host, so no planned write is its own.
	Unreached bool
	// AfterRefusal reports whether the guard has refused something of another task. It may be nil.
	AfterRefusal func() bool
}

// Guard holds one task's writes to one cluster to a plan. It is safe for concurrent use.
type Guard struct {
	cluster fingerprinter
	caller  Caller

	mu      *sync.Mutex // shared with rehearsals, which read the same State
	state   State
	planned map[string][]*numbered
	refused bool
}

// NewGuard returns a guard for the plan that has been loaded into a State.
func NewGuard(state State, c journal.Cluster, caller Caller) *Guard {
	var known clusters
	state.Get(clustersKey, &known)
	return &Guard{cluster: known.find(c), caller: caller, mu: &sync.Mutex{}, state: state, planned: map[string][]*numbered{}}
}

// Rehearsal returns a guard that starts from this one's state, and uses up none of its planned writes.
func (g *Guard) Rehearsal() *Guard {
	g.mu.Lock()
	defer g.mu.Unlock()
	rehearsal := *g
	rehearsal.state = &Memory{Parent: g.state}
	return &rehearsal
}

// about returns the planned writes that could be about an object, the caller's own first.
func (g *Guard) about(ref object.Ref) (found []*numbered) {
	for _, key := range g.keysOf(ref) {
		writes, known := g.planned[key]
		if !known {
			g.state.Get(key, &writes)
			g.planned[key] = writes
		}
		for _, w := range writes {
			if w.isAbout(ref) {
				found = append(found, w)
			}
		}
	}
	isOthers := func(w *numbered) int { return map[bool]int{false: 1}[g.isOwn(w)] }
	slices.SortStableFunc(found, func(a, b *numbered) int { return cmp.Compare(isOthers(a), isOthers(b)) })
	return found
}

// keysOf returns the keys under which a write of an object may be planned. A namespace with a random name is one that
// the run has created, so its pattern never stands for a namespace that was there before.
func (g *Guard) keysOf(ref object.Ref) (keys []string) {
	namespaces := []string{ref.Namespace}
	if ref.Namespace != "" && slices.ContainsFunc(predict.NamespaceMakers(ref.Namespace), g.isNew) {
		namespaces = append(namespaces, "*")
	}
	for _, name := range []string{ref.Name, "*"} {
		for _, ref.Namespace = range namespaces {
			ref.Name = name
			keys = append(keys, plannedKey(g.cluster.id, ref))
		}
	}
	return slices.Compact(keys)
}

// isNew reports whether the run has created an object whose name was free when it began.
func (g *Guard) isNew(ref object.Ref) bool {
	c, _ := g.creationOf(ref)
	return c.IsNew
}

// isOwn reports whether a write was planned for the caller. A plan of version 1 has no task IDs.
func (g *Guard) isOwn(w *numbered) bool {
	return w.Task.Host == g.caller.Host && (w.Task.ID == g.caller.ID || w.Task.ID == "")
}

// mayUse also lets a task make another host's write, since forks race for the objects that they share.
func (g *Guard) mayUse(w *numbered) bool {
	return !g.caller.Unreached && (g.isOwn(w) || w.Task.Host != g.caller.Host)
}

// isUsed reports whether a planned write has been made, or is on its way.
func (g *Guard) isUsed(w *numbered) bool {
	var sending bool
	g.state.Get(sendingKey(w.Number, g.senderOf(w)), &sending)
	return sending || g.state.Get(usedKey(w.Number), new(bool))
}

// senderOf says whose sending of a planned write uses it up. Forks may send the write of one name at the
// same time, since the server lets only one of them make it. With a random name, each would make an object.
func (g *Guard) senderOf(w *numbered) string {
	if unknown.IsPattern(w.Ref.Name) || unknown.IsPattern(w.Ref.Namespace) {
		return ""
	}
	return g.caller.Host
}

// Permits reports whether the plan has an action for an object.
func (g *Guard) Permits(ref object.Ref, action mutation.Action) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.about(ref), func(w *numbered) bool { return w.Action == action })
}

// Admit decides on a write that is about to be sent. It uses up the planned write, and sets the entry's
// Planned. Its error is a [*Refusal], unless the State has failed.
func (g *Guard) Admit(e *journal.Entry) error {
	if isIncidental(*e) {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	w, refusal := g.find(*e)
	if refusal != nil {
		return cmp.Or(g.state.Save(), error(refusal))
	}
	if w != nil {
		e.Planned = w.Number
		g.state.Put(sendingKey(w.Number, g.senderOf(w)), true)
	}
	g.noteStart(*e)
	return g.state.Save()
}

// find returns the planned write that an entry is, or nil if it needs none.
func (g *Guard) find(e journal.Entry) (*numbered, *Refusal) {
	if refusal := g.checkAfterRefusal(e); refusal != nil {
		return nil, refusal
	}
	planned := g.about(e.Ref)
	var nearest *Refusal
	for _, w := range planned {
		if !w.covers(e) {
			continue
		}
		refusal := g.check(w, e, planned)
		if refusal == nil {
			return w, nil
		}
		if refusal.planned = w.Number; nearest == nil || nearest.Cause == Used || nearest.Cause == OtherTask {
			nearest = refusal
		}
	}
	if w := g.share(e, planned); w != nil {
		return w, nil
	}
	if g.needsNoPlan(e, planned) {
		return nil, g.checkCascade(baseline(planned), e)
	}
	refusal := cmp.Or(nearest, unplanned(e, planned))
	if g.caller.Unreached {
		refusal.Reason += ", because the preview did not reach this task (if it follows a command that only reads, " +
			"give that check_mode: false and changed_when: false; otherwise run that command before you plan)"
	}
	return nil, refusal
}

func (g *Guard) check(w *numbered, e journal.Entry, all []*numbered) *Refusal {
	switch {
	case g.isUsed(w):
		return refuse(Used, "the plan has that write, and the run has already made it")
	case !g.mayUse(w):
		return refuse(OtherTask, "the plan has that write for the task %q on %s", w.Task.Name, w.Task.Host)
	case e.Removes && w.Before == nil && !g.mayRemoveUnbound(w, e, all):
		return refuse(Moved, "it is another object than the one that the plan deletes")
	}
	// Forks may make an object's other writes first.
	anyOrder := slices.ContainsFunc(all, func(other *numbered) bool {
		return other != w && other.Action == mutation.Update && other.Task.Host != w.Task.Host
	})
	return cmp.Or(g.cluster.compare(&w.Write, e, anyOrder), g.checkCascade(&w.Write, e))
}

// mayRemoveUnbound judges a planned deletion that does not say which object it is, as when the preview had created it.
func (g *Guard) mayRemoveUnbound(w *numbered, e journal.Entry, all []*numbered) bool {
	switch {
	case w.Record || w.Replaceable || isDefaultServiceAccount(e.Ref) || g.created(e.Ref, e.Before.UID()) || g.isClaimOfTheRun(e):
		return true
	case e.Hook != "": // The planner could not read it, or it is one that a TTL may or may not have removed.
		e.Cascade = nil // That is checked by itself, with a better reason.
		return isDisposableHook(e) || !w.Optional && !e.FindsHookOfValue()
	}
	// A plan of version 1 says which object it is only at the first write to it.
	return slices.ContainsFunc(all, func(other *numbered) bool { return other.Before[uidField] == g.cluster.fingerprint(e.Before.UID()) })
}

// needsNoPlan is true of the writes that follow from planned ones, or take them back.
func (g *Guard) needsNoPlan(e journal.Entry, planned []*numbered) bool {
	switch {
	case createsDefaultServiceAccount(e) && len(speller{}.intentOf(e).changed) == 0:
		return true
	case !e.Removes || e.Record:
		return e.Undoes
	case e.Before.UID() != "" && g.state.Get(deletedKey(e.Before.UID()), new(bool)) && len(planned) > 0:
		return true // Another fork has deleted this very object since it was read.
	case g.created(e.Ref, e.Before.UID()):
		c, _ := g.creationOf(e.Ref)
		return c.IsNew || e.Hook != "" || e.Undoes && e.Action == mutation.Recreate
	}
	// The cascade is checked by itself, with a better reason.
	e.Cascade = nil
	return isDisposableHook(e) && (len(planned) > 0 || e.Undoes)
}

// baseline returns what the plan knows of an object's cascade, for a write that it does not have.
func baseline(planned []*numbered) *Write {
	var all Write
	for _, w := range planned {
		all.Unseen = append(all.Unseen, w.Unseen...)
		all.Counted = append(all.Counted, w.Counted...)
	}
	return &all
}

func unplanned(e journal.Entry, planned []*numbered) *Refusal {
	if e.Record {
		return refuse(Unplanned, "the plan does not %s the revision %s", e.Action, e.Ref.Name)
	}
	if len(planned) == 0 || planned[0].Action == outline(e).Action {
		return refuse(Unplanned, "the plan does not %s it", e.Action)
	}
	w := planned[0]
	refusal := refuse(OtherAction, "it would be %s, and the plan has it %s", e.Action.Past(), w.Action.Past())
	switch {
	case e.Action == mutation.Recreate:
		refusal.Reason = "it would be recreated, which the plan did not show"
	case e.Action == mutation.Create && w.Action == mutation.Update:
		refusal.found = "has gone"
	case e.Action == mutation.Update && w.Action == mutation.Create:
		refusal.found = "has appeared"
	}
	refusal.planned = w.Number
	return refusal
}

// checkAfterRefusal ends deletions once the run has left its plan: they were approved on the strength of
// a write that has not been made. A failed release may still take back what it has just created.
func (g *Guard) checkAfterRefusal(e journal.Entry) *Refusal {
	destroys := e.Removes && !e.Record || len(e.Cascade.Lasting()) > 0
	if !destroys || g.refused && e.Undoes && g.created(e.Ref, e.Before.UID()) {
		return nil
	}
	if g.refused || g.caller.AfterRefusal != nil && g.caller.AfterRefusal() {
		return refuse(AfterRefusal, "an earlier write or task of this run was refused, so nothing more is deleted")
	}
	return nil
}

// Complete takes note of what became of a write. A planned write that was not carried out can be made again.
func (g *Guard) Complete(e journal.Entry) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refused = g.refused || e.Outcome == journal.Refused
	if e.Outcome == journal.Refused || isIncidental(e) {
		return nil
	}
	// A write in doubt is safe to send again, because it names its object or its precondition.
	if e.Planned != 0 && e.Outcome == journal.Written {
		g.state.Put(usedKey(e.Planned), true)
	} else if i := slices.IndexFunc(g.about(e.Ref), func(w *numbered) bool { return w.Number == e.Planned }); i >= 0 {
		g.state.Put(sendingKey(e.Planned, g.senderOf(g.about(e.Ref)[i])), false)
	}
	g.noteEnd(e)
	return g.state.Save()
}
