package preview

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// askToCreate asks about a creation, whose name the server may think is taken by stored.
func (l *Layer) askToCreate(ctx context.Context, stored object.Object, m mutation.Mutation) (mutation.Outcome, error) {
	if l.namespaceIsNew(m.Ref.Namespace) {
		return l.askInStandIn(ctx, m)
	}
	if err := l.requireNamespace(m); err != nil {
		return mutation.Outcome{}, err
	}
	if stored == nil {
		return l.below.Try(ctx, m)
	}
	body, _ := m.Body.(object.Object)
	// The server validates and admits a creation before it finds the name taken.
	_, err := l.below.Try(ctx, mutation.NewCreate(m.Resource, body, m.Options))
	if err != nil && !cluster.IsTakenBy(stored, err) {
		return mutation.Outcome{}, err
	}
	return mutation.Outcome{Answer: l.withDefaults(ctx, m, body)}, nil
}

// withDefaults lets the server fill in a body under a name that is free, so that a diff does not
// show every default as removed.
func (l *Layer) withDefaults(ctx context.Context, m mutation.Mutation, body object.Object) object.Object {
	standIn := body.Copy()
	standIn.Delete("metadata", "name")
	standIn.Set("hawser-", "metadata", "generateName")
	renamed := mutation.NewCreate(m.Resource, standIn, m.Options)
	renamed.For = m.For
	outcome, err := l.below.Try(ctx, renamed)
	if err != nil || outcome.Answer.Name() == "" {
		body = body.Copy()
		body.FoldStringData()
		if body.GroupKind() == object.CRD {
			predict.DefaultCRD(body)
		}
		return body
	}
	filled := outcome.Answer
	name := outcome.Answer.Name()
	object.Rewrite(filled, func(scalar any) any {
		if scalar == name {
			return m.Ref.Name
		}
		return scalar
	})
	filled.Delete("metadata", "generateName")
	return filled
}

func (l *Layer) namespaceEntry(name string) (entry, bool) {
	for _, ref := range predict.NamespaceMakers(name) {
		if e, remembered := l.memory.entry(ref); remembered {
			return e, true
		}
	}
	return entry{}, false
}

func (l *Layer) namespaceIsNew(name string) bool {
	e, _ := l.namespaceEntry(name)
	return e.Now != nil && e.Fresh
}

// requireNamespace refuses, as the server then would, an object in a namespace that has been deleted.
func (l *Layer) requireNamespace(m mutation.Mutation) error {
	if e, remembered := l.namespaceEntry(m.Ref.Namespace); remembered && e.Now == nil {
		return cluster.NotFound(object.MustBuiltin("Namespace"), m.Ref.Namespace)
	}
	return nil
}
