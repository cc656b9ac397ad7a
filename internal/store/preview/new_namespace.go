package preview

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/defaults"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// previewInSubstituteNamespace previews a create in a namespace that exists only in the preview, by a dry run in an
// existing namespace. Only a rejection of the object itself counts. A rejection by that other namespace's RBAC, quota
// or policy does not.
func (l *Layer) previewInSubstituteNamespace(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	body, _ := m.Body.(object.Object)
	result, err := l.dryRunInSubstituteNamespace(ctx, m, movedToNamespace(body, l.SubstituteNamespace))
	namespace, _ := l.namespaceEntry(m.Ref.Namespace)
	unjudged := fmt.Sprintf("the server cannot check it until Namespace %s exists", m.Ref.Namespace)
	switch status := cluster.StatusOfError(err); {
	case err != nil && (status.Code == 0 || predict.IsRejectedForContent(status)):
		return result, err
	case err != nil:
		result, err = predicted(m, unjudged)
		if err == nil {
			result.Response = defaulted(result.Response)
		}
		return result, err
	case m.Ref.GroupKind() == "Pod":
		result.Response = withoutNamespaceEffects(body, result.Response)
		if namespace.Now.Label("pod-security.kubernetes.io/enforce") != "" {
			result.PredictionReason = unjudged
		}
	}
	result.Response.Set(m.Ref.Namespace, "metadata", "namespace")
	return result, nil
}

func (l *Layer) dryRunInSubstituteNamespace(ctx context.Context, m mutation.Mutation, body object.Object) (mutation.SendResult, error) {
	moved := mutation.NewCreate(m.Resource, body, m.Options)
	if m.IsApply() {
		moved.FieldValidation = metav1.FieldValidationStrict // A server-side apply always rejects unknown fields.
	}
	moved.WarningSubject = m.Ref
	result, err := l.below.DryRun(ctx, moved)
	if apierrors.IsAlreadyExists(err) {
		return mutation.SendResult{Response: l.withDefaults(ctx, moved, body)}, nil
	}
	return result, err
}

// movedToNamespace returns a copy of an object for a dry run in another namespace. A Pod's containers get limits equal to
// their requests where they have none, because a LimitRange in that namespace could set a lower default limit and make
// the Pod invalid.
func movedToNamespace(o object.Object, namespace string) object.Object {
	moved := o.Copy()
	moved.Set(namespace, "metadata", "namespace")
	if o.GroupKind() != "Pod" {
		return moved
	}
	for _, container := range slices.Concat(moved.MapsAt("spec", "containers"), moved.MapsAt("spec", "initContainers")) {
		for _, name := range []string{"cpu", "memory", "ephemeral-storage"} {
			request := container.Get("resources", "requests", name)
			if request != nil && container.Get("resources", "limits", name) == nil {
				container.Set(request, "resources", "limits", name)
			}
		}
	}
	return moved
}

// withoutNamespaceEffects returns the Pod with only those fields of the dry run's result that do not depend on the
// namespace. A namespace's LimitRange, service account, node selector and sidecar injection all change its pods.
func withoutNamespaceEffects(pod, answer object.Object) object.Object {
	created := defaulted(pod)
	for _, path := range []object.Path{
		{"metadata", "name"}, {"metadata", "uid"}, {"metadata", "creationTimestamp"}, {"metadata", "generation"},
		{"spec", "priority"}, {"spec", "priorityClassName"}, {"spec", "preemptionPolicy"}, {"spec", "overhead"},
	} {
		if value := answer.Get(path...); value != nil {
			created.Set(value, path...)
		}
	}
	return created
}

// defaulted returns a copy of a new object with the defaults that all supported servers set. An object that cannot be
// decoded as its kind is returned unchanged.
func defaulted(o object.Object) object.Object {
	const oldestMinor = 27
	server := defaults.SimulatedServer{MinorVersion: func() int { return oldestMinor }}
	created := o.Copy()
	if decoded, _, err := server.RoundTripGoType(created); err == nil {
		created = decoded
		created.Set(string(uuid.NewUUID()), "metadata", "uid")
		server.SetDefaults(created)
		server.SetGeneratedValues(created)
	}
	return created
}
