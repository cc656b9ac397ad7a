package converge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

var replicasPath = object.Path{"spec", "replicas"}

// dropsReplicas reports whether writing the definition would remove spec.replicas, and so scale a workload back to the
// default of one replica.
func (m WriteMode) dropsReplicas(f DecisionInputs) bool {
	current, hasReplicas := f.Live.Get(replicasPath...).(int64)
	switch _, defined := f.desired.Lookup(replicasPath...); {
	case defined || !hasReplicas || current == 1 || m.patches():
		return false
	case m.replaces() || m.TakeOwnership:
		return true
	case m.appliesServerSide():
		isOurs := func(manager ownership.Manager) bool { return manager.Name == m.FieldManagerName() }
		return slices.ContainsFunc(ownership.ManagersOf(f.Live, replicasPath...), isOurs)
	}
	records, _ := m.lastAppliedDefinitions(f) // An unreadable last-applied annotation is reported later, by the merge.
	return slices.ContainsFunc(records, func(record object.Object) bool { return record.Get(replicasPath...) != nil })
}

// leaveReplicasToAutoscaler keeps the live spec.replicas when the definition drops that field and an autoscaler manages
// the workload. The kept number is not added to the last-applied record.
func (c *convergence) leaveReplicasToAutoscaler(ctx context.Context, f *DecisionInputs) error {
	if !c.dropsReplicas(*f) {
		return nil
	}
	autoscaled, err := c.isAutoscaled(ctx)
	if autoscaled {
		f.desired = f.desired.Copy()
		f.desired.Set(f.Live.Get(replicasPath...), replicasPath...)
	}
	return err
}

// isAutoscaled reports whether an autoscaler targets the workload. managedFields is not enough to tell, because an
// autoscaler that has never changed the replica count is not listed there.
func (c *convergence) isAutoscaled(ctx context.Context) (bool, error) {
	targetsIt := func(autoscaler object.Object) bool { return isAutoscalerOf(autoscaler, c.live.Ref()) }
	if ownership.ControllerFieldMatcher(c.live)(replicasPath) || slices.ContainsFunc(c.Siblings, targetsIt) {
		return true, nil
	}
	var autoscalers []object.Object
	served, err := c.Store.Resolve(ctx, "autoscaling/v2", "HorizontalPodAutoscaler")
	if err == nil {
		autoscalers, err = c.Store.Find(ctx, served, cluster.Query{Namespace: c.live.Namespace()})
	}
	switch {
	case apierrors.IsForbidden(err):
		c.Warn(fmt.Sprintf("%s keeps its %d replicas, because an autoscaler may scale it and this user may not list those; "+
			"set spec.replicas to change the number", c.request.Ref, c.live.Int(replicasPath...)))
		return true, nil
	case err != nil && !cluster.IsNotServed(err):
		return false, fmt.Errorf("cannot tell whether an autoscaler scales it: %w", err)
	}
	return slices.ContainsFunc(autoscalers, targetsIt), nil
}

// isAutoscalerOf reports whether an object is an autoscaler that targets the workload, such as a HorizontalPodAutoscaler or
// KEDA's ScaledObject.
func isAutoscalerOf(autoscaler object.Object, workload object.Ref) bool {
	target := object.Object(autoscaler.Map("spec", "scaleTargetRef"))
	return target.String("name") == workload.Name && cmp.Or(target.Kind(), "Deployment") == workload.Kind &&
		cmp.Or(autoscaler.Namespace(), workload.Namespace) == workload.Namespace
}
