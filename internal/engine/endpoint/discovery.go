package endpoint

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kversion "k8s.io/apimachinery/pkg/version"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// discover answers discovery and other requests that name no object. It relays the server's response, except for the
// API groups of previewed CRDs.
func (s *Session) discover(w http.ResponseWriter, request *http.Request) error {
	names := s.store.GroupsOfPreviewedCRDs()
	steps := strings.Split(strings.Trim(request.URL.Path, "/"), "/")
	if len(names) == 0 || steps[0] != "apis" || len(steps) > 1 && !slices.Contains(names, steps[1]) {
		return s.relay(w, request, false)
	}
	groups, err := s.previewedGroups(request, names)
	if err != nil {
		return err
	}
	if len(steps) == 1 {
		return s.listGroups(w, request, names, groups)
	}
	for _, group := range groups {
		if group.Name == steps[1] && len(steps) == 2 {
			respond(w, http.StatusOK, legacyGroup(group))
			return nil
		}
		for _, version := range group.Versions {
			if group.Name == steps[1] && version.Version == steps[2] {
				respond(w, http.StatusOK, legacyVersion(group.Name, version))
				return nil
			}
		}
	}
	return &cluster.NotServedError{APIVersion: strings.Join(steps[1:], "/")}
}

func (s *Session) previewedGroups(request *http.Request, names []string) (groups []discoveryv2.APIGroupDiscovery, err error) {
	catalog, err := s.store.DiscoverAPIs(request.Context())
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		group := discoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: name}}
		for _, resource := range catalog.Resources {
			version, isInGroup := strings.CutPrefix(resource.APIVersion, name+"/")
			if !isInGroup {
				continue
			}
			i := slices.IndexFunc(group.Versions, func(v discoveryv2.APIVersionDiscovery) bool { return v.Version == version })
			if i < 0 {
				i = len(group.Versions)
				group.Versions = append(group.Versions, discoveryv2.APIVersionDiscovery{Version: version})
			}
			group.Versions[i].Resources = append(group.Versions[i].Resources, describe(resource, version, s.crdOf(request, resource)))
		}
		slices.SortFunc(group.Versions, func(a, b discoveryv2.APIVersionDiscovery) int {
			return kversion.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		if len(group.Versions) > 0 {
			groups = append(groups, group)
		}
	}
	return groups, nil
}

// describe returns the discovery entry of a resource. Its names and subresources come from the CRD, if the CRD could be
// read.
func describe(resource object.Resource, version string, crd object.Object) discoveryv2.APIResourceDiscovery {
	kind := &metav1.GroupVersionKind{Group: resource.Group(), Version: version, Kind: resource.Kind}
	d := discoveryv2.APIResourceDiscovery{
		Resource: resource.Plural, ResponseKind: kind, Scope: discoveryv2.ScopeCluster,
		SingularResource: cmp.Or(crd.String("spec", "names", "singular"), resource.Singular, strings.ToLower(resource.Kind)),
		ShortNames:       resource.ShortNames, Categories: resource.Categories, Verbs: resource.Verbs,
	}
	if resource.Namespaced {
		d.Scope = discoveryv2.ScopeNamespace
	}
	if crd == nil {
		return d
	}
	d.Verbs = []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"}
	d.ShortNames, d.Categories = texts(crd.List("spec", "names", "shortNames")), texts(crd.List("spec", "names", "categories"))
	kinds := map[string]*metav1.GroupVersionKind{"status": kind, "scale": {Group: "autoscaling", Version: "v1", Kind: "Scale"}}
	for _, name := range []string{"status", "scale"} {
		if object.VersionOfCRD(crd, resource.APIVersion).Get("subresources", name) != nil {
			d.Subresources = append(d.Subresources, discoveryv2.APISubresourceDiscovery{
				Subresource: name, ResponseKind: kinds[name], Verbs: []string{"get", "patch", "update"},
			})
		}
	}
	return d
}

func texts(items []any) (all []string) {
	for _, item := range items {
		if text, isText := item.(string); isText {
			all = append(all, text)
		}
	}
	return all
}

// listGroups answers /apis with the server's groups and the previewed groups. It keeps the format of the server's
// response, which is aggregated discovery from Kubernetes 1.27 on if the client asks for it.
func (s *Session) listGroups(w http.ResponseWriter, request *http.Request, names []string, groups []discoveryv2.APIGroupDiscovery) error {
	response, err := s.fetch(request, strings.TrimPrefix(request.Header.Get("Accept"), protobufType))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	answer, err := object.Decode(body)
	if err != nil {
		return err
	}
	key, isAggregated := "groups", answer.Kind() == "APIGroupDiscoveryList"
	if isAggregated {
		key = "items"
	}
	var all []any
	for _, group := range answer.MapsAt(key) {
		if !slices.Contains(names, cmp.Or(group.Name(), group.String("name"))) {
			all = append(all, group)
		}
	}
	for _, group := range groups {
		if isAggregated {
			all = append(all, group)
		} else {
			all = append(all, legacyGroup(group))
		}
	}
	answer[key] = all
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	w.WriteHeader(response.StatusCode)
	_ = json.NewEncoder(w).Encode(answer) // An error only means that the client has disconnected.
	return nil
}

func legacyGroup(group discoveryv2.APIGroupDiscovery) metav1.APIGroup {
	plain := metav1.APIGroup{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}, Name: group.Name}
	for _, v := range group.Versions {
		version := metav1.GroupVersionForDiscovery{GroupVersion: group.Name + "/" + v.Version, Version: v.Version}
		plain.Versions = append(plain.Versions, version)
	}
	plain.PreferredVersion = plain.Versions[0]
	return plain
}

func legacyVersion(group string, version discoveryv2.APIVersionDiscovery) metav1.APIResourceList {
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}}
	list.GroupVersion = group + "/" + version.Version
	for _, r := range version.Resources {
		isNamespaced := r.Scope == discoveryv2.ScopeNamespace
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: r.Resource, SingularName: r.SingularResource, Namespaced: isNamespaced, Kind: r.ResponseKind.Kind,
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
		})
		for _, sub := range r.Subresources {
			plain := metav1.APIResource{Name: r.Resource + "/" + sub.Subresource, Namespaced: isNamespaced, Verbs: sub.Verbs}
			if plain.Kind = sub.ResponseKind.Kind; sub.Subresource == "scale" {
				plain.Group, plain.Version = sub.ResponseKind.Group, sub.ResponseKind.Version
			}
			list.APIResources = append(list.APIResources, plain)
		}
	}
	return list
}
