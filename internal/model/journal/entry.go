// Package journal is the record of a run: an entry for each write, and a step for each task on each
// host. All that Hawser says of a run is computed from it. It holds secrets, and does no I/O.
package journal

import (
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// Outcome is what became of a write.
type Outcome string

// The outcomes. An entry is InDoubt from before its write is sent until the answer has come, so
// that is also what a killed process leaves.
const (
	InDoubt  Outcome = "in doubt"
	Written  Outcome = "written"
	Rejected Outcome = "rejected" // by the server, or never sent
	Refused  Outcome = "refused"  // by the guard
)

// Cluster identifies a cluster.
type Cluster struct {
	// UID is that of the kube-system namespace, which is the same under any address. It is "" if the user may not read it.
	UID string `json:"uid,omitempty"`
	// Address is the server's URL with a digest of its certificate authority.
	Address string `json:"address,omitempty"`
}

// Entry is one write.
type Entry struct {
	Number  int        `json:"number"` // its place in its Log
	Cluster Cluster    `json:"cluster,omitzero"`
	Server  Server     `json:"server,omitzero"`
	Ref     object.Ref `json:"object"`

	Action  mutation.Action `json:"action"`
	Removes bool            `json:"removes,omitempty"`
	Record  bool            `json:"record,omitempty"`  // see [mutation.Mutation.Record]
	Undoes  bool            `json:"undoes,omitempty"`  // see [mutation.Mutation.Undoes]
	Orphans bool            `json:"orphans,omitempty"` // it is a deletion that leaves the object's dependants
	// Summary marks an entry that is no write of its own. It stands for a Helm revision that changes no object.
	Summary     bool   `json:"summary,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	SetsStatus  bool   `json:"setsStatus,omitempty"`
	Applier     string `json:"applier,omitempty"` // the field manager of a server-side apply
	mutation.Display

	Before  object.Object     `json:"before,omitempty"`
	Request Request           `json:"request,omitzero"`
	Cascade *mutation.Cascade `json:"cascade,omitempty"`
	// RBAC has the live roles and bindings around a write that changes rights, unless an earlier entry of the run has them.
	RBAC []rbac.ListResult `json:"rbac,omitempty"`

	// Simulated says that Before is a preview's own earlier write. Stored is then what the server holds, if anything.
	Simulated bool          `json:"simulated,omitempty"`
	Stored    object.Object `json:"stored,omitempty"`

	Result
}

// Request is what a write asks for, before the server's defaults and webhooks. Those may depend on
// what earlier tasks install, so a plan binds this and not the server's answer.
type Request struct {
	Object object.Object `json:"object,omitempty"`
	// Whole says that the write sets every field of Object, as a creation or an apply does.
	// Otherwise Object is the state before with the write's edits.
	Whole bool `json:"whole,omitempty"`
	// Drops are the fields that a server-side apply removes, because its manager no longer sets them.
	Drops []object.Path `json:"drops,omitempty"`
}

// Result is what an entry is completed with.
type Result struct {
	Outcome Outcome       `json:"outcome"`
	After   object.Object `json:"after,omitempty"`
	// Answer is what the server said, which for a deletion may be a Status.
	Answer    object.Object `json:"-"`
	Predicted string        `json:"predicted,omitempty"` // why the server could not judge the write
	Reason    string        `json:"reason,omitempty"`    // of a refusal
	// Planned is the number of the planned write that the guard took it for, from 1.
	Planned int              `json:"planned,omitempty"`
	Unknown *unknown.Finding `json:"unknown,omitempty"`
}

// Begin returns the entry of a write that is about to be sent.
func Begin(m mutation.Mutation) Entry {
	e := Entry{
		Ref: m.Ref, Action: m.Action, Removes: m.Removes(), Record: m.Record, Undoes: m.Undoes,
		Subresource: m.Subresource, Display: m.Display, Result: Result{Outcome: InDoubt},
	}
	if m.Record { // A Helm revision can take a megabyte, and is no change.
		return e
	}
	e.Before = m.Live
	e.Orphans = e.Removes && !m.Cascades()
	if m.IsApply() {
		e.Applier = m.FieldManager
	}
	if !e.Removes {
		e.SetsStatus = m.SetsStatus()
		e.Request = requestOf(m)
	}
	return e
}

func requestOf(m mutation.Mutation) Request {
	body, isObject := m.Body.(object.Object)
	switch {
	case m.Live == nil && m.Target != nil:
		return Request{Object: m.Target, Whole: true}
	case isObject && m.IsApply():
		return Request{Object: body, Whole: true, Drops: locate(m.Live, ownership.NoLongerApplied(m.Live, body, m.FieldManager))}
	case m.Target != nil:
		return Request{Object: m.Target}
	}
	target, _ := predict.Outcome(m.Live, m) // The server refuses a patch that does not merge here.
	return Request{Object: target}
}

func locate(live object.Object, fields []merge.Field) (paths []object.Path) {
	for _, field := range fields {
		if path := field.Locate(live); path != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// Complete adds the Store's answer to an entry.
func (e *Entry) Complete(m mutation.Mutation, outcome mutation.Outcome, err error) {
	e.Answer = outcome.Answer
	e.Predicted = outcome.Predicted
	switch {
	case mutation.InDoubt(err):
		e.Outcome = InDoubt
	case err != nil:
		e.Outcome = Rejected
		return
	default:
		e.Outcome = Written
	}
	if e.Removes || e.Record {
		return
	}
	// An object that was read back after a lost answer may hold the writes of others too.
	if e.After = outcome.Answer; e.After == nil || outcome.Recovered && m.Live != nil && m.Target != nil {
		e.After, _ = predict.Outcome(m.Live, m)
	}
}

// Happened reports whether the write has, or may have, been carried out.
func (e Entry) Happened() bool { return e.Outcome == Written || e.Outcome == InDoubt }

// State returns the object after the write, or nil after a deletion. If no answer came, it is what was asked for.
func (e Entry) State() object.Object {
	if e.After != nil || e.Removes {
		return e.After
	}
	return e.Request.Object
}

// Live returns the object as the cluster had it before the run's previewed writes, or nil.
func (e Entry) Live() object.Object {
	if e.Simulated {
		return e.Stored
	}
	return e.Before
}

// Changes reports whether the write leaves the object otherwise than it was. A status counts only if
// the write sets it, since controllers move it all the time.
func (e Entry) Changes() bool {
	after := e.State()
	return e.Record || e.Before == nil || e.Removes || object.Differs(e.Before, after) ||
		e.SetsStatus && !object.Equal(e.Before["status"], after["status"])
}

// FindsHookOfValue reports whether the write of a Helm hook meets an object that is more than what an
// earlier run of the hook has left: one that holds data or owns some, a custom resource, or no hook at all.
func (e Entry) FindsHookOfValue() bool {
	_, builtin := schema.For(e.Ref.APIVersion, e.Ref.Kind)
	isStranger := e.Before.UID() != "" && e.Before.Annotation(object.HelmHook) == "" // Helm needs no right to read a hook.
	return isStranger || !builtin || object.HoldsData(e.Ref) || len(e.Cascade.Lasting()) > 0
}
