package store

import (
	"errors"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestLostRaceForQuota(t *testing.T) {
	quotas, pods := object.MustBuiltinResource("ResourceQuota"), object.MustBuiltinResource("Pod")
	conflictOn := func(resource object.Resource) error {
		return cluster.NewConflictError(resource, "a", errors.New("modified"))
	}
	for name, c := range map[string]struct {
		m       mutation.Mutation
		refusal error
		want    bool
	}{
		"a creation":               {mutation.Mutation{Resource: pods, Verb: mutation.Post}, conflictOn(quotas), true},
		"an apply":                 {mutation.Mutation{Resource: pods, Verb: mutation.Patch}, conflictOn(quotas), true},
		"a stale write of a quota": {mutation.Mutation{Resource: quotas, Verb: mutation.Patch}, conflictOn(quotas), false},
		"a stale write of a pod":   {mutation.Mutation{Resource: pods, Verb: mutation.Patch}, conflictOn(pods), false},
		"a name that is taken": {
			mutation.Mutation{Resource: pods, Verb: mutation.Post}, cluster.NewAlreadyExistsError(pods, "a"), false,
		},
		"a creation that succeeded": {mutation.Mutation{Resource: pods, Verb: mutation.Post}, nil, false},
	} {
		Equal(t, name, isQuotaConflict(c.m, c.refusal), c.want)
	}
}
