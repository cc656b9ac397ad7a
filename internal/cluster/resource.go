package cluster

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/object"
)

// Resource is one kind as the server serves it.
type Resource struct {
	APIVersion string
	Kind       string
	Plural     string
	Namespaced bool

	// Only discovery fills these.
	Singular   string
	ShortNames []string
	Categories []string
	Verbs      []string
	Preferred  bool
}

// Ref names an object of this resource, dropping a namespace that does not apply.
func (r Resource) Ref(namespace, name string) object.Ref {
	if !r.Namespaced {
		namespace = ""
	}
	return object.Ref{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: namespace, Name: name}
}

// Group returns the API group, which is "" for the core group.
func (r Resource) Group() string { return r.Ref("", "").Group() }

// Readable reports whether objects can be read back; a SelfSubjectAccessReview cannot.
func (r Resource) Readable() bool { return r.Verbs == nil || slices.Contains(r.Verbs, "get") }

// CollectionPath returns the path of the resource in a namespace, or in all of them.
func (r Resource) CollectionPath(namespace string) (string, error) {
	path := versionPath(r.APIVersion)
	if r.Namespaced && namespace != "" {
		if err := checkSegment("namespace", namespace); err != nil {
			return "", err
		}
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	return path + "/" + r.Plural, nil
}

// Path returns the path of one object. It refuses an empty name, which would address them all.
func (r Resource) Path(namespace, name string) (string, error) {
	if r.Namespaced && namespace == "" {
		return "", r.namespaceRequired()
	}
	if err := checkSegment("name", name); err != nil {
		return "", err
	}
	path, err := r.CollectionPath(namespace)
	return path + "/" + url.PathEscape(name), err
}

func (r Resource) namespaceRequired() error {
	// Playbooks match the phrase.
	return fmt.Errorf("Namespace is required for %s.%s; set namespace, or name one in the kubeconfig's context", r.APIVersion, r.Kind)
}

func checkSegment(what, value string) error {
	if value == "" {
		return fmt.Errorf("the %s is empty", what)
	}
	if problems := rest.IsValidPathSegmentName(value); len(problems) > 0 {
		return fmt.Errorf("the %s %q %s", what, value, strings.Join(problems, " and "))
	}
	return nil
}

func versionPath(apiVersion string) string {
	group, version, named := strings.Cut(apiVersion, "/")
	if named {
		return "/apis/" + url.PathEscape(group) + "/" + url.PathEscape(version)
	}
	return "/api/" + url.PathEscape(apiVersion)
}

// ServedBy returns the resources that a CustomResourceDefinition asks the server to serve.
func ServedBy(crd object.Object) []Resource {
	var served []Resource
	for _, version := range crd.Objects("spec", "versions") {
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
