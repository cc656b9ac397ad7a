// Package journal is the record of a playbook run: an Entry for each write to a cluster, and a Step for each task on
// each host. Reports, plans and exit codes are all computed from it. It contains unmasked secrets, and the package does
// no I/O.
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

// WriteOutcome says whether a write was carried out.
type WriteOutcome string

// An entry is stored as InDoubt before its request is sent, and updated when the response arrives. So if the process is
// killed in between, the entry stays InDoubt.
const (
	InDoubt  WriteOutcome = "in doubt"
	Written  WriteOutcome = "written"
	Rejected WriteOutcome = "rejected" // the server rejected the write, or it was never sent
	Refused  WriteOutcome = "refused"  // Hawser blocked the write because the approved plan does not allow it
)

// ClusterIdentity identifies a cluster.
type ClusterIdentity struct {
	// UID is the UID of the kube-system namespace, which identifies the cluster whichever address is used to reach it.
	// It is "" if the user may not read that namespace.
	UID string `json:"uid,omitempty"`
	// Address is the server's URL with a digest of its certificate authority.
	Address string `json:"address,omitempty"`
}

// Entry records one write to a cluster: the object before it, the request, and the result.
type Entry struct {
	Number  int             `json:"number"` // the entry's index in its Log
	Cluster ClusterIdentity `json:"cluster,omitzero"`
	Server  Server          `json:"server,omitzero"`
	Ref     object.Ref      `json:"object"`

	Action            mutation.Action `json:"action"`
	IsDeletion        bool            `json:"removes,omitempty"`
	IsBookkeeping     bool            `json:"record,omitempty"`  // see [mutation.Mutation.IsBookkeeping]
	IsRollback        bool            `json:"undoes,omitempty"`  // see [mutation.Mutation.IsRollback]
	OrphansDependants bool            `json:"orphans,omitempty"` // the write is a deletion that leaves the object's dependants running
	// IsReleaseSummary marks an entry that is not a real write. It represents a Helm revision that changes no object,
	// so that the report shows the revision.
	IsReleaseSummary bool   `json:"summary,omitempty"`
	Subresource      string `json:"subresource,omitempty"`
	SetsStatus       bool   `json:"setsStatus,omitempty"`
	ApplyManager     string `json:"applier,omitempty"` // the field manager of a server-side apply
	mutation.ReportDetails

	Before  object.Object               `json:"before,omitempty"`
	Request Request                     `json:"request,omitzero"`
	Cascade *mutation.CascadedDeletions `json:"cascade,omitempty"`
	// RBAC contains the live roles and bindings that the report needs to explain a change of permissions. It is empty
	// if an earlier entry of the run already contains them.
	RBAC []rbac.ListResult `json:"rbac,omitempty"`

	// BeforeIsSimulated is true if Before is the result of an earlier write in the same preview. Stored is then the
	// object as the real cluster has it, or nil if the cluster does not have it.
	BeforeIsSimulated bool          `json:"simulated,omitempty"`
	Stored            object.Object `json:"stored,omitempty"`

	Result
}

// Request is the object that a write asks for, before the server applies defaults and webhooks. A plan records this and
// not the server's response, because the response may depend on webhooks that earlier tasks have yet to install.
type Request struct {
	Object object.Object `json:"object,omitempty"`
	// SetsAllFields is true if the write sets every field of Object, as a creation or a server-side apply does. Otherwise
	// Object is the previous state with the write's edits applied.
	SetsAllFields bool `json:"whole,omitempty"`
	// DroppedPaths are the fields that a server-side apply removes, because its field manager applied them before and now
	// omits them.
	DroppedPaths []object.Path `json:"drops,omitempty"`
}

// Result is the part of an Entry that is filled in after the write has been attempted.
type Result struct {
	Outcome WriteOutcome  `json:"outcome"`
	After   object.Object `json:"after,omitempty"`
	// Response is the server's response. For a deletion it may be a Status and not the object.
	Response         object.Object `json:"-"`
	PredictionReason string        `json:"predicted,omitempty"` // if the result was computed locally, why a dry run was not possible
	Reason           string        `json:"reason,omitempty"`    // why the write was Refused, or the object is Uncompared
	// PlannedWriteNumber is the number of the write in the approved plan that this write matched, counting from 1. It
	// is 0 if none matched.
	PlannedWriteNumber int                          `json:"planned,omitempty"`
	Unknown            *unknown.UnpredictableFields `json:"unknown,omitempty"`
}

// NewEntry returns the entry of a write that is about to be sent.
func NewEntry(m mutation.Mutation) Entry {
	e := Entry{
		Ref: m.Ref, Action: m.Action, IsDeletion: m.IsDeletion(), IsBookkeeping: m.IsBookkeeping, IsRollback: m.IsRollback,
		Subresource: m.Subresource, ReportDetails: m.ReportDetails, Result: Result{Outcome: InDoubt},
	}
	if m.IsBookkeeping { // A bookkeeping object's content is left out: it is never reported, and a Helm revision can take a megabyte.
		return e
	}
	e.Before = m.Live
	e.OrphansDependants = e.IsDeletion && !m.DeletesDependants()
	if m.IsApply() {
		e.ApplyManager = m.FieldManager
	}
	if !e.IsDeletion {
		e.SetsStatus = m.SetsStatus()
		e.Request = requestOf(m)
	}
	return e
}

func requestOf(m mutation.Mutation) Request {
	body, isObject := m.Body.(object.Object)
	switch {
	case m.Live == nil && m.Target != nil:
		return Request{Object: m.Target, SetsAllFields: true}
	case isObject && m.IsApply():
		dropped := ownership.FieldsNoLongerApplied(m.Live, body, m.FieldManager)
		return Request{Object: body, SetsAllFields: true, DroppedPaths: pathsOfFields(m.Live, dropped)}
	case m.Target != nil:
		return Request{Object: m.Target}
	}
	target, _ := predict.ObjectAfterWrite(m.Live, m) // If the patch cannot be applied locally, the server will reject it too.
	return Request{Object: target}
}

func pathsOfFields(live object.Object, fields []merge.KeyedPath) (paths []object.Path) {
	for _, field := range fields {
		if path := field.IndexedPathIn(live); path != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// RecordResult records the result of a write in its entry.
func (e *Entry) RecordResult(m mutation.Mutation, result mutation.SendResult, err error) {
	e.Response = result.Response
	e.PredictionReason = result.PredictionReason
	switch {
	case mutation.IsUnknownOutcome(err):
		e.Outcome = InDoubt
	case err != nil:
		e.Outcome = Rejected
		return
	default:
		e.Outcome = Written
	}
	if e.IsDeletion || e.IsBookkeeping {
		return
	}
	// An object that was read back after a lost response may include other clients' writes, so the result is computed
	// locally.
	if e.After = result.Response; e.After == nil || result.Recovered && m.Live != nil && m.Target != nil {
		e.After, _ = predict.ObjectAfterWrite(m.Live, m)
	}
}

// MayHaveHappened reports whether the write has, or may have, been carried out.
func (e Entry) MayHaveHappened() bool { return e.Outcome == Written || e.Outcome == InDoubt }

// ObjectAfter returns the object after the write, or nil after a deletion. If no response arrived, it returns the requested
// object.
func (e Entry) ObjectAfter() object.Object {
	if e.After != nil || e.IsDeletion {
		return e.After
	}
	return e.Request.Object
}

// RealObjectBefore returns the object as it is in the real cluster, ignoring earlier writes of the same preview. It is
// nil if there is none.
func (e Entry) RealObjectBefore() object.Object {
	if e.BeforeIsSimulated {
		return e.Stored
	}
	return e.Before
}

// ChangesObject reports whether the write changed the object. A different status counts only if the write itself sets the
// status, because controllers update it all the time.
func (e Entry) ChangesObject() bool {
	after := e.ObjectAfter()
	return e.IsBookkeeping || e.Before == nil || e.IsDeletion || object.DiffersIgnoringStatus(e.Before, after) ||
		e.SetsStatus && !object.Equal(e.Before["status"], after["status"])
}

// HookReplacesValuableObject reports whether writing a Helm hook would replace an object that is not safe to discard: a
// kind that stores data, an object with lasting dependants, a custom resource, or an object of the same name that is
// not a hook.
func (e Entry) HookReplacesValuableObject() bool {
	_, builtin := schema.TypeOfKind(e.Ref.APIVersion, e.Ref.Kind)
	// Before has no UID if the user may not read the hook. Helm itself does not need that permission.
	isStranger := e.Before.UID() != "" && e.Before.Annotation(object.HelmHookAnnotation) == ""
	return isStranger || !builtin || object.IsDataBearingKind(e.Ref) || len(e.Cascade.NonEphemeral()) > 0
}
