package endpoint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// WriteRequest is a decoded HTTP request to write an object, from Helm's SDK or from a program that uses the endpoint.
type WriteRequest struct {
	store.ResourceAndRef
	Method    string
	PatchType types.PatchType
	Options   mutation.Options
	Body      object.Object // nil for a JSON patch, which is a list

	raw json.RawMessage
}

// DecodeWriteRequest decodes a write request. body must be JSON.
func DecodeWriteRequest(target store.ResourceAndRef, request *http.Request, body []byte) WriteRequest {
	query := request.URL.Query()
	w := WriteRequest{ResourceAndRef: target, Method: request.Method, raw: body}
	if w.Method == http.MethodPatch {
		mediaType, _, _ := strings.Cut(request.Header.Get("Content-Type"), ";")
		w.PatchType = types.PatchType(mediaType)
	}
	w.Options = mutation.Options{
		FieldManager: query.Get("fieldManager"), FieldValidation: query.Get("fieldValidation"),
		ForceConflicts: strings.EqualFold(query.Get("force"), "true"),
	}
	w.Body, _ = object.Decode(body)
	return w
}

// PlaceholderLiveObject returns a minimal object with only a name and kind, to use as the live object when the user may
// write it but not read it.
func (w WriteRequest) PlaceholderLiveObject() object.Object {
	if w.Method == http.MethodPost {
		return nil
	}
	return object.Object{"apiVersion": w.APIVersion, "kind": w.Kind, "metadata": map[string]any{"namespace": w.Namespace, "name": w.Name}}
}

// ToMutation converts the request into a Mutation, or returns the error that the server would. live is nil if the object
// does not exist.
func (w WriteRequest) ToMutation(live object.Object) (m mutation.Mutation, err error) {
	body := w.Body.Copy()
	if body != nil && w.Method != http.MethodDelete && (w.Method != http.MethodPatch || w.PatchType == types.ApplyPatchType) {
		// client-go's typed clients leave apiVersion and kind out of the body.
		body["apiVersion"] = w.APIVersion
		body["kind"] = w.Kind
		if w.Resource.Namespaced {
			body.Set(w.Namespace, "metadata", "namespace")
		} else {
			body.Delete("metadata", "namespace")
		}
	}
	switch {
	case w.Method == http.MethodPost && live != nil:
		return m, cluster.NewAlreadyExistsError(w.Resource, w.Name)
	case w.Method == http.MethodPost:
		m = mutation.NewCreate(w.Resource, body, w.Options)
	case w.PatchType == types.ApplyPatchType:
		m = mutation.NewApply(w.Resource, live, body, w.Options)
	case live == nil:
		return m, cluster.NewNotFoundError(w.Resource, w.Name)
	case w.Method == http.MethodPut:
		m = mutation.NewReplace(w.Resource, live, body, w.Options)
	case w.Method == http.MethodPatch && body != nil:
		m = mutation.NewPatch(w.Resource, live, w.PatchType, body, w.Options)
	case w.Method == http.MethodPatch:
		m = mutation.NewPatch(w.Resource, live, w.PatchType, w.raw, w.Options)
	case w.Method == http.MethodDelete:
		var options metav1.DeleteOptions
		if len(w.raw) > 0 {
			err = json.Unmarshal(w.raw, &options)
		}
		m = mutation.NewDelete(w.Resource, live, options)
	default:
		return m, fmt.Errorf("%s is no way to write %s", w.Method, w.Ref)
	}
	m.IsBookkeeping = helmrecord.Is(live) || helmrecord.Is(body)
	return m, err
}

// ErrorToStatus converts any error into a Kubernetes Status response. If the client saw a network error instead, client-go
// would retry a request that the Store has already given up on.
func ErrorToStatus(err error) metav1.Status {
	status := cluster.StatusOfError(err)
	status.APIVersion = "v1"
	status.Kind = "Status"
	status.Status = metav1.StatusFailure
	status.Code = cmp.Or(status.Code, http.StatusBadGateway)
	status.Message = err.Error()
	return status
}
