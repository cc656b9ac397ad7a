package bridge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

const jsonType = "application/json"

// RoundTrip answers one of Helm's requests.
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
		status := asStatus(err)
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

// asStatus makes a refusal of every failure, since client-go would retry what the Store has given up on.
func asStatus(err error) metav1.Status {
	status := cluster.Status(err)
	status.APIVersion = "v1"
	status.Kind = "Status"
	status.Status = metav1.StatusFailure
	status.Code = cmp.Or(status.Code, http.StatusBadGateway)
	status.Message = err.Error()
	return status
}

func (b *Bridge) answer(request *http.Request, body []byte) (any, error) {
	p, namesObjects := parsePath(request.URL.Path)
	reads := request.Method == http.MethodGet
	switch {
	case reads && request.URL.Path == "/version":
		return b.store.Version(b.ctx)
	case reads && (!namesObjects || p.subresource != ""):
		return b.store.Fetch(b.ctx, cluster.Request{Path: request.URL.Path, Query: request.URL.Query()})
	case !namesObjects || p.subresource != "":
		return nil, fmt.Errorf("Helm may not %s %s", request.Method, request.URL.Path)
	}
	resource, err := b.resourceAt(p.apiVersion, p.plural)
	if err != nil {
		return nil, err
	}
	address := store.Address{Resource: resource, Ref: resource.Ref(p.namespace, p.name)}
	switch {
	case !reads:
		return b.write(address, request, body)
	case p.name == "":
		return b.list(address, request.URL.Query())
	}
	found, err := b.Read(address)
	if err == nil && found == nil {
		err = cluster.NotFound(resource, p.name)
	}
	return found, err
}

func (b *Bridge) list(address store.Address, query url.Values) (object.Object, error) {
	selected := cluster.Query{
		Namespace:     address.Namespace,
		LabelSelector: query.Get("labelSelector"),
		FieldSelector: query.Get("fieldSelector"),
	}
	items, err := b.store.List(b.ctx, address.Resource, selected)
	for _, item := range items {
		if isRecord(item) {
			b.known.keep(item.Ref(), item, nil)
		}
	}
	return object.Object{"apiVersion": address.APIVersion, "kind": address.Kind + "List", "items": items}, err
}

// isRecord recognises the Secret or ConfigMap of a revision.
func isRecord(o object.Object) bool {
	return o.Label("owner") == "helm" && strings.HasPrefix(o.Name(), "sh.helm.release.")
}
