// Package readonly answers a dry run with reads alone, for a user who may not write. It follows the steps of the API
// server: merge, decode, default, track the managers, and validate. It knows no webhook, policy or right.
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

// Reason is why the changes of a read-only preview are predicted.
const Reason = "the preview is read-only"

// Predictor stands in for the dry runs of one cluster. It is safe for concurrent use.
type Predictor struct {
	Client *cluster.Client
	Warn   func(string)
	// Definition returns the CRD of a custom resource. It returns nil for another kind.
	Definition func(context.Context, object.Resource) (object.Object, error)

	reads  sync.Map // by what is read, a function that reads it once
	absent sync.Map // the IDs of the objects that a read has not found
}

// NoteAbsent spares the creation of an object a second look at whether its name is free. The nil Predictor does nothing.
func (p *Predictor) NoteAbsent(ref object.Ref) {
	if p != nil {
		p.absent.Store(ref.ID(), true)
	}
}

// Try returns what a dry run of a write would. The outcome does not count as predicted, so that a write which seems to
// change nothing stays out of a plan. If the prediction was wrong, the guard then refuses that write.
func (p *Predictor) Try(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	if !m.Resource.Readable() { // Only the server can answer a review, such as that of kubectl auth can-i.
		return mutation.Outcome{Answer: m.Target.Copy(), Predicted: Reason}, nil
	}
	stored, err := p.stored(ctx, m)
	if err != nil {
		return mutation.Outcome{}, err
	}
	if m.Removes() {
		return mutation.Outcome{Answer: stored}, checkDeletion(m, stored)
	}
	w := write{Mutation: m, stored: stored}
	w.server.Stored = stored
	var unread error
	w.server.Minor = func() int {
		minor, err := p.minor(ctx)
		unread = cmp.Or(unread, err)
		return minor
	}
	if w.crd, err = once(p, m.Resource.Ref("", ""), func() (object.Object, error) { return p.Definition(ctx, m.Resource) }); err != nil {
		return mutation.Outcome{}, err
	}
	answer, err := w.outcome()
	for _, warning := range w.warnings {
		p.Warn(fmt.Sprintf("%s: %s", cmp.Or(m.For, m.Ref), warning))
	}
	if err = cmp.Or(unread, err); err == nil && stored == nil {
		err = p.admitCreation(ctx, m, answer)
	}
	if err != nil {
		return mutation.Outcome{}, err
	}
	return mutation.Outcome{Answer: answer}, nil
}

// once shares a read among the writes that need it.
func once[T any](p *Predictor, key any, read func() (T, error)) (T, error) {
	shared, _ := p.reads.LoadOrStore(key, sync.OnceValues(read))
	return shared.(func() (T, error))()
}

// stored returns the object that a write meets, which is nil for a creation.
func (p *Predictor) stored(ctx context.Context, m mutation.Mutation) (object.Object, error) {
	if m.Live == nil || m.Live.UID() != "" {
		return m.Live, nil
	}
	// Helm and kubectl also write objects that the user may not read. No prediction can be made of those.
	stored, err := p.Client.Get(ctx, m.Resource, cluster.Query{Namespace: m.Ref.Namespace, Name: m.Ref.Name})
	if err == nil && stored == nil && !m.IsApply() {
		err = cluster.NotFound(m.Resource, m.Ref.Name)
	}
	return stored, err
}

// minor takes a version that it cannot parse for the newest.
func (p *Predictor) minor(ctx context.Context) (int, error) {
	info, err := p.Client.Version(ctx)
	if parsed, unparsed := version.ParseGeneric(info.String("gitVersion")); unparsed == nil && parsed.Major() == 1 {
		return int(parsed.Minor()), err
	}
	return math.MaxInt, err
}

func checkDeletion(m mutation.Mutation, stored object.Object) error {
	if m.Ref.GroupKind() == object.Namespace && slices.Contains([]string{"default", "kube-system", "kube-public"}, m.Ref.Name) {
		return apierrors.NewForbidden(cluster.GroupResource(m.Resource), m.Ref.Name, errors.New("this namespace may not be deleted"))
	}
	wanted := m.Deletion.Preconditions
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
	return cluster.Conflict(m.Resource, m.Ref.Name, cause)
}
