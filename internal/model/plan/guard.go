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

// GuardedTask is the Ansible task whose writes a Guard checks. A hawser command that runs without Ansible uses the zero
// Caller.
type GuardedTask struct {
	journal.Task
	// NotReachedByPreview is true if the preview did not run this task on this host, so the task may not make any
	// planned write.
	NotReachedByPreview bool
	// HasRunBeenRefused reports whether another task of the run has already been refused. It may be nil.
	HasRunBeenRefused func() bool
}

// Guard checks each write of one task to one cluster against the approved plan, and refuses the writes that the plan
// does not contain. It is safe for concurrent use.
type Guard struct {
	cluster fingerprinter
	caller  GuardedTask

	mu      *sync.Mutex // shared with the copies made by CopyForDryRun, which read the same KeyValueStore
	state   KeyValueStore
	planned map[string][]*numberedWrite
	refused bool
}

// NewGuard returns a Guard for the plan that [Plan.StoreIn] has stored in state.
func NewGuard(state KeyValueStore, c journal.ClusterIdentity, caller GuardedTask) *Guard {
	var known clusters
	state.Get(clustersKey, &known)
	return &Guard{cluster: known.find(c), caller: caller, mu: &sync.Mutex{}, state: state, planned: map[string][]*numberedWrite{}}
}

// CopyForDryRun returns a copy of the guard for trying writes out. Writes that the copy admits are not marked as made in
// the original.
func (g *Guard) CopyForDryRun() *Guard {
	g.mu.Lock()
	defer g.mu.Unlock()
	trialGuard := *g
	trialGuard.state = &InMemoryStore{Parent: g.state}
	return &trialGuard
}

// plannedWritesFor returns the planned writes that could apply to an object, with the calling task's own writes first.
func (g *Guard) plannedWritesFor(ref object.Ref) (found []*numberedWrite) {
	for _, key := range g.keysOf(ref) {
		writes, known := g.planned[key]
		if !known {
			g.state.Get(key, &writes)
			g.planned[key] = writes
		}
		for _, w := range writes {
			if w.matchesObject(ref) {
				found = append(found, w)
			}
		}
	}
	rank := func(w *numberedWrite) int {
		if g.isOwn(w) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(found, func(a, b *numberedWrite) int { return cmp.Compare(rank(a), rank(b)) })
	return found
}

// keysOf returns the KeyValueStore keys under which writes to an object may be planned: by its exact name, or under a
// wildcard. A wildcard namespace is tried only if this run created the namespace, so a pattern never matches a
// namespace that already existed.
func (g *Guard) keysOf(ref object.Ref) (keys []string) {
	namespaces := []string{ref.Namespace}
	if ref.Namespace != "" && slices.ContainsFunc(predict.RefsThatCreateNamespace(ref.Namespace), g.isNew) {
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

// isNew reports whether this run created an object, and no object of that name existed when the run began.
func (g *Guard) isNew(ref object.Ref) bool {
	c, _ := g.creationOf(ref)
	return c.IsNew
}

// isOwn reports whether a write was planned for the calling task and host. Plans of format version 1 have no task IDs,
// so only the host is compared for those.
func (g *Guard) isOwn(w *numberedWrite) bool {
	return w.Task.Host == g.caller.Host && (w.Task.ID == g.caller.ID || w.Task.ID == "")
}

// mayUse reports whether the calling task may make a planned write. It may make its own writes and those planned for
// other hosts, because Ansible's forks race for the objects that hosts share.
func (g *Guard) mayUse(w *numberedWrite) bool {
	return !g.caller.NotReachedByPreview && (g.isOwn(w) || w.Task.Host != g.caller.Host)
}

// isUsed reports whether a planned write has already been made, or is being sent now.
func (g *Guard) isUsed(w *numberedWrite) bool {
	var sending bool
	g.state.Get(sendingKey(w.Number, g.senderOf(w)), &sending)
	return sending || g.state.Get(usedKey(w.Number), new(bool))
}

// senderOf returns the host under which a planned write is marked as being sent. Several hosts may send a write to a
// fixed name at once, because the server lets only one succeed. For a random name each would create an object, so it
// returns "", which all hosts share.
func (g *Guard) senderOf(w *numberedWrite) string {
	if unknown.IsNamePattern(w.Ref.Name) || unknown.IsNamePattern(w.Ref.Namespace) {
		return ""
	}
	return g.caller.Host
}

// HasPlannedAction reports whether the plan contains a write with the given action for an object.
func (g *Guard) HasPlannedAction(ref object.Ref, action mutation.Action) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.plannedWritesFor(ref), func(w *numberedWrite) bool { return w.Action == action })
}

// CheckWrite checks a write against the plan just before it is sent. If the write is allowed, CheckWrite marks the matching
// planned write as being sent, and sets e.PlannedWriteNumber. Otherwise it returns a [*Refusal], or an error from
// the KeyValueStore.
func (g *Guard) CheckWrite(e *journal.Entry) error {
	if needsNoApproval(*e) {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	w, refusal := g.find(*e)
	if refusal != nil {
		return cmp.Or(g.state.Save(), error(refusal))
	}
	if w != nil {
		e.PlannedWriteNumber = w.Number
		g.state.Put(sendingKey(w.Number, g.senderOf(w)), true)
	}
	g.recordInitialState(*e)
	return g.state.Save()
}

// find returns the planned write that matches an entry, or why the entry is refused. Both are nil for a write that is
// allowed without being planned.
func (g *Guard) find(e journal.Entry) (*numberedWrite, *RefusalError) {
	if refusal := g.checkAfterRefusal(e); refusal != nil {
		return nil, refusal
	}
	planned := g.plannedWritesFor(e.Ref)
	var nearest *RefusalError
	for _, w := range planned {
		if !w.hasSameTargetAndAction(e) {
			continue
		}
		refusal := g.check(w, e, planned)
		if refusal == nil {
			return w, nil
		}
		if refusal.planned = w.Number; nearest == nil || nearest.Cause == AlreadyMade || nearest.Cause == DifferentTask {
			nearest = refusal
		}
	}
	if w := g.sharedCreation(e, planned); w != nil {
		return w, nil
	}
	if g.isAllowedUnplanned(e, planned) {
		return nil, g.checkCascade(combinedCascadeLimits(planned), e)
	}
	refusal := cmp.Or(nearest, unplannedRefusal(e, planned))
	if g.caller.NotReachedByPreview {
		refusal.Reason += ", because the preview did not reach this task (if it follows a command that only reads, " +
			"give that check_mode: false and changed_when: false; otherwise run that command before you plan)"
	}
	return nil, refusal
}

func (g *Guard) check(w *numberedWrite, e journal.Entry, all []*numberedWrite) *RefusalError {
	switch {
	case g.isUsed(w):
		return refuse(AlreadyMade, "the plan has that write, and the run has already made it")
	case !g.mayUse(w):
		return refuse(DifferentTask, "the plan has that write for the task %q on %s", w.Task.Name, w.Task.Host)
	case e.IsDeletion && w.Before == nil && !g.mayDeleteWithoutPlannedUID(w, e, all):
		return refuse(LiveObjectChanged, "it is another object than the one that the plan deletes")
	}
	// If other hosts also update this object, their forks may do so first, so its previous values cannot be compared.
	anyOrder := slices.ContainsFunc(all, func(other *numberedWrite) bool {
		return other != w && other.Action == mutation.Update && other.Task.Host != w.Task.Host
	})
	return cmp.Or(g.cluster.compare(&w.PlannedWrite, e, anyOrder), g.checkCascade(&w.PlannedWrite, e))
}

// mayDeleteWithoutPlannedUID reports whether a deletion is allowed when the plan did not record the object's UID, for
// example because the object only existed in the preview.
func (g *Guard) mayDeleteWithoutPlannedUID(w *numberedWrite, e journal.Entry, all []*numberedWrite) bool {
	switch {
	case w.IsHelmRevision || w.IsReplaceablePod || isDefaultServiceAccount(e.Ref) || g.createdByRun(e.Ref, e.Before.UID()) ||
		g.isClaimOfNewStatefulSet(e):
		return true
	case e.HookEvents != "": // The planning user could not read this Helm hook, or a TTL may have removed it in the meantime.
		e.Cascade = nil // checkCascade checks the dependants separately, and gives a clearer message.
		return isDisposableHook(e) || !w.Optional && !e.HookReplacesValuableObject()
	}
	// Plans of format version 1 record an object's UID only on the first write to it.
	return slices.ContainsFunc(all, func(other *numberedWrite) bool {
		return other.Before[uidField] == g.cluster.fingerprint(e.Before.UID())
	})
}

// isAllowedUnplanned reports whether a write is allowed without being in the plan, because it follows from planned
// writes or rolls them back. An example is deleting an object that this run created.
func (g *Guard) isAllowedUnplanned(e journal.Entry, planned []*numberedWrite) bool {
	switch {
	case createsDefaultServiceAccount(e) && len(flattener{}.intentOf(e).changed) == 0:
		return true
	case !e.IsDeletion || e.IsBookkeeping:
		return e.IsRollback
	case e.Before.UID() != "" && g.state.Get(deletedKey(e.Before.UID()), new(bool)) && len(planned) > 0:
		return true // Another fork has already deleted this same object under the plan.
	case g.createdByRun(e.Ref, e.Before.UID()):
		c, _ := g.creationOf(e.Ref)
		return c.IsNew || e.HookEvents != "" || e.IsRollback && e.Action == mutation.Recreate
	}
	// checkCascade checks the dependants separately, and gives a clearer message.
	e.Cascade = nil
	return isDisposableHook(e) && (len(planned) > 0 || e.IsRollback)
}

// combinedCascadeLimits combines what the planned writes of an object record about unlisted and counted dependants. It
// is used to check the dependants of a deletion that is not itself in the plan.
func combinedCascadeLimits(planned []*numberedWrite) *PlannedWrite {
	var all PlannedWrite
	for _, w := range planned {
		all.UnlistedKinds = append(all.UnlistedKinds, w.UnlistedKinds...)
		all.CountedKinds = append(all.CountedKinds, w.CountedKinds...)
	}
	return &all
}

func unplannedRefusal(e journal.Entry, planned []*numberedWrite) *RefusalError {
	if e.IsBookkeeping {
		return refuse(Unplanned, "the plan does not %s the revision %s", e.Action, e.Ref.Name)
	}
	if len(planned) == 0 || planned[0].Action == targetAndAction(e).Action {
		return refuse(Unplanned, "the plan does not %s it", e.Action)
	}
	w := planned[0]
	refusal := refuse(DifferentAction, "it would be %s, and the plan has it %s", e.Action.PastTense(), w.Action.PastTense())
	switch {
	case e.Action == mutation.Recreate:
		refusal.Reason = "it would be recreated, which the plan did not show"
	case e.Action == mutation.Create && w.Action == mutation.Update:
		refusal.liveChange = "has gone"
	case e.Action == mutation.Update && w.Action == mutation.Create:
		refusal.liveChange = "has appeared"
	}
	refusal.planned = w.Number
	return refusal
}

// checkAfterRefusal refuses all deletions once any write of the run has been refused, because the reviewer approved
// them on the assumption that the refused write would be made. A failed Helm release may still delete the objects that
// it just created.
func (g *Guard) checkAfterRefusal(e journal.Entry) *RefusalError {
	destroys := e.IsDeletion && !e.IsBookkeeping || len(e.Cascade.NonEphemeral()) > 0
	if !destroys || g.refused && e.IsRollback && g.createdByRun(e.Ref, e.Before.UID()) {
		return nil
	}
	if g.refused || g.caller.HasRunBeenRefused != nil && g.caller.HasRunBeenRefused() {
		return refuse(DeletionAfterRefusal, "an earlier write or task of this run was refused, so nothing more is deleted")
	}
	return nil
}

// RecordResult records the result of a write that was passed to CheckWrite. If the write did not succeed, its planned
// write can be used again.
func (g *Guard) RecordResult(e journal.Entry) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refused = g.refused || e.Outcome == journal.Refused
	if e.Outcome == journal.Refused || needsNoApproval(e) {
		return nil
	}
	isAdmitted := func(w *numberedWrite) bool { return w.Number == e.PlannedWriteNumber }
	// A write with an unknown result is safe to send again, because it names its object or has a precondition.
	if e.PlannedWriteNumber != 0 && e.Outcome == journal.Written {
		g.state.Put(usedKey(e.PlannedWriteNumber), true)
	} else if i := slices.IndexFunc(g.plannedWritesFor(e.Ref), isAdmitted); i >= 0 {
		g.state.Put(sendingKey(e.PlannedWriteNumber, g.senderOf(g.plannedWritesFor(e.Ref)[i])), false)
	}
	g.recordResult(e)
	return g.state.Save()
}
