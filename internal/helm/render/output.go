package render

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Output holds the parsed objects and hooks of a revision, normalised for comparison.
type Output []KeyedObject

// KeyedObject is a rendered object, with a key that is unique within its Output.
type KeyedObject struct {
	Key string
	object.Object
}

// OutputOf parses a revision's manifest and hooks into an Output.
func (r *Renderer) OutputOf(rev *revision.Revision) (Output, error) {
	documents, err := revision.Parse("", rev.Manifest, true)
	if err != nil {
		return nil, err
	}
	hooks, err := revision.Hooks(rev, true)
	var out Output
	seen := map[string]bool{}
	for _, d := range append(documents, hooks...) {
		r.store.Secrets.AddFromObjects(d.Object)
		decodeData(d.Object)
		key := r.Release.Key(d.Object)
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

// RenderAny tries each case in turn, and returns the first render that succeeds. A chart may fail on purpose, for
// example in an upgrade that cannot look up its password.
func (r *Renderer) RenderAny(ctx context.Context, cases ...Variant) (rev *revision.Revision, err error) {
	for _, s := range cases {
		if rev, err = r.Render(ctx, s); err == nil {
			break
		}
	}
	return rev, err
}

// Output renders like RenderAny, and parses the result.
func (r *Renderer) Output(ctx context.Context, cases ...Variant) (Output, error) {
	rev, err := r.RenderAny(ctx, cases...)
	if err != nil {
		return nil, err
	}
	return r.OutputOf(rev)
}

// ByKey returns the objects by their keys.
func (out Output) ByKey() map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, k := range out {
		objects[k.Key] = k.Object
	}
	return objects
}
