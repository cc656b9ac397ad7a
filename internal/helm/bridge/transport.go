package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

const jsonType = "application/json"

// RoundTrip answers one of Helm's HTTP requests from the Store.
func (b *Bridge) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	code := http.StatusOK
	answer, err := b.answer(request, body)
	if err != nil {
		b.recordError(err)
		status := endpoint.ErrorToStatus(err)
		code = int(status.Code)
		answer = status
	}
	encoded, isRaw := answer.([]byte)
	if !isRaw {
		if encoded, err = json.Marshal(answer); err != nil {
			return nil, err
		}
	}
	header := http.Header{"Content-Type": {jsonType}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(encoded)), Request: request}, nil
}

func (b *Bridge) answer(request *http.Request, body []byte) (any, error) {
	p, namesObjects := endpoint.ParseAPIPath(request.URL.Path)
	reads := request.Method == http.MethodGet
	switch {
	case reads && request.URL.Path == "/version":
		return b.store.ServerVersion(b.ctx)
	case reads && (!namesObjects || p.Subresource != ""):
		return b.store.GetRaw(b.ctx, cluster.Request{Path: request.URL.Path, Query: request.URL.Query()})
	case !namesObjects || p.Subresource != "":
		return nil, fmt.Errorf("Helm may not %s %s", request.Method, request.URL.Path)
	}
	resource, err := b.resourceAt(p.APIVersion, p.Plural)
	if err != nil {
		return nil, err
	}
	target := store.ResourceAndRef{Resource: resource, Ref: resource.RefTo(p.Namespace, p.Name)}
	switch {
	case !reads:
		return b.write(target, request, body)
	case p.Name == "":
		return b.list(target, request.URL.Query())
	}
	found, err := b.Read(target)
	if err == nil && found == nil {
		err = cluster.NewNotFoundError(resource, p.Name)
	}
	return found, err
}

func (b *Bridge) list(target store.ResourceAndRef, query url.Values) (object.Object, error) {
	selected := cluster.Query{
		Namespace:     target.Namespace,
		LabelSelector: query.Get("labelSelector"),
		FieldSelector: query.Get("fieldSelector"),
	}
	items, err := b.store.ListInOneRequest(b.ctx, target.Resource, selected)
	for _, item := range items {
		if helmrecord.Is(item) {
			b.cache.put(item.Ref(), item, nil)
		}
	}
	return object.Object{"apiVersion": target.APIVersion, "kind": target.Kind + "List", "items": items}, err
}
