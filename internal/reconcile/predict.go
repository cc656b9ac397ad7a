package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// A dry run cannot ask the server about an object whose namespace, CRD or other prerequisite does
// not exist yet. The functions here decide when its change is predicted locally instead.

// cannotAsk also covers a CRD that the dry run would have changed: the server would judge the
// object by the old schema.
func (r *run) cannotAsk(it *item) bool {
	return it.unserved || r.DryRun && r.changedCRD(it.Ref.GroupKind()) != nil && r.schemaChanged(it)
}

func (r *run) schemaChanged(it *item) bool {
	crd := r.latest[object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: it.resource.Plural + "." + it.Ref.Group()}.ID()]
	return crd != nil && !object.Equal(crd.stored["spec"], crd.Object["spec"])
}

// assumeServed gives an item the resource that a CRD would bring, or returns why none could.
func (r *run) assumeServed(ctx context.Context, it *item, notServed error) error {
	definition := it.definition()
	for _, other := range r.items {
		if other.Ref.GroupKind() != object.CRD || other.Object == nil {
			continue
		}
		for _, resource := range cluster.Named(cluster.ServedBy(other.Object), definition.Kind()) {
			if apiVersion := cmp.Or(definition.APIVersion(), "v1"); resource.APIVersion == apiVersion || apiVersion == "v1" && strings.HasSuffix(resource.APIVersion, "/v1") {
				r.place(it, resource)
				it.unserved = true
				return nil
			}
		}
	}
	if r.strict || !strings.Contains(definition.Ref().Group(), ".") {
		return notServed
	}
	if err := r.client.ConfirmUnserved(ctx, definition.APIVersion(), definition.Kind()); err != nil {
		return err
	}
	r.place(it, cluster.Resource{APIVersion: definition.APIVersion(), Kind: definition.Kind(), Namespaced: definition.Namespace() != ""})
	it.unserved = true
	r.Warn(fmt.Sprintf("%s %s is not served and is not defined here, so its changes are predicted; a real run fails unless an earlier step installs its CRD", definition.APIVersion(), definition.Kind()))
	return nil
}

// excuseMissing returns nil if a dry run failed only because a prerequisite is missing.
func (r *run) excuseMissing(err error) error {
	kind, name := missingPrerequisite(err)
	if !r.DryRun || name == "" {
		return err
	}
	defined := slices.ContainsFunc(r.items, func(other *item) bool {
		return other.definition().Name() == name && (other.Ref.Kind == kind || kind == object.Namespace && other.Ref.GroupKind() == openShiftProject)
	})
	if !defined && r.strict {
		return err
	}
	if !defined {
		r.Warn(fmt.Sprintf("%s %s does not exist and is not defined here, so the changes that need it are predicted; a real run fails unless an earlier step creates it", kind, name))
	}
	return nil
}

func missingPrerequisite(err error) (kind, name string) {
	status := cluster.Status(err)
	if apierrors.IsNotFound(err) && status.Details != nil {
		kind = map[string]string{"namespaces": object.Namespace, "roles": "Role", "clusterroles": "ClusterRole", "rolebindings": "Role", "clusterrolebindings": "ClusterRole"}[status.Details.Kind]
		if kind != "" {
			return kind, status.Details.Name
		}
	}
	for kind, pattern := range map[string]string{
		"ServiceAccount": `serviceaccount "([^"]+)" not found`,
		"PriorityClass":  `no PriorityClass with name (\S+) was found`,
		"RuntimeClass":   `RuntimeClass "([^"]+)" not found`,
	} {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(status.Message); match != nil && apierrors.IsForbidden(err) {
			return kind, match[1]
		}
	}
	return "", ""
}
