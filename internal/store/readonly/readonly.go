// Package readonly computes the result of a dry run locally, for a user who may only read. It follows the API server's
// steps: merge, decode, set defaults, update managedFields, and validate. It cannot know about webhooks, admission
// policies or the rights of the user who will apply the change.
package readonly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PredictionReason is shown in reports to explain why the changes of a read-only preview are predicted rather than
// checked by the server.
const PredictionReason = "the preview is read-only"

// Predictor computes the results of dry runs for one cluster without sending them. It is safe for concurrent use.
type Predictor struct {
	Client *cluster.Client
	Warn   func(string)
	// GetCRD returns the CRD of a custom resource, or nil for a built-in kind.
	GetCRD func(context.Context, object.Resource) (object.Object, error)

	reads  sync.Map // caches reads that several writes need, as sync.OnceValues functions
	absent sync.Map // the IDs of the objects that were read and did not exist
}

// RecordAbsent records that a read found no such object, so that creating it needs no second read to check that the name
// is free. It does nothing on a nil Predictor.
func (p *Predictor) RecordAbsent(ref object.Ref) {
	if p != nil {
		p.absent.Store(ref.ID(), true)
	}
}

// DryRun returns what a dry run of the write would return. The outcome is not marked as predicted, so that a write that
// seems to change nothing stays out of the plan. If that was wrong, the guard refuses the write when the plan is
// applied.
func (p *Predictor) DryRun(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	if !m.Resource.SupportsGet() { // Only the server can answer a review, such as the SelfSubjectAccessReview of kubectl auth can-i.
		return mutation.SendResult{Response: m.Target.Copy(), PredictionReason: PredictionReason}, nil
	}
	stored, err := p.stored(ctx, m)
	if err != nil {
		return mutation.SendResult{}, err
	}
	if m.IsDeletion() {
		return mutation.SendResult{Response: stored}, checkDeletion(m, stored)
	}
	w := write{Mutation: m, stored: stored}
	w.server.Stored = stored
	var unread error
	w.server.MinorVersion = func() int {
		minor, err := p.minorVersion(ctx)
		unread = cmp.Or(unread, err)
		return minor
	}
	if w.crd, err = cachedRead(p, m.Resource.RefTo("", ""),
		func() (object.Object, error) { return p.GetCRD(ctx, m.Resource) }); err != nil {
		return mutation.SendResult{}, err
	}
	answer, err := w.outcome()
	for _, warning := range w.warnings {
		p.Warn(fmt.Sprintf("%s: %s", cmp.Or(m.WarningSubject, m.Ref), warning))
	}
	if err = cmp.Or(unread, err); err == nil && stored == nil {
		err = p.admitCreation(ctx, m, answer)
	}
	if err != nil {
		return mutation.SendResult{}, err
	}
	return mutation.SendResult{Response: answer}, nil
}

// cachedRead calls read the first time that it is given a key, and returns the cached result afterwards.
func cachedRead[T any](p *Predictor, key any, read func() (T, error)) (T, error) {
	shared, _ := p.reads.LoadOrStore(key, sync.OnceValues(read))
	return shared.(func() (T, error))()
}

// stored returns the live object that a write changes, or nil if the write creates it.
func (p *Predictor) stored(ctx context.Context, m mutation.Mutation) (object.Object, error) {
	if m.Live == nil || m.Live.UID() != "" {
		return m.Live, nil
	}
	// Helm and kubectl can patch an object without reading it first. It is read here, so this fails if the user may not
	// read it.
	stored, err := p.Client.Get(ctx, m.Resource, cluster.Query{Namespace: m.Ref.Namespace, Name: m.Ref.Name})
	if err == nil && stored == nil && !m.IsApply() {
		err = cluster.NewNotFoundError(m.Resource, m.Ref.Name)
	}
	return stored, err
}

// minorVersion returns the server's minor version, such as 34. A version that cannot be parsed counts as the newest.
func (p *Predictor) minorVersion(ctx context.Context) (int, error) {
	info, err := p.Client.ServerVersion(ctx)
	if parsed, unparsed := version.ParseGeneric(info.String("gitVersion")); unparsed == nil && parsed.Major() == 1 {
		return int(parsed.Minor()), err
	}
	return math.MaxInt, err
}

func checkDeletion(m mutation.Mutation, stored object.Object) error {
	if m.Ref.GroupKind() == object.Namespace && slices.Contains([]string{"default", "kube-system", "kube-public"}, m.Ref.Name) {
		return apierrors.NewForbidden(cluster.GroupResource(m.Resource), m.Ref.Name, errors.New("this namespace may not be deleted"))
	}
	wanted := m.DeleteOptions.Preconditions
	switch {
	case wanted == nil:
	case wanted.UID != nil && string(*wanted.UID) != stored.UID():
		return preconditionFailed(m, "UID", string(*wanted.UID), stored.UID())
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != stored.ResourceVersion():
		return preconditionFailed(m, "ResourceVersion", *wanted.ResourceVersion, stored.ResourceVersion())
	}
	return nil
}

func preconditionFailed(m mutation.Mutation, field, wanted, stored string) error {
	cause := fmt.Errorf("the %s in the precondition (%s) does not match the %[1]s in record (%[3]s)", field, wanted, stored)
	return cluster.NewConflictError(m.Resource, m.Ref.Name, cause)
}
