package recording

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// checkAccess checks with reads and dry runs that the history's namespace exists, and that the user has every right that a
// run needs up to its end. It also returns how far the API server's clock is ahead of this machine's.
func (h History) checkAccess(ctx context.Context) (clockOffset time.Duration, _ error) {
	probe := h.newSecret(h.secretName(history.Run{}, NewID()), history.Run{ID: "probe"}, nil)
	dryRun := func(m mutation.Mutation) func() error {
		return func() error {
			result, err := h.Store.DryRun(ctx, m)
			if created, unknown := time.Parse(time.RFC3339, result.Response.String("metadata", "creationTimestamp")); unknown == nil &&
				m.Verb == mutation.Post && m.Ref.Kind == object.Secret {
				clockOffset = time.Until(created.Add(time.Second / 2)) // The server rounds its time down to whole seconds.
			}
			// The server authorizes a request before it looks the object up.
			if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && m.Verb != mutation.Post {
				return nil
			}
			return err
		}
	}
	metadata := map[string]any{"namespace": h.Name.Namespace, "name": h.Name.Name}
	lock := object.Object{"apiVersion": lease.Resource.APIVersion, "kind": lease.Resource.Kind, "metadata": metadata}
	checks := []func() error{
		dryRun(mutation.NewCreate(secrets, probe, mutation.Options{})),
		dryRun(mutation.NewPatch(secrets, probe, types.MergePatchType, object.Object{}, mutation.Options{})),
		dryRun(mutation.NewDelete(secrets, probe, metav1.DeleteOptions{})),
		dryRun(mutation.NewCreate(lease.Resource, lock, mutation.Options{})),
		dryRun(mutation.NewPatch(lease.Resource, lock, types.MergePatchType, object.Object{}, mutation.Options{})),
		func() error { _, err := h.Store.Get(ctx, lease.Resource, h.Name.Namespace, h.Name.Name); return err },
		func() error { _, err := h.Store.Get(ctx, secrets, h.Name.Namespace, probe.Name()); return err },
		func() error {
			query := cluster.Query{Namespace: h.Name.Namespace, FieldSelector: "metadata.name=" + probe.Name(), MetadataOnly: true}
			_, err := h.Store.Find(ctx, secrets, query)
			return err
		},
	}
	_, err := parallel.Map(checks, len(checks), func(check func() error) (struct{}, error) { return struct{}{}, check() })
	return clockOffset, h.explainAccess(err)
}

// explainAccess adds the fix to an error from checkAccess.
func (h History) explainAccess(err error) error {
	namespace := h.Name.Namespace
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("its namespace does not exist at %s; create it first, with 'kubectl create namespace %s'",
			h.Store.Config().REST.Host, namespace)
	case servertext.IsWebhookUnreachable(err):
		return fmt.Errorf("%w; delete that webhook's configuration, or exempt the namespace %s from it", err, namespace)
	case servertext.IsForbiddenByRBAC(err):
		user := cmp.Or(servertext.DeniedUser(cluster.StatusOfError(err)), "USER")
		return fmt.Errorf("%w; grant the rights that a history needs, with 'kubectl create role hawser-history --namespace %s "+
			"--verb get,list,create,patch,delete --resource secrets,leases' and 'kubectl create rolebinding hawser-history "+
			"--namespace %[2]s --role hawser-history --user %q'", err, namespace, user)
	}
	return err
}
