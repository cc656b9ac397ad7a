package preview

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// previewCreate previews a create. stored is the live object of the same name that an earlier previewed write deleted, or
// nil. The server still has that object, so it reports the name as taken.
func (l *Layer) previewCreate(ctx context.Context, stored object.Object, m mutation.Mutation) (mutation.SendResult, error) {
	if l.namespaceIsNew(m.Ref.Namespace) {
		return l.previewInSubstituteNamespace(ctx, m)
	}
	if err := l.requireNamespace(m); err != nil {
		return mutation.SendResult{}, err
	}
	if stored == nil {
		return l.below.DryRun(ctx, m)
	}
	body, _ := m.Body.(object.Object)
	// The server validates and admits a new object before it checks the name, so an "already exists" error means that
	// the object is valid.
	_, err := l.below.DryRun(ctx, mutation.NewCreate(m.Resource, body, m.Options))
	if err != nil && !servertext.IsBlockedByOldObject(stored, err) {
		return mutation.SendResult{}, err
	}
	return mutation.SendResult{Response: l.withDefaults(ctx, m, body)}, nil
}

// withDefaults gets the server's defaults for an object whose name is taken, by a dry run under a generated name.
// Without them, the diff would show every default as removed.
func (l *Layer) withDefaults(ctx context.Context, m mutation.Mutation, body object.Object) object.Object {
	standIn := body.Copy()
	standIn.Delete("metadata", "name")
	standIn.Set("hawser-", "metadata", "generateName")
	renamed := mutation.NewCreate(m.Resource, standIn, m.Options)
	renamed.WarningSubject = m.WarningSubject
	result, err := l.below.DryRun(ctx, renamed)
	if err != nil || result.Response.Name() == "" {
		body = body.Copy()
		body.MergeStringDataIntoData()
		if body.GroupKind() == object.CRD {
			predict.SetCRDDefaults(body)
		}
		return body
	}
	filled := result.Response
	name := result.Response.Name()
	object.ReplaceScalars(filled, func(scalar any) any {
		if scalar == name {
			return m.Ref.Name
		}
		return scalar
	})
	filled.Delete("metadata", "generateName")
	return filled
}

func (l *Layer) namespaceEntry(name string) (entry, bool) {
	for _, ref := range predict.RefsThatCreateNamespace(name) {
		if e, remembered := l.previewed.entry(ref); remembered {
			return e, true
		}
	}
	return entry{}, false
}

func (l *Layer) namespaceIsNew(name string) bool {
	e, _ := l.namespaceEntry(name)
	return e.Now != nil && e.Fresh
}

// requireNamespace returns the server's NotFound error if the preview has deleted the object's namespace.
func (l *Layer) requireNamespace(m mutation.Mutation) error {
	if e, remembered := l.namespaceEntry(m.Ref.Namespace); remembered && e.Now == nil {
		return cluster.NewNotFoundError(object.MustBuiltinResource("Namespace"), m.Ref.Namespace)
	}
	return nil
}
