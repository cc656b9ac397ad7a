package store

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
)

func TestWhenTheServersRejectionStandsInsteadOfARefusal(t *testing.T) {
	update, creation := mutation.Mutation{Live: object.Object{}}, mutation.Mutation{}
	invalid := apierrors.NewInvalid(schema.GroupKind{}, "c", nil)
	taken := cluster.NewAlreadyExistsError(object.Resource{}, "c")
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "c", errors.New("no"))
	for name, c := range map[string]struct {
		cause     plan.RefusalCause
		write     mutation.Mutation
		rejection error
		want      bool
	}{
		"an immutable field, before a planned recreation": {plan.DifferentAction, update, invalid, true},
		"a conflict, after which the writer reads again": {
			plan.LiveObjectChanged, update, cluster.NewConflictError(object.Resource{}, "c", errors.New("moved")), true,
		},
		"a creation that another fork has made": {plan.AlreadyMade, creation, taken, true},
		"one more of a generated name": {
			plan.AlreadyMade, mutation.Mutation{Target: YAML(t, "metadata: {generateName: a}")}, taken, false,
		},
		"a write that failed in the preview too":     {plan.Unplanned, creation, forbidden, true},
		"another value than planned, and no right":   {plan.DifferentValue, update, forbidden, false},
		"a fault that keeps the server from judging": {plan.Unplanned, update, apierrors.NewInternalError(errors.New("etcd")), false},
	} {
		Equal(t, name, prefersServerError(&plan.RefusalError{Cause: c.cause}, c.write, c.rejection), c.want)
	}
}
