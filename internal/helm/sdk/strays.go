package sdk

import (
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// nameStrays warns of what a failed revision did not get to delete. Helm looks only at the documents
// of the newest revision, and of the one that it goes back to.
func (c Client) nameStrays(ctx context.Context, operation string, h revision.History, handled []revision.Document) (strays []object.Ref) {
	seen := map[string]bool{}
	for _, d := range handled {
		seen[c.Release.Key(d.Object)] = true
	}
	for _, rev := range h.Overlaid() {
		documents, _ := revision.Parse("", rev.Manifest, false) // The operation does not depend on it.
		for _, d := range documents {
			if seen[c.Release.Key(d.Object)] {
				continue
			}
			seen[c.Release.Key(d.Object)] = true
			if live := c.find(ctx, d.Object); c.Release.Owns(live) {
				c.Warn(fmt.Sprintf("%s: the %s leaves %s, because only revision %d has it, and the revision after that did not finish",
					c.Release, operation, live.Ref(), rev.Version))
				strays = append(strays, live.Ref())
			}
		}
	}
	return strays
}

func (c Client) find(ctx context.Context, o object.Object) object.Object {
	served, err := c.Store.ResolveExactly(ctx, o.APIVersion(), o.Kind())
	if err != nil || o.Name() == "" {
		return nil
	}
	c.Release.Place(o, served.Namespaced)
	live, _ := c.Store.Get(ctx, served, o.Namespace(), o.Name())
	return live
}
