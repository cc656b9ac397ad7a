package readonly

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// admitCreation imitates the server's checks of a new object that depend on other objects: the namespace must exist,
// the name must be free, and a claim gets the default StorageClass.
func (p *Predictor) admitCreation(ctx context.Context, m mutation.Mutation, created object.Object) error {
	if err := p.checkNamespace(ctx, m); err != nil {
		return err
	}
	if created.GroupKind() == object.PersistentVolumeClaim && created.Get("spec", "storageClassName") == nil &&
		created.Annotation("volume.beta.kubernetes.io/storage-class") == "" {
		if class := p.defaultStorageClass(ctx); class != "" {
			created.Set(class, "spec", "storageClassName")
		}
	}
	// A generated name, or a name in a namespace that does not exist yet, cannot be taken.
	if m.Ref.Name == "" || m.WarningSubject != (object.Ref{}) {
		return nil
	}
	if _, isFree := p.absent.Load(m.Ref.ID()); isFree {
		return nil
	}
	taken, err := p.Client.Get(ctx, m.Resource, cluster.Query{Namespace: m.Ref.Namespace, Name: m.Ref.Name, MetadataOnly: true})
	if taken != nil {
		return cluster.NewAlreadyExistsError(m.Resource, m.Ref.Name)
	}
	return err
}

// checkNamespace fails if the object's namespace is missing or terminating. A namespace that the user may not read is
// assumed to exist.
func (p *Predictor) checkNamespace(ctx context.Context, m mutation.Mutation) error {
	namespaces, name := object.MustBuiltinResource("Namespace"), m.Ref.Namespace
	if name == "" {
		return nil
	}
	namespace, err := cachedRead(p, namespaces.RefTo("", name), func() (object.Object, error) {
		return p.Client.Get(ctx, namespaces, cluster.Query{Name: name, MetadataOnly: true})
	})
	switch {
	case apierrors.IsForbidden(err):
		return nil
	case err == nil && namespace == nil:
		return cluster.NewNotFoundError(namespaces, name)
	case namespace.IsTerminating():
		cause := fmt.Errorf("unable to create new content in namespace %s because it is being terminated", name)
		return apierrors.NewForbidden(cluster.GroupResource(m.Resource), m.Ref.Name, cause)
	}
	return err
}

// defaultStorageClass returns the name of the newest default StorageClass, or "" if there is none or the user may not list
// StorageClasses.
func (p *Predictor) defaultStorageClass(ctx context.Context) string {
	page, _ := cachedRead(p, "storage classes", func() (cluster.Page[object.Object], error) {
		query := cluster.Query{MetadataOnly: true, DropWarnings: true}
		return p.Client.Page(ctx, object.MustBuiltinResource("StorageClass"), query, cluster.PageCursor{})
	})
	classes := slices.DeleteFunc(slices.Clone(page.Items), func(class object.Object) bool {
		return class.Annotation("storageclass.kubernetes.io/is-default-class") != "true"
	})
	if len(classes) == 0 {
		return ""
	}
	return slices.MaxFunc(classes, func(a, b object.Object) int {
		return cmp.Compare(a.String("metadata", "creationTimestamp"), b.String("metadata", "creationTimestamp"))
	}).Name()
}
