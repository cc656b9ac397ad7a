package predict

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAnApplyRemovesOnlyTheAlternativeThatItOwned(t *testing.T) {
	deployment := func(strategy string) object.Object {
		return YAML(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {strategy: {%s}}}", strategy)
	}
	const rolling = "type: RollingUpdate, rollingUpdate: {maxSurge: 1}"
	base := deployment(rolling)
	apply := mutation.NewApply(object.Resource{APIVersion: "apps/v1", Kind: "Deployment"}, base, deployment("type: Recreate"),
		mutation.Options{})
	for last, stays := range map[string]bool{"": true, "type: RollingUpdate": true, rolling: false} {
		outcome, err := ObjectAfterReapply(base, deployment(last), apply)
		Equal(t, "after "+last, []any{err, outcome.Get("spec", "strategy", "rollingUpdate") != nil}, []any{nil, stays})
	}
}
