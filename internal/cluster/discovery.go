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

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const acceptAggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// APICatalog is the result of API discovery: every group and resource that a cluster serves.
type APICatalog struct {
	Groups       []string          // API groups in the server's order; the core group is ""
	Resources    []object.Resource // ordered by group, and within a group by version priority
	Subresources []object.Resource // such as deployments/scale, each with the kind that it returns
	Unavailable  []string          // API versions whose aggregated API server did not answer
}

// discovery caches the results of API discovery for the life of the client.
type discovery struct {
	sync.Mutex
	versions map[string][]object.Resource
	catalog  *APICatalog
}

// InvalidateDiscovery clears the discovery cache. Call it after a CRD has been created or deleted.
func (c *Client) InvalidateDiscovery() {
	c.discovery.Lock()
	defer c.discovery.Unlock()
	c.discovery.versions = nil
	c.discovery.catalog = nil
}

func (c *Client) resourcesAt(ctx context.Context, apiVersion string) ([]object.Resource, error) {
	c.discovery.Lock()
	defer c.discovery.Unlock()
	if resources, known := c.discovery.versions[apiVersion]; known {
		return resources, nil
	}
	resources, _, err := c.fetchVersion(ctx, apiVersion, false)
	if apierrors.IsNotFound(err) {
		err = c.confirmVersionNotServed(ctx, apiVersion, err)
	}
	if err != nil {
		return nil, err
	}
	if c.discovery.versions == nil {
		c.discovery.versions = map[string][]object.Resource{}
	}
	c.discovery.versions[apiVersion] = resources
	return resources, nil
}

func (c *Client) fetchVersion(ctx context.Context, apiVersion string, once bool) (resources, subresources []object.Resource, err error) {
	var list metav1.APIResourceList
	if err := c.getJSON(ctx, Request{Path: versionPath(apiVersion), noRetry: once}, &list); err != nil {
		return nil, nil, fmt.Errorf("cannot discover the API %s: %w", apiVersion, err)
	}
	if list.APIResources == nil && list.GroupVersion == "" {
		return nil, nil, c.notKubernetesError(errors.New("its answer is not a list of resources"))
	}
	for _, r := range list.APIResources {
		if strings.Contains(r.Name, "/") {
			subresources = append(subresources, object.Resource{APIVersion: apiVersion, Kind: r.Kind, Plural: r.Name})
		} else {
			resources = append(resources, object.Resource{
				APIVersion: apiVersion, Kind: r.Kind, Plural: r.Name, Namespaced: r.Namespaced,
				Singular: r.SingularName, ShortNames: r.ShortNames, Categories: r.Categories, Verbs: r.Verbs,
			})
		}
	}
	return resources, subresources, nil
}

// DiscoverAPIs runs full API discovery. That takes two requests from Kubernetes 1.27 on, and one more for each API version
// on older servers. A broken aggregated API is listed as unavailable and is not an error.
func (c *Client) DiscoverAPIs(ctx context.Context) (*APICatalog, error) {
	c.discovery.Lock()
	defer c.discovery.Unlock()
	return c.catalog(ctx)
}

// catalog is DiscoverAPIs for callers that already hold the discovery lock.
func (c *Client) catalog(ctx context.Context) (*APICatalog, error) {
	if c.discovery.catalog != nil {
		return c.discovery.catalog, nil
	}
	catalog := &APICatalog{}
	for _, root := range []string{"/api", "/apis"} {
		if err := c.discoverRoot(ctx, root, catalog); err != nil {
			return nil, fmt.Errorf("cannot discover the cluster's APIs: %w", err)
		}
	}
	if !slices.Contains(catalog.Groups, "") {
		return nil, c.notKubernetesError(errors.New("it has no core API"))
	}
	c.discovery.catalog = catalog
	return catalog, nil
}

func (c *Client) discoverRoot(ctx context.Context, root string, catalog *APICatalog) error {
	var answer struct {
		Items    []discoveryv2.APIGroupDiscovery `json:"items"`
		Groups   []metav1.APIGroup               `json:"groups"`
		Versions []string                        `json:"versions"`
	}
	if err := c.getJSON(ctx, Request{Path: root, Accept: acceptAggregated}, &answer); apierrors.IsNotFound(err) {
		return c.wrongAddressError(err)
	} else if err != nil {
		return err
	}
	for _, group := range answer.Items {
		catalog.addAggregated(group)
	}
	for _, version := range answer.Versions {
		core := metav1.GroupVersionForDiscovery{GroupVersion: version}
		answer.Groups = append(answer.Groups, metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{core}, PreferredVersion: core})
	}
	err := c.discoverOneByOne(ctx, answer.Groups, catalog)
	return cmp.Or(context.Cause(ctx), err)
}

func (catalog *APICatalog) addAggregated(group discoveryv2.APIGroupDiscovery) {
	catalog.Groups = append(catalog.Groups, group.Name)
	for i, version := range group.Versions {
		apiVersion := strings.TrimPrefix(group.Name+"/"+version.Version, "/")
		if version.Freshness == discoveryv2.DiscoveryFreshnessStale {
			catalog.Unavailable = append(catalog.Unavailable, apiVersion)
			continue
		}
		for _, r := range version.Resources {
			for _, sub := range r.Subresources {
				if sub.ResponseKind != nil {
					subresource := object.Resource{
						APIVersion: apiVersion,
						Kind:       sub.ResponseKind.Kind,
						Plural:     r.Resource + "/" + sub.Subresource,
					}
					catalog.Subresources = append(catalog.Subresources, subresource)
				}
			}
			if r.ResponseKind != nil && r.ResponseKind.Kind != "" {
				catalog.Resources = append(catalog.Resources, object.Resource{
					APIVersion: apiVersion,
					Kind:       r.ResponseKind.Kind,
					Plural:     r.Resource,
					Namespaced: r.Scope == discoveryv2.ScopeNamespace,
					Singular:   r.SingularResource,
					ShortNames: r.ShortNames,
					Categories: r.Categories,
					Verbs:      r.Verbs,
					Preferred:  i == 0,
				})
			}
		}
	}
}

func (c *Client) discoverOneByOne(ctx context.Context, groups []metav1.APIGroup, catalog *APICatalog) error {
	type answer struct {
		apiVersion              string
		preferred               bool
		resources, subresources []object.Resource
		err                     error
	}
	var answers []*answer
	var running sync.WaitGroup
	for _, group := range groups {
		catalog.Groups = append(catalog.Groups, group.Name)
		for _, version := range group.Versions {
			a := &answer{apiVersion: version.GroupVersion, preferred: version == group.PreferredVersion}
			answers = append(answers, a)
			running.Go(func() { a.resources, a.subresources, a.err = c.fetchVersion(ctx, a.apiVersion, true) })
		}
	}
	running.Wait()
	for _, a := range answers {
		if apierrors.IsTooManyRequests(a.err) { // The API exists but is throttled, so its kinds must not be reported as unserved.
			return a.err
		}
		catalog.Subresources = append(catalog.Subresources, a.subresources...)
		if a.err != nil && !isNotFoundFromAPIServer(a.err) { // A 404 means that the version has just been removed.
			catalog.Unavailable = append(catalog.Unavailable, a.apiVersion)
		}
		for _, resource := range a.resources {
			resource.Preferred = a.preferred
			catalog.Resources = append(catalog.Resources, resource)
		}
	}
	return nil
}

func (c *Client) getJSON(ctx context.Context, request Request, into any) error {
	body, err := c.Do(ctx, request)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return c.notKubernetesError(err)
	}
	return nil
}

func (c *Client) notKubernetesError(err error) error {
	return fmt.Errorf("%s did not answer as a Kubernetes API server does: %w",
		c.Config.REST.Host, cmp.Or(err, errors.New("the answer is empty")))
}

// IsServedNow reports whether the server serves a resource right now, bypassing the discovery cache.
func (c *Client) IsServedNow(ctx context.Context, resource object.Resource) bool {
	resources, _, _ := c.fetchVersion(ctx, resource.APIVersion, true)
	return slices.ContainsFunc(resources, func(r object.Resource) bool { return r.Plural == resource.Plural })
}
