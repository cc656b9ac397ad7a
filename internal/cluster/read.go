package cluster

import (
	"context"
	"net/url"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/object"
)

const (
	pageSize       = 500
	acceptMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	acceptMetaList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Query selects objects of one resource.
type Query struct {
	Namespace     string // "" is all of them
	Name          string // wins over the selectors
	LabelSelector string
	FieldSelector string
	MetadataOnly  bool
}

func (q Query) values() url.Values {
	values := url.Values{}
	if q.Name != "" {
		values.Set("fieldSelector", "metadata.name="+q.Name)
		return values
	}
	if q.LabelSelector != "" {
		values.Set("labelSelector", q.LabelSelector)
	}
	if q.FieldSelector != "" {
		values.Set("fieldSelector", q.FieldSelector)
	}
	return values
}

// Get returns one object, or nil if it does not exist.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (object.Object, error) {
	return c.get(ctx, resource, Query{Namespace: namespace, Name: name})
}

func (c *Client) get(ctx context.Context, resource Resource, query Query) (object.Object, error) {
	path, err := resource.Path(query.Namespace, query.Name)
	if err != nil {
		return nil, err
	}
	request := Request{Path: path}
	if query.MetadataOnly {
		request.Accept = acceptMetadata
	}
	found, err := c.object(ctx, resource, request)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, err
}

// object sends a request about a resource and decodes the answer.
func (c *Client) object(ctx context.Context, resource Resource, request Request) (object.Object, error) {
	body, err := c.Do(ctx, request)
	if noSuchRoute(err) {
		return nil, c.explainNoRoute(ctx, resource, err)
	} else if err != nil {
		return nil, err
	}
	decoded, err := object.Decode(body)
	if err != nil || decoded == nil {
		return nil, c.notKubernetes(err)
	}
	return decoded, nil
}

// explainNoRoute interprets a 404 that names no object. Aggregated APIs answer so for a missing
// object; otherwise the kind is not served, or the address is not an API server's at all.
func (c *Client) explainNoRoute(ctx context.Context, resource Resource, notFound error) error {
	resources, err := c.fetchVersion(ctx, resource.APIVersion, false)
	switch {
	case err != nil:
		return err
	case len(Named(resources, resource.Kind)) > 0:
		return notFound
	case len(resources) == 0 && resource.APIVersion == "v1":
		return c.notKubernetes(errNoCoreAPI)
	}
	return &NotServedError{resource.APIVersion, resource.Kind}
}

// Page is one part of a list.
type Page struct {
	Items           []object.Object
	ResourceVersion string
	Continue        string // "" on the last page
	Remaining       int64  // after this page, if the server says
}

// ListPage reads one page. Every item has its kind and apiVersion.
func (c *Client) ListPage(ctx context.Context, resource Resource, query Query, limit int, token string) (Page, error) {
	path, err := resource.CollectionPath(query.Namespace)
	if err != nil {
		return Page{}, err
	}
	request := Request{Path: path, Query: query.values()}
	if limit > 0 {
		request.Query.Set("limit", strconv.Itoa(limit))
	}
	if token != "" {
		request.Query.Set("continue", token)
	}
	if query.MetadataOnly {
		request.Accept = acceptMetaList
	}
	list, err := c.object(ctx, resource, request)
	if err != nil {
		return Page{}, err
	}
	page := Page{
		Items:           list.Objects("items"),
		ResourceVersion: list.ResourceVersion(),
		Continue:        list.String("metadata", "continue"),
		Remaining:       list.Int("metadata", "remainingItemCount"),
	}
	// An Ansible operator's cache sends everything at once, with a token that leads nowhere.
	if page.Continue == "continue-not-supported" {
		page.Continue = ""
	}
	for _, item := range page.Items {
		if item.Kind() == "" {
			item["apiVersion"], item["kind"] = resource.APIVersion, resource.Kind
		}
	}
	return page, nil
}

// Find returns what a query selects: the named object, if it exists, or every match.
func (c *Client) Find(ctx context.Context, resource Resource, query Query) ([]object.Object, error) {
	return Collect(ctx, c, resource, query, func(o object.Object) object.Object { return o })
}

// Collect is Find with each object converted as its page arrives, so that a long list need not be
// held in decoded form.
func Collect[T any](ctx context.Context, c *Client, resource Resource, query Query, convert func(object.Object) T) ([]T, error) {
	collected := []T{}
	add := func(o object.Object) {
		if query.MetadataOnly { // also where a proxy ignored the Accept header
			o = Metadata(o)
		}
		collected = append(collected, convert(o))
	}
	if query.Name != "" {
		found, err := c.get(ctx, resource, query)
		if found != nil {
			add(found)
		}
		return collected, err
	}
	for limit, token := pageSize, ""; ; {
		page, err := c.ListPage(ctx, resource, query, limit, token)
		if token != "" && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) {
			// Start again in one piece, which needs no token that could expire.
			collected, limit, token = collected[:0], 0, ""
			continue
		} else if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			add(item)
		}
		if token = page.Continue; token == "" {
			return collected, nil
		}
	}
}

// Metadata returns an object as the server does for a request of its metadata alone.
func Metadata(o object.Object) object.Object {
	return object.Object{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o["metadata"]}
}
