package cluster

import (
	"context"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/object"
)

const (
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

// about sends a request about a resource.
func (c *Client) about(ctx context.Context, resource Resource, request Request) ([]byte, error) {
	body, err := c.Do(ctx, request)
	if noSuchRoute(err) {
		return nil, c.explainNoRoute(ctx, resource, err)
	}
	return body, err
}

// object sends a request about a resource and decodes the answer.
func (c *Client) object(ctx context.Context, resource Resource, request Request) (object.Object, error) {
	body, err := c.about(ctx, resource, request)
	if err != nil {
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

// Metadata returns an object as the server does for a request of its metadata alone.
func Metadata(o object.Object) object.Object {
	return object.Object{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o["metadata"]}
}
