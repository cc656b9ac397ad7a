package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

func crdOf(resource object.Resource) object.Ref {
	return object.MustBuiltinResource("CustomResourceDefinition").RefTo("", resource.CRDName())
}

// newSchema reports whether a dry run would check a custom resource against an outdated CRD, or against none, because
// the CRD was created or changed in the preview. It returns the previewed CRD, if there is one.
func (l *Layer) newSchema(m mutation.Mutation) (crd object.Object, isNew bool) {
	e, _ := l.previewed.entry(crdOf(m.Resource))
	changed := e.Now != nil && (e.Fresh || !m.IsDeletion() && !object.Equal(e.Stored["spec"], e.Now["spec"]))
	return e.Now, changed || l.isUnserved(m.Resource)
}

// applyNewSchema applies a previewed CRD's defaults and pruning to objects in place, as the server does on every read
// once the CRD has changed.
func (l *Layer) applyNewSchema(resource object.Resource, query cluster.Query, objects ...object.Object) {
	crd, isNew := l.newSchema(mutation.Mutation{Resource: resource})
	for _, o := range objects {
		if isNew && crd != nil && o != nil && !query.MetadataOnly {
			schema.FromCRD(crd, resource.APIVersion).PruneAndDefault(o)
		}
	}
}

// previewByCRD validates, prunes and defaults a custom resource locally, using a CRD that exists only in the preview.
func (l *Layer) previewByCRD(e entry, m mutation.Mutation, crd object.Object) (mutation.SendResult, error) {
	if crd == nil {
		return predictedFrom(e, m, "the server cannot check it until its CRD exists")
	}
	result, err := predictedFrom(e, m, "it is checked by the schema of its new CRD, but not by the rules or webhooks of that")
	if err != nil || m.IsDeletion() {
		return result, err
	}
	if err := l.requireNamespace(m); err != nil && l.reasonToPredict(m, err) == "" {
		return mutation.SendResult{}, err
	}
	unknown, err := predict.AdmitCustomResource(result.Response, e.Now, crd, m)
	for _, warning := range unknown {
		l.Warn(m.Ref.String() + ": " + warning)
	}
	return result, err
}

// previewedResources returns the resources that the previewed CRDs would serve.
func (l *Layer) previewedResources() []object.Resource {
	var resources []object.Resource
	for _, e := range l.previewed.ofKind(object.CRD, "") {
		resources = append(resources, object.ResourcesServedBy(e.Now)...)
	}
	return resources
}

// isNoLongerServed reports whether a previewed write has deleted a resource's CRD, or stopped serving its version.
func (l *Layer) isNoLongerServed(resource object.Resource) bool {
	e, remembered := l.previewed.entry(crdOf(resource))
	return remembered && !slices.ContainsFunc(object.ResourcesServedBy(e.Now), func(r object.Resource) bool {
		return r.APIVersion == resource.APIVersion
	})
}

func (l *Layer) isUnserved(resource object.Resource) bool {
	_, unserved := l.unserved.Load(resource.RefTo("", ""))
	return unserved
}

// Resolve finds the API resource for a kind, taking previewed CRDs into account.
func (l *Layer) Resolve(ctx context.Context, apiVersion, kind string) (object.Resource, error) {
	resource, err := l.below.Resolve(ctx, apiVersion, kind)
	if err == nil && l.isNoLongerServed(resource) {
		return object.Resource{}, &cluster.NotServedError{APIVersion: apiVersion, Kind: kind}
	}
	if !cluster.IsNotServed(err) {
		return resource, err
	}
	atVersion := slices.DeleteFunc(l.previewedResources(), func(r object.Resource) bool { return !r.MatchesAPIVersion(apiVersion) })
	if matches := object.ResourcesNamed(atVersion, kind); len(matches) > 0 {
		l.unserved.Store(matches[0].RefTo("", ""), true)
		return matches[0], nil
	}
	return resource, err
}

// ResolveOrAssumeCRD is like Resolve, but if a custom kind is not served, it warns and assumes that an earlier step will
// have installed the CRD.
func (l *Layer) ResolveOrAssumeCRD(ctx context.Context, ref object.Ref) (object.Resource, error) {
	resource, err := l.Resolve(ctx, cmp.Or(ref.APIVersion, "v1"), ref.Kind)
	if !cluster.IsNotServed(err) || l.Strict || !strings.Contains(ref.Group(), ".") {
		return resource, err
	}
	catalog, err := l.DiscoverAPIs(ctx)
	if err == nil {
		err = catalog.ConfirmNotServed(ref.APIVersion, ref.Kind)
	}
	if err != nil {
		return object.Resource{}, err
	}
	resource = object.Resource{
		APIVersion: ref.APIVersion,
		Kind:       ref.Kind,
		Plural:     strings.ToLower(ref.Kind),
		Namespaced: ref.Namespace != "",
	}
	l.unserved.Store(resource.RefTo("", ""), true)
	l.Warn(fmt.Sprintf("%s %s is not served and is not defined here, so its changes are predicted; "+
		"a real run fails if the cluster does not serve it by then", ref.APIVersion, ref.Kind))
	return resource, nil
}

// DiscoverAPIs returns what the cluster would serve after the previewed writes.
func (l *Layer) DiscoverAPIs(ctx context.Context) (*cluster.APICatalog, error) {
	below, err := l.below.DiscoverAPIs(ctx)
	if err != nil {
		return nil, err
	}
	catalog := *below
	catalog.Resources = slices.DeleteFunc(slices.Clone(below.Resources), l.isNoLongerServed)
	for _, resource := range l.previewedResources() {
		if slices.ContainsFunc(below.Resources, func(r object.Resource) bool { return r.RefTo("", "") == resource.RefTo("", "") }) {
			continue
		}
		l.unserved.Store(resource.RefTo("", ""), true)
		catalog.Resources = append(slices.Clip(catalog.Resources), resource)
		if !slices.Contains(catalog.Groups, resource.Group()) {
			catalog.Groups = append(slices.Clip(catalog.Groups), resource.Group())
		}
	}
	return &catalog, nil
}

// GroupsOfPreviewedCRDs returns the API groups in which the preview has written or deleted a CRD.
func (l *Layer) GroupsOfPreviewedCRDs() (groups []string) {
	for _, e := range l.previewed.ofKind(object.CRD, "") {
		group := cmp.Or(e.Now.String("spec", "group"), e.Stored.String("spec", "group"))
		if group != "" && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}
