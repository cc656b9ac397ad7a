package endpoint

import (
	"encoding/json"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// scaleMutation converts a write to the scale subresource into a Mutation of the whole workload.
func scaleMutation(w WriteRequest, live object.Object) (mutation.Mutation, error) {
	scale := w.Body
	if w.Method == http.MethodPatch {
		var err error
		if scale, err = predict.ObjectAfterWrite(scaleOf(live), mutation.Mutation{PatchType: w.PatchType, Body: w.raw}); err != nil {
			return mutation.Mutation{}, apierrors.NewBadRequest(err.Error())
		}
	}
	replicas := scale.Int("spec", "replicas")
	target := live.Copy()
	target.Set(replicas, "spec", "replicas")
	return mutation.NewScale(w.Resource, live, target, replicas, w.Body.ResourceVersion(), w.Options), nil
}

// evictionMutation converts an Eviction into a Mutation. The program repeats the request until the pod's disruption budget
// allows it.
func evictionMutation(w WriteRequest, live object.Object) (mutation.Mutation, error) {
	var body struct{ DeleteOptions metav1.DeleteOptions }
	err := json.Unmarshal(w.raw, &body)
	m := mutation.NewDelete(w.Resource, live, body.DeleteOptions)
	m.Verb = mutation.Evict
	m.RetriesUntilBudgetAllows = true
	return m, err
}

func (s *Session) tokenRequest(w WriteRequest) (mutation.Mutation, error) {
	ref := object.Ref{APIVersion: "authentication.k8s.io/v1", Kind: "TokenRequest", Namespace: w.Namespace, Name: w.Name}
	resource, err := s.store.ResolveOrAssumeCRD(s.ctx, ref)
	body := object.Object{
		"apiVersion": ref.APIVersion, "kind": ref.Kind, "spec": w.Body["spec"],
		"metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name},
	}
	return mutation.NewCreate(resource, body, mutation.Options{ReportDetails: mutation.ReportDetails{Position: s.Position}}), err
}
