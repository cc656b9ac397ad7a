package cluster

import (
	"fmt"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// collectionPath returns the URL path of a resource in a namespace, or in all namespaces if namespace is empty.
func collectionPath(r object.Resource, namespace string) (string, error) {
	path := versionPath(r.APIVersion)
	if r.Namespaced && namespace != "" {
		if err := checkSegment("namespace", namespace); err != nil {
			return "", err
		}
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	return path + "/" + r.Plural, nil
}

// ObjectURLPath returns the URL path of one object. An empty name is an error, because that path would address the whole
// collection.
func ObjectURLPath(r object.Resource, namespace, name string) (string, error) {
	if r.Namespaced && namespace == "" {
		return "", namespaceRequired(r)
	}
	if err := checkSegment("name", name); err != nil {
		return "", err
	}
	path, err := collectionPath(r, namespace)
	return path + "/" + url.PathEscape(name), err
}

func namespaceRequired(r object.Resource) error {
	// Playbooks match the opening words, which are those of kubernetes.core.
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
