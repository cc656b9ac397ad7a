package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const acceptAggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// Catalog is everything that a cluster serves.
type Catalog struct {
	Groups      []string   // in the server's order; the core group is ""
	Resources   []Resource // by group, and within a group by preference of version
	Unavailable []string   // API versions whose service did not answer
}

// discovery remembers answers for the life of the client.
type discovery struct {
	sync.Mutex
	versions map[string][]Resource
	catalog  *Catalog
}

// Forget drops what discovery found, as is needed once a CRD has come or gone.
func (c *Client) Forget() {
	c.discovery.Lock()
	defer c.discovery.Unlock()
	c.discovery.versions, c.discovery.catalog = nil, nil
}

func (c *Client) resourcesAt(ctx context.Context, apiVersion string) ([]Resource, error) {
	c.discovery.Lock()
	defer c.discovery.Unlock()
	if resources, known := c.discovery.versions[apiVersion]; known {
		return resources, nil
	}
	resources, err := c.fetchVersion(ctx, apiVersion, false)
	if err != nil {
		return nil, err
	}
	if c.discovery.versions == nil {
		c.discovery.versions = map[string][]Resource{}
	}
	c.discovery.versions[apiVersion] = resources
	return resources, nil
}

func (c *Client) fetchVersion(ctx context.Context, apiVersion string, once bool) ([]Resource, error) {
	var list metav1.APIResourceList
	if err := c.getJSON(ctx, Request{Path: versionPath(apiVersion), Once: once}, &list); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot discover the API %s: %w", apiVersion, err)
	}
	var resources []Resource
	for _, r := range list.APIResources {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources, Resource{
				APIVersion: apiVersion, Kind: r.Kind, Plural: r.Name, Namespaced: r.Namespaced,
				Singular: r.SingularName, ShortNames: r.ShortNames, Categories: r.Categories, Verbs: r.Verbs,
			})
		}
	}
	return resources, nil
}

// Catalog discovers everything: in two requests from Kubernetes 1.27 on, and before that in one
// more for each API version. A broken API service is listed as unavailable and fails nothing.
func (c *Client) Catalog(ctx context.Context) (*Catalog, error) {
	c.discovery.Lock()
	defer c.discovery.Unlock()
	if c.discovery.catalog != nil {
		return c.discovery.catalog, nil
	}
	catalog := &Catalog{}
	for _, root := range []string{"/api", "/apis"} {
		if err := c.discoverRoot(ctx, root, catalog); err != nil {
			return nil, fmt.Errorf("cannot discover the cluster's APIs: %w", err)
		}
	}
	c.discovery.catalog = catalog
	return catalog, nil
}

func (c *Client) discoverRoot(ctx context.Context, root string, catalog *Catalog) error {
	var answer struct {
		Items    []discoveryv2.APIGroupDiscovery `json:"items"`
		Groups   []metav1.APIGroup               `json:"groups"`
		Versions []string                        `json:"versions"`
	}
	if err := c.getJSON(ctx, Request{Path: root, Accept: acceptAggregated}, &answer); err != nil {
		return err
	}
	for _, group := range answer.Items {
		catalog.addAggregated(group)
	}
	for _, version := range answer.Versions {
		core := metav1.GroupVersionForDiscovery{GroupVersion: version}
		answer.Groups = append(answer.Groups, metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{core}, PreferredVersion: core})
	}
	c.discoverOneByOne(ctx, answer.Groups, catalog)
	return context.Cause(ctx)
}

func (catalog *Catalog) addAggregated(group discoveryv2.APIGroupDiscovery) {
	catalog.Groups = append(catalog.Groups, group.Name)
	for i, version := range group.Versions {
		apiVersion := strings.TrimPrefix(group.Name+"/"+version.Version, "/")
		if version.Freshness == discoveryv2.DiscoveryFreshnessStale {
			catalog.Unavailable = append(catalog.Unavailable, apiVersion)
			continue
		}
		for _, r := range version.Resources {
			if r.ResponseKind != nil && r.ResponseKind.Kind != "" {
				catalog.Resources = append(catalog.Resources, Resource{
					APIVersion: apiVersion, Kind: r.ResponseKind.Kind, Plural: r.Resource, Namespaced: r.Scope == discoveryv2.ScopeNamespace,
					Singular: r.SingularResource, ShortNames: r.ShortNames, Categories: r.Categories, Verbs: r.Verbs, Preferred: i == 0,
				})
			}
		}
	}
}

func (c *Client) discoverOneByOne(ctx context.Context, groups []metav1.APIGroup, catalog *Catalog) {
	type answer struct {
		apiVersion string
		preferred  bool
		resources  []Resource
		err        error
	}
	var answers []*answer
	var running sync.WaitGroup
	for _, group := range groups {
		catalog.Groups = append(catalog.Groups, group.Name)
		for _, version := range group.Versions {
			a := &answer{apiVersion: version.GroupVersion, preferred: version == group.PreferredVersion}
			answers = append(answers, a)
			running.Go(func() { a.resources, a.err = c.fetchVersion(ctx, a.apiVersion, true) })
		}
	}
	running.Wait()
	for _, a := range answers {
		if a.err != nil {
			catalog.Unavailable = append(catalog.Unavailable, a.apiVersion)
		}
		for _, resource := range a.resources {
			resource.Preferred = a.preferred
			catalog.Resources = append(catalog.Resources, resource)
		}
	}
}

func (c *Client) getJSON(ctx context.Context, request Request, into any) error {
	body, err := c.Do(ctx, request)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return c.notKubernetes(err)
	}
	return nil
}

func (c *Client) notKubernetes(err error) error {
	return fmt.Errorf("%s did not answer as a Kubernetes API server does: %w", c.Config.REST.Host, cmp.Or(err, errors.New("the answer is empty")))
}

// Serves asks the server afresh whether it serves a resource.
func (c *Client) Serves(ctx context.Context, resource Resource) bool {
	resources, _ := c.fetchVersion(ctx, resource.APIVersion, true)
	return slices.ContainsFunc(resources, func(r Resource) bool { return r.Plural == resource.Plural })
}
