package cluster

import (
	"context"
	"errors"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	acceptMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	acceptMetaList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Query selects objects of one resource.
type Query struct {
	Namespace     string // empty means all namespaces
	Name          string // if set, the selectors are ignored
	LabelSelector string
	FieldSelector string
	MetadataOnly  bool
	DropWarnings  bool // drop the server's deprecation warnings, for a list that the user did not ask for
	NoRetry       bool // do not retry a failure, for a list that is optional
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

// Get returns the object that a query names, or nil if it does not exist.
func (c *Client) Get(ctx context.Context, resource object.Resource, query Query) (object.Object, error) {
	path, err := ObjectURLPath(resource, query.Namespace, query.Name)
	if err != nil {
		return nil, err
	}
	request := Request{Path: path}
	if query.MetadataOnly {
		request.Accept = acceptMetadata
	}
	found, err := c.requestObject(ctx, resource, query.Name, request)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if found.Name() == "" {
		return nil, c.notKubernetesError(errors.New("its answer is not an object"))
	}
	normaliseItem(found, resource, query)
	return found, nil
}

// requestObject sends a request about one named object and decodes the object in the response.
func (c *Client) requestObject(ctx context.Context, resource object.Resource, name string, request Request) (object.Object, error) {
	body, err := c.Do(ctx, request)
	if err != nil {
		return nil, c.explainNotFound(ctx, resource, name, request, err)
	}
	decoded, err := object.Decode(body)
	if err != nil || len(decoded) == 0 {
		return nil, c.notKubernetesError(err)
	}
	// A gateway may answer 200 with a body of its own, such as a login page in JSON.
	if decoded.Kind() == "" && decoded["metadata"] == nil || decoded.Kind() == "Status" && decoded["status"] == metav1.StatusFailure {
		return nil, c.notKubernetesError(errors.New("its answer is not an object"))
	}
	return decoded, nil
}
