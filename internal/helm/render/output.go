package render

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ParsedManifests holds the parsed objects and hooks of a revision, normalised for comparison.
type ParsedManifests []KeyedObject

// KeyedObject is a rendered object, with a key that is unique within its ParsedManifests.
type KeyedObject struct {
	Key string
	object.Object
}

// ParseRevision parses a revision's manifest and hooks into a ParsedManifests.
func (r *Renderer) ParseRevision(rev *revision.Revision) (ParsedManifests, error) {
	documents, err := revision.Parse("", rev.Manifest, true)
	if err != nil {
		return nil, err
	}
	hooks, err := revision.ParseHooks(rev, true)
	var out ParsedManifests
	seen := map[string]bool{}
	for _, d := range append(documents, hooks...) {
		r.store.Secrets.AddFromObjects(d.Object)
		decodeData(d.Object)
		key := r.Release.ObjectKey(d.Object)
		for seen[key] { // Hooks for different events may have the same name.
			key += "+"
		}
		seen[key] = true
		out = append(out, KeyedObject{key, d.Object})
	}
	// Helm 3 and Helm 4 order kinds differently.
	slices.SortStableFunc(out, func(a, b KeyedObject) int { return cmp.Compare(a.Kind(), b.Kind()) })
	return out, err
}

// decodeData decodes a Secret's base64 values, so that they can be compared line by line.
func decodeData(o object.Object) {
	o.MergeStringDataIntoData()
	if o.GroupKind() != object.Secret {
		return
	}
	for key := range o.Map("data") {
		if plain, err := base64.StdEncoding.DecodeString(o.String("data", key)); err == nil && len(plain) > 0 {
			o.Set(string(plain), "data", key)
		}
	}
}

// RenderFirstThatSucceeds tries each case in turn, and returns the first render that succeeds. A chart may fail on
// purpose, for example in an upgrade that cannot look up its password.
func (r *Renderer) RenderFirstThatSucceeds(ctx context.Context, variants ...RandomnessVariant) (rev *revision.Revision, err error) {
	for _, s := range variants {
		if rev, err = r.Render(ctx, s); err == nil {
			break
		}
	}
	return rev, err
}

// RenderAndParse renders like RenderFirstThatSucceeds, and parses the result.
func (r *Renderer) RenderAndParse(ctx context.Context, variants ...RandomnessVariant) (ParsedManifests, error) {
	rev, err := r.RenderFirstThatSucceeds(ctx, variants...)
	if err != nil {
		return nil, err
	}
	return r.ParseRevision(rev)
}

// ObjectsByKey returns the objects by their keys.
func (out ParsedManifests) ObjectsByKey() map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, k := range out {
		objects[k.Key] = k.Object
	}
	return objects
}
