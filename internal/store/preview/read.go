package preview

import (
	"cmp"
	"context"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// containerDeletedAt returns the PreviewedObjects's clock at the latest previewed deletion of a namespace or of a
// resource's CRD, or 0 if neither was deleted. Objects written before that time are gone.
func (l *Layer) containerDeletedAt(resource object.Resource, namespace string) int64 {
	crd, _ := l.previewed.entry(crdOf(resource))
	holder, _ := l.namespaceEntry(namespace)
	return max(crd.Deleted, holder.Deleted)
}

// current returns an entry's object, or nil if it has been deleted, either directly or along with its namespace, CRD or
// owners.
func (l *Layer) current(ctx context.Context, resource object.Resource, e entry) object.Object {
	if e.Now == nil || l.containerDeletedAt(resource, e.Now.Namespace()) > e.Written || l.isGarbageCollected(ctx, e.Now) {
		return nil
	}
	return e.Now
}

// isGarbageCollected reports whether the garbage collector would delete an object after the previewed deletions. For
// example, a pod is collected once its ReplicaSet's Deployment is deleted.
func (l *Layer) isGarbageCollected(ctx context.Context, o object.Object) bool {
	owners := o.MapsAt("metadata", "ownerReferences")
	if len(owners) == 0 || !l.previewed.wasDeletedWithDependants("") {
		return false
	}
	return !slices.ContainsFunc(owners, func(owner object.Object) bool { return !l.isOwnerDeleted(ctx, o.Namespace(), owner) })
}

func (l *Layer) isOwnerDeleted(ctx context.Context, namespace string, owner object.Object) bool {
	uid := owner.String("uid")
	if l.previewed.wasDeletedWithDependants(uid) {
		return true
	}
	// Storing false first also stops the recursion if owners form a cycle.
	if known, asked := l.orphaned.LoadOrStore(uid, false); asked {
		return known == true
	}
	resource, err := l.below.Resolve(ctx, owner.APIVersion(), owner.Kind())
	if err != nil {
		return false
	}
	// An owner that cannot be read is assumed to still exist.
	live, _ := l.below.Get(ctx, resource, cluster.Query{Namespace: namespace, Name: owner.String("name"), MetadataOnly: true})
	gone := l.isGarbageCollected(ctx, live)
	l.orphaned.Store(uid, gone)
	return gone
}

// onlyInMemory reports whether all objects of a resource in a namespace come from the preview, so that the server need
// not be asked.
func (l *Layer) onlyInMemory(resource object.Resource, namespace string) bool {
	return l.isUnserved(resource) || l.containerDeletedAt(resource, namespace) > 0 || l.namespaceIsNew(namespace)
}

// get returns an object as it would be after the previewed writes, without assuming any reaction from controllers.
func (l *Layer) get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error) {
	ref := resource.RefTo(query.Namespace, query.Name)
	if e, remembered := l.previewed.entry(ref); remembered {
		return l.asRead(l.current(ctx, resource, e), resource, query), nil
	}
	if l.onlyInMemory(resource, ref.Namespace) {
		return nil, nil
	}
	live, err := l.below.Get(ctx, resource, query)
	if l.isGarbageCollected(ctx, live) {
		return nil, nil
	}
	l.applyNewSchema(resource, query, live)
	return live, err
}

// page returns one page of a list as it would be after the previewed writes. Previewed objects are removed from every
// page of the server's list, and their previewed versions are added to the last page.
func (l *Layer) page(
	ctx context.Context, resource object.Resource, query cluster.Query, cursor cluster.PageCursor,
) (page cluster.Page[object.Object], err error) {
	namespace := resource.RefTo(query.Namespace, "").Namespace
	if !l.onlyInMemory(resource, namespace) {
		if page, err = l.below.Page(ctx, resource, query, cursor); err != nil {
			return page, err
		}
	}
	page.Items = slices.DeleteFunc(page.Items, func(o object.Object) bool {
		_, remembered := l.previewed.entry(resource.RefTo(o.Namespace(), o.Name()))
		return remembered || l.current(ctx, resource, entry{Now: o}) == nil
	})
	l.applyNewSchema(resource, query, page.Items...)
	if page.Continue != "" || !l.previewed.hasKind(resource.GroupKind()) {
		return page, nil
	}
	matches, err := query.Matcher(resource)
	if err != nil {
		return page, err
	}
	for _, e := range l.previewed.ofKind(resource.GroupKind(), namespace) {
		if now := l.asRead(l.current(ctx, resource, e), resource, cluster.Query{}); now != nil && matches(now) {
			page.Items = append(page.Items, metadataIfAsked(now, query))
		}
	}
	sortByName(page.Items)
	return page, nil
}

func sortByName(objects []object.Object) {
	slices.SortStableFunc(objects, func(a, b object.Object) int {
		return cmp.Compare(a.Namespace()+"/"+assume.SortKey(a), b.Namespace()+"/"+assume.SortKey(b))
	})
}

// asRead returns a copy of a previewed object as a read would return it. It sets the requested apiVersion but does not
// convert the fields, which only the server can do.
func (l *Layer) asRead(remembered object.Object, resource object.Resource, query cluster.Query) object.Object {
	if remembered == nil {
		return nil
	}
	o := remembered.Copy()
	l.applyNewSchema(resource, cluster.Query{}, o)
	o["apiVersion"] = resource.APIVersion
	if l.AssumesReady {
		ready.SetReadyStatus(o)
	}
	return metadataIfAsked(o, query)
}

func metadataIfAsked(o object.Object, query cluster.Query) object.Object {
	if query.MetadataOnly {
		return o.MetadataOnly()
	}
	return o
}
