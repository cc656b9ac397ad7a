package converge

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// RecreateRefusedError explains why an object was not recreated although an immutable field has to change.
type RecreateRefusedError struct {
	Cause  error
	Reason string
}

func (e *RecreateRefusedError) Error() string { return e.Cause.Error() + "; " + e.Reason }
func (e *RecreateRefusedError) Unwrap() error { return e.Cause }

// recreate deletes an object and creates it again, after a dry run has shown that the new object is valid.
func (c *convergence) recreate(ctx context.Context, wanted PreparedDefinition, refused mutation.Mutation, refusal error) error {
	if object.IsDataBearingKind(c.request.Ref) {
		return &RecreateRefusedError{refusal, fmt.Sprintf("a %s is never recreated, because its data would go with it", c.request.Kind)}
	}
	body := c.replacementObject(wanted, c.live, refused.Target)
	if current, hasReplicas := c.live.Get(replicasPath...).(int64); hasReplicas && current != 1 && body.Get(replicasPath...) == nil {
		if autoscaled, err := c.isAutoscaled(ctx); err != nil {
			return err
		} else if autoscaled {
			body.Set(current, replicasPath...)
		}
	}
	// The server validates and admits a new object before it checks the name, so an "already exists" error means that
	// the object is valid.
	_, err := c.Store.DryRun(ctx, mutation.NewCreate(c.request.Resource, body, c.options()))
	if err != nil && !servertext.IsBlockedByOldObject(c.live, err) {
		return fmt.Errorf("it was not recreated, because the new object is not valid: %w", err)
	}
	propagation, reason := propagationForRecreate(c.live, body, c.ownsData(ctx))
	if reason != "" {
		return &RecreateRefusedError{refusal, reason}
	}
	deletion := mutation.NewDelete(c.request.Resource, c.live, metav1.DeleteOptions{PropagationPolicy: &propagation})
	creation := c.creation(wanted, body)
	deletion.Action = mutation.Recreate
	creation.Action = mutation.Recreate
	if _, err := c.send(ctx, deletion); err != nil && !apierrors.IsNotFound(err) {
		return err
	}

	// The object is now deleted, so an interrupt must not stop it from being created again.
	defer context.AfterFunc(ctx, func() {
		c.Warn(fmt.Sprintf("%s has been deleted, so it is created again before the run stops", c.request.Ref))
	})()
	ctx = context.WithoutCancel(ctx)
	waiter := wait.Waiter{Store: c.Store, Timeout: deletionTimeout(c.live), Interval: time.Second}
	if err := waiter.UntilDeleted(ctx, c.request.Resource, c.live); err != nil {
		return fmt.Errorf("it was deleted to be recreated, but %w; once it is gone, only another run creates it", err)
	}
	if _, err := c.send(ctx, creation); err != nil {
		return fmt.Errorf("it was deleted to be recreated and is gone, because the new one could not be created: %w", err)
	}
	return nil
}

func deletionTimeout(live object.Object) time.Duration {
	return 5*time.Minute + time.Duration(live.Int("spec", "terminationGracePeriodSeconds"))*time.Second
}

// workloadKinds lists the kinds whose dependants, such as pods, are created again by the object that replaces them.
var workloadKinds = []string{
	"Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "CronJob.batch",
	"ReplicationController", "Pod", "Service",
}

// propagationForRecreate chooses the propagation policy for deleting an object that is being recreated, or explains why
// no policy is safe. A workload's pods are deleted with it, or they would keep running beside the new pods. Dependants
// that may contain data are orphaned.
func propagationForRecreate(live, successor object.Object, ownsData bool) (_ metav1.DeletionPropagation, refusal string) {
	switch {
	case !slices.Contains(workloadKinds, live.GroupKind()):
		return metav1.DeletePropagationOrphan, ""
	case !ownsData && !object.DeletesPVCsWithStatefulSet(live):
		return metav1.DeletePropagationBackground, ""
	case live.Map("spec", "template") == nil:
		return metav1.DeletePropagationOrphan, ""
	case wouldScaleAwayClaims(live, successor):
		return "", "it was not recreated, because the new one would have one replica, and the claims of the others would go " +
			"(whenScaled: Delete); set spec.replicas"
	case live.Kind() != "Job" && object.Equal(live.Get("spec", "selector"), successor.Get("spec", "selector")):
		return metav1.DeletePropagationOrphan, "" // The selector is unchanged, so the new workload adopts the pods.
	case object.DeletesPVCsWithStatefulSet(live):
		return "", "it was not recreated, because its claims would go with it; " +
			"first set spec.persistentVolumeClaimRetentionPolicy.whenDeleted to Retain"
	}
	return "", "it was not recreated, because it owns claims, ConfigMaps or Secrets that would go with it; " +
		"first remove their ownerReferences"
}

// wouldScaleAwayClaims reports whether recreating a StatefulSet would delete claims by accident. A definition without
// replicas, as used with an autoscaler, starts at one replica, and whenScaled: Delete then deletes the other replicas'
// claims.
func wouldScaleAwayClaims(live, successor object.Object) bool {
	policy := successor.String("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
	return policy == "Delete" && successor.Get("spec", "replicas") == nil && live.Int("spec", "replicas") > 1
}

// ownsData reports whether the garbage collector would delete a ConfigMap, Secret or claim along with a workload. A
// pod's claims are ephemeral volumes and do not count. Kinds that the user may not list cannot be checked.
func (c *convergence) ownsData(ctx context.Context) bool {
	if !slices.Contains(workloadKinds, c.live.GroupKind()) {
		return false
	}
	kinds := []string{"ConfigMap", object.Secret}
	if c.live.Kind() != "Pod" {
		kinds = append(kinds, object.PersistentVolumeClaim)
	}
	owned := c.Store.Dependants(ctx, c.live)
	if owned == nil {
		return false
	}
	isData := func(dependant mutation.Dependant) bool { return slices.Contains(kinds, dependant.GroupKind()) }
	mayBeData := func(unlisted mutation.UnlistedKind) bool {
		return !unlisted.Forbidden && (unlisted.Kind == "*" || slices.Contains(kinds, unlisted.Kind))
	}
	return slices.ContainsFunc(owned.NonEphemeral(), isData) || slices.ContainsFunc(owned.UnlistedKinds, mayBeData)
}
