package mutation_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhichDeletionsTakeDependants(t *testing.T) {
	for name, c := range map[string]struct {
		kind, finalizer string
		policy          metav1.DeletionPropagation
		want            bool
	}{
		"a Deployment":                     {"Deployment", "", "", true},
		"an orphaned Deployment":           {"Deployment", "", metav1.DeletePropagationOrphan, false},
		"an object that asks to orphan":    {"Deployment", "orphan", "", false},
		"a Job":                            {"Job", "", "", false},
		"a ReplicationController":          {"ReplicationController", "", "", false},
		"a Job in the background":          {"Job", "", metav1.DeletePropagationBackground, true},
		"a Job that asks for a foreground": {"Job", "foregroundDeletion", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			var options metav1.DeleteOptions
			if c.policy != "" {
				options.PropagationPolicy = &c.policy
			}
			live := YAML(t, "metadata: {name: a, finalizers: [%s]}", c.finalizer)
			Equal(t, name, mutation.NewDelete(object.MustBuiltinResource(c.kind), live, options).DeletesDependants(), c.want)
		})
	}
}
