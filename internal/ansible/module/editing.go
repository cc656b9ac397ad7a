package module

import (
	"cmp"
	"context"
	"errors"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Playbooks match this message of kubernetes.core.
var errNoKind = errors.New("'kind' option is required to specify the resource type.")

// editor connects to the cluster and returns an Editor for one kind.
func (a *ConnectionOptions) editor(ctx context.Context, t *task.Task, apiVersion, kind string) (edit.Editor, error) {
	client, err := a.Connect(t)
	if err != nil {
		return edit.Editor{}, err
	}
	if kind == "" {
		return edit.Editor{}, errNoKind
	}
	resource, err := client.Resolve(ctx, apiVersion, kind)
	return edit.Editor{Store: client, Resource: resource}, err
}

// refuseEmptyName fails if name is given but empty and there is no selector. Otherwise an empty variable would make the
// task change every object of the kind.
func refuseEmptyName(t *task.Task, name string, selectors ...string) error {
	if name == "" && t.Options.WasGiven("name") && joinSelectors(selectors) == "" {
		return errors.New("name is empty; give a name or a selector, or leave name out to mean every object of the kind")
	}
	return nil
}

// getOrList returns the named object, which must exist. Without a name, it returns all objects that match the
// query.
func getOrList(ctx context.Context, client *store.Store, resource object.Resource, query cluster.Query) ([]object.Object, error) {
	if query.Name != "" {
		found, err := client.GetExisting(ctx, resource, cmp.Or(query.Namespace, client.Config().Namespace), query.Name)
		return []object.Object{found}, err
	}
	found, err := client.Find(ctx, resource, query)
	return found, readError(resource, query, err)
}
