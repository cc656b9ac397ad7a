package preview

import (
	"context"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// Get returns an object as it would be after the previewed writes, and after Kubernetes' controllers have reacted to
// them.
func (l *Layer) Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error) {
	found, err := l.get(ctx, resource, query)
	if err != nil {
		return nil, err
	}
	work := l.controllerChanges(ctx, resource, query)
	if i := slices.IndexFunc(work.added, func(o object.Object) bool { return o.Name() == query.Name }); i >= 0 {
		found = metadataIfAsked(work.added[i], query)
	} else if found == nil || work.deletes(found) {
		return nil, nil
	}
	l.finishRead(ctx, resource, found)
	return found, nil
}

// Page returns one page of a list as it would be after the previewed writes. Pods that a controller would delete are
// removed from every page, and objects that a controller would create are added to the last page.
func (l *Layer) Page(
	ctx context.Context, resource object.Resource, query cluster.Query, cursor cluster.PageCursor,
) (cluster.Page[object.Object], error) {
	page, err := l.page(ctx, resource, query, cursor)
	if err != nil {
		return page, err
	}
	work := l.controllerChanges(ctx, resource, query)
	page.Items = slices.DeleteFunc(page.Items, work.deletes)
	if page.Continue == "" && len(work.added) > 0 {
		matches, err := query.Matcher(resource)
		if err != nil {
			return page, err
		}
		for _, o := range work.added {
			if matches(o) {
				page.Items = append(page.Items, metadataIfAsked(o, query))
			}
		}
		sortByName(page.Items)
	}
	for _, o := range page.Items {
		l.finishRead(ctx, resource, o)
	}
	return page, nil
}

// finishRead is called for each object that a read returns. It records an object that is only assumed to exist, and
// gives a previewed object its addresses if readiness is assumed.
func (l *Layer) finishRead(ctx context.Context, resource object.Resource, o object.Object) {
	if assume.IsAssumed(o) {
		ref := resource.RefTo(o.Namespace(), o.Name())
		l.assumed.Store(ref.ID(), true)
		l.previewed.recordAssumedPod(ref)
		l.noteAssumed(ref)
	} else if l.AssumesReady {
		l.assignAddresses(ctx, o)
	}
}

func (l *Layer) noteAssumed(ref object.Ref) {
	if l.OnAssumedObject != nil {
		l.OnAssumedObject(ref)
	}
}

// AssumeReady changes a previewed object in place, giving it the status and the addresses that it will have once it is
// ready.
func (l *Layer) AssumeReady(ctx context.Context, o object.Object) {
	ready.SetReadyStatus(o)
	l.assignAddresses(ctx, o)
}

// assignAddresses gives a previewed object the addresses that a controller would assign, such as a LoadBalancer's IP.
// It skips an object whose spec is unchanged, because if that has no address now, the run will not give it one.
func (l *Layer) assignAddresses(ctx context.Context, o object.Object) {
	e, _ := l.previewed.entry(o.Ref())
	if e.Now == nil || !e.Fresh && object.Equal(e.Stored["spec"], e.Now["spec"]) {
		return
	}
	if assume.AssignControllerValues(o, l.previewed.seed, func() []object.Object { return l.nodes(ctx) }) {
		l.noteAssumed(o.Ref())
	}
}

// isAssumed reports whether a read through this Layer has returned the object only because a controller is assumed to
// create it.
func (l *Layer) isAssumed(ref object.Ref) bool {
	_, found := l.assumed.Load(ref.ID())
	return found
}

// IsPodChangedByPreview reports whether the preview, or a controller reacting to it, creates, replaces or deletes the
// pod with this name. If the pod cannot be read, the answer is false.
func (l *Layer) IsPodChangedByPreview(ctx context.Context, namespace, name string) bool {
	pods := object.MustBuiltinResource("Pod")
	ref := pods.RefTo(namespace, name)
	if !l.AffectsList(pods, namespace) {
		return false
	}
	query := cluster.Query{Namespace: namespace, Name: name, MetadataOnly: true}
	found, err := l.Get(ctx, pods, query)
	if e, _ := l.previewed.entry(ref); err != nil || found != nil {
		return assume.IsAssumed(found) || e.Fresh
	}
	live, _ := l.below.Get(ctx, pods, query)
	return live != nil
}

// writeToAssumed predicts a write to an object that a controller has not created yet. The server can only be asked
// whether the user has the right to make the write.
func (l *Layer) writeToAssumed(ctx context.Context, e entry, m mutation.Mutation) (mutation.SendResult, error) {
	if err := l.checkAuthorized(ctx, m); err != nil {
		return mutation.SendResult{}, err
	}
	return predictedFrom(e, m, "a controller has yet to make it")
}

// WithoutAssumedObjects returns a view of the preview that hides the objects which controllers are only assumed to create.
func (l *Layer) WithoutAssumedObjects() Cluster { return withoutAssumptions{l} }

type withoutAssumptions struct{ *Layer }

func (u withoutAssumptions) Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error) {
	found, err := u.get(ctx, resource, query)
	if assume.IsAssumed(found) {
		return nil, err
	}
	return found, err
}

func (u withoutAssumptions) Page(
	ctx context.Context, resource object.Resource, query cluster.Query, cursor cluster.PageCursor,
) (cluster.Page[object.Object], error) {
	page, err := u.page(ctx, resource, query, cursor)
	page.Items = slices.DeleteFunc(page.Items, assume.IsAssumed)
	return page, err
}
