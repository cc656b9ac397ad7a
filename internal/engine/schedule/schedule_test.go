package schedule

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func entriesOf(t *testing.T, kinds string) []Entry {
	var entries []Entry
	for word := range strings.FieldsSeq(kinds) {
		kind, name, _ := strings.Cut(word, "=")
		resource, served := object.Builtin("v1", kind)
		if !served {
			resource = object.Resource{APIVersion: "example.com/v1", Kind: kind, Namespaced: true}
		}
		definition := YAML(t, "{apiVersion: %s, kind: %s, spec: {group: example.com, names: {kind: Gadget}}, "+
			"roleRef: {kind: Role, name: r}}", resource.APIVersion, kind)
		entries = append(entries, Entry{Ref: resource.Ref("ns", name), Served: kind != "Unserved", Definition: definition})
	}
	return entries
}

func TestBatches(t *testing.T) {
	many := "Gadget ValidatingWebhookConfiguration Deployment Secret Namespace " + strings.Repeat("Service ", 6)
	for name, c := range map[string]struct {
		kinds string
		pace  Order
		want  string
	}{
		"a few go as written":             {"Deployment ConfigMap Namespace=other", Order{}, "[[0] [1] [2]]"},
		"a namespace goes before its own": {"Deployment ConfigMap Namespace=ns", Order{}, "[[2] [1] [0]]"},
		"a CRD goes before its kind":      {"Unserved CustomResourceDefinition", Order{}, "[[1] [0]]"},
		"a webhook goes last":             {"ValidatingWebhookConfiguration Service", Order{}, "[[1] [0]]"},
		"a pod follows its account":       {"Pod ServiceAccount", Order{}, "[[1] [0]]"},
		"many go in stages":               {many, Order{}, "[[4] [3] [2 5 6 7 8 9 10] [0] [1]]"},
		"and are deleted from the top":    {many, Order{Deleting: true}, "[[0] [1] [2 5 6 7 8 9 10] [3] [4]]"},
		"a few are deleted as written":    {"ConfigMap Deployment", Order{Deleting: true}, "[[0] [1]]"},
		"an operator outlives its kinds":  {"Deployment Gadget", Order{Deleting: true}, "[[1] [0]]"},
		"a namespace outlives its own":    {"Namespace=ns Secret", Order{Deleting: true}, "[[1] [0]]"},
		"as written is strict":            {"Deployment Namespace=ns", Order{Sequential: true}, "[[0] [1]]"},
		"what has no order goes at once":  {"Secret ConfigMap", Order{Deleting: true, Unordered: true}, "[[0 1]]"},
	} {
		Equal(t, name, fmt.Sprint(Batches(entriesOf(t, c.kinds), c.pace)), c.want)
	}
}
