package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/ready"
)

// DataKinds are the kinds that are pruned only if [Prune.Kinds] names them.
var DataKinds = []string{"Namespace", "CustomResourceDefinition", "PersistentVolumeClaim", "PersistentVolume", "Project"}

// holdData are the kinds whose deletion destroys more than can be created again.
var holdData = []string{"PersistentVolumeClaim", "PersistentVolume", object.Namespace, object.CRD, openShiftProject}

// immutablePhrases are how the server says that a field cannot change.
var immutablePhrases = []string{
	"is immutable", "are immutable",
	"updates to statefulset spec for fields other than",
	"pod updates may not change fields",
	"cannot change roleRef",
	"may not change once set",
	"may not be changed in an update",
	"updates to parameters are forbidden", "updates to provisioner are forbidden", "updates to reclaimPolicy are forbidden",
}

// isImmutable reports whether the server refused a write because a field cannot change. Invalid
// alone does not mean that: a typo is invalid too.
func isImmutable(err error) bool {
	details := cluster.Status(err).Details
	return apierrors.IsInvalid(err) && details != nil && slices.ContainsFunc(details.Causes, func(cause metav1.StatusCause) bool {
		return slices.ContainsFunc(immutablePhrases, func(phrase string) bool { return strings.Contains(afterValue(cause.Message), phrase) })
	})
}

// afterValue skips the user's own value, which a cause quotes first and which could hold any words.
func afterValue(message string) string {
	if !strings.HasPrefix(message, "Invalid value: ") && !strings.HasPrefix(message, "Unsupported value: ") {
		return message
	}
	return message[max(strings.LastIndex(message, `": `), strings.LastIndex(message, "}: "), strings.LastIndex(message, "]: "), 0):]
}

// recreate deletes an object and creates it again, once the new one is known to be valid.
func (r *run) recreate(ctx context.Context, it *item, live object.Object, refusal error) (step, error) {
	if slices.Contains(holdData, it.Ref.GroupKind()) {
		return step{}, fmt.Errorf("%w; a %s is never recreated, because its data would go with it", refusal, it.Ref.Kind)
	}
	body := r.fresh(it)
	// The server validates and admits a creation before it finds the name taken.
	options := r.writeOptions(true)
	if _, err := r.client.Create(ctx, it.resource, body, options); err != nil && !apierrors.IsAlreadyExists(err) && !heldByOld(err, live) {
		return step{}, fmt.Errorf("it was not recreated, because the new object is not valid: %w", err)
	}
	uid, background := types.UID(live.UID()), metav1.DeletePropagationBackground
	_, err := r.client.Delete(ctx, it.resource, it.Ref, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: &background}, r.DryRun)
	if err != nil && !apierrors.IsNotFound(err) {
		return step{before: live, after: body}, err
	}
	if r.DryRun {
		return step{before: live, after: r.withDefaults(ctx, it, body), recreated: true}, nil
	}
	if it.attempt == nil {
		it.attempt = &attempt{live, body}
	}
	const patience = 5 * time.Minute
	if err := (ready.Waiter{Client: r.client, Timeout: patience, Interval: time.Second}).Gone(ctx, it.resource, live); err != nil {
		return step{}, fmt.Errorf("it was deleted to be recreated, but %w", err)
	}
	// Having deleted it, see the creation through even after an interrupt.
	return r.create(context.WithoutCancel(ctx), it, body, false)
}

// heldByOld recognises a Service that asks for the very node ports that the old one holds.
func heldByOld(err error, live object.Object) bool {
	details := cluster.Status(err).Details
	if live.GroupKind() != "Service" || details == nil || len(details.Causes) == 0 {
		return false
	}
	return !slices.ContainsFunc(details.Causes, func(cause metav1.StatusCause) bool {
		return !slices.ContainsFunc(live.Objects("spec", "ports"), func(port object.Object) bool {
			return strings.Contains(cause.Message, fmt.Sprintf(" %d: provided port is already allocated", port.Int("nodePort")))
		})
	})
}

// withDefaults lets the server fill in a body under a name that is free, so that the diff of a dry
// run does not show every default as removed.
func (r *run) withDefaults(ctx context.Context, it *item, body object.Object) object.Object {
	standIn := body.Copy()
	standIn.Delete("metadata", "name")
	standIn.Set("hawser-", "metadata", "generateName")
	filled, err := r.client.Create(ctx, it.resource, standIn, r.writeOptions(true))
	if err != nil {
		return body
	}
	name := filled.Name()
	object.Rewrite(filled, func(scalar any) any {
		if scalar == name {
			return it.Ref.Name
		}
		return scalar
	})
	filled.Delete("metadata", "generateName")
	return filled
}
