package object

import (
	"slices"
	"strings"
)

// Resource describes an API resource, like one row of "kubectl api-resources".
type Resource struct {
	APIVersion string
	Kind       string
	Plural     string
	Namespaced bool

	// The remaining fields are set only if the resource came from the server's discovery API.
	Singular   string
	ShortNames []string
	Categories []string
	Verbs      []string
	Preferred  bool
}

// RefTo returns the reference to an object of this resource. It drops the namespace if the resource is cluster-scoped.
func (r Resource) RefTo(namespace, name string) Ref {
	if !r.Namespaced {
		namespace = ""
	}
	return Ref{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: namespace, Name: name}
}

// Group returns the API group, which is "" for the core group.
func (r Resource) Group() string { return r.RefTo("", "").Group() }

// SupportsGet reports whether the resource supports the get verb. SelfSubjectAccessReview, for example, can only be
// created.
func (r Resource) SupportsGet() bool { return r.Verbs == nil || slices.Contains(r.Verbs, "get") }

// ResourcesServedBy returns the resources that a CustomResourceDefinition asks the server to serve.
func ResourcesServedBy(crd Object) []Resource {
	var served []Resource
	for _, version := range crd.MapsAt("spec", "versions") {
		if version.Bool("served") {
			served = append(served, Resource{
				APIVersion: crd.String("spec", "group") + "/" + version.String("name"),
				Kind:       crd.String("spec", "names", "kind"),
				Plural:     crd.String("spec", "names", "plural"),
				Namespaced: crd.String("spec", "scope") == "Namespaced",
			})
		}
	}
	return served
}

// ResourcesNamed returns the resources that a user means by a name. It tries the name as a kind, then as a plural, a
// singular and a short name, and returns the matches of the first of these that has any.
func ResourcesNamed(resources []Resource, name string) []Resource {
	for _, matches := range []func(Resource) bool{
		func(r Resource) bool { return r.Kind == name },
		func(r Resource) bool { return r.Plural == name },
		func(r Resource) bool { return r.Singular == name || strings.ToLower(r.Kind) == name },
		func(r Resource) bool { return slices.Contains(r.ShortNames, name) },
	} {
		found := slices.DeleteFunc(slices.Clone(resources), func(r Resource) bool { return !matches(r) })
		if len(found) > 0 {
			return preferReadable(found)
		}
	}
	return nil
}

// preferReadable drops each resource that does not support get, if another resource of the same API version does.
// OpenShift serves both templates and processedtemplates with the kind Template, and processedtemplates can only be
// created.
func preferReadable(resources []Resource) []Resource {
	return slices.DeleteFunc(slices.Clone(resources), func(r Resource) bool {
		return !r.SupportsGet() && slices.ContainsFunc(resources, func(other Resource) bool {
			return other.APIVersion == r.APIVersion && other.SupportsGet()
		})
	})
}

// MatchesAPIVersion reports whether the resource belongs to an apiVersion. "v1", the default of the modules'
// api_version option, also matches version v1 of any group, such as apps/v1.
func (r Resource) MatchesAPIVersion(apiVersion string) bool {
	return r.APIVersion == apiVersion || apiVersion == "v1" && strings.HasSuffix(r.APIVersion, "/v1")
}

// GroupKind returns the kind qualified by its group; see [Ref.GroupKind].
func (r Resource) GroupKind() string { return r.RefTo("", "").GroupKind() }

// GroupKindOfCRD returns the GroupKind of the objects that a CustomResourceDefinition defines.
func GroupKindOfCRD(crd Object) string {
	return crd.String("spec", "names", "kind") + "." + crd.String("spec", "group")
}

// CRDName returns the name of the CustomResourceDefinition that defines this resource, such as "widgets.example.com".
func (r Resource) CRDName() string { return r.Plural + "." + r.Group() }

// VersionOfCRD returns the item of a CustomResourceDefinition's spec.versions that matches an apiVersion, or nil.
func VersionOfCRD(crd Object, apiVersion string) Object {
	for _, version := range crd.MapsAt("spec", "versions") {
		if strings.HasSuffix(apiVersion, "/"+version.String("name")) {
			return version
		}
	}
	return nil
}
