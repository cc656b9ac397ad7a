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
		resource, served := object.BuiltinResource("v1", kind)
		if !served {
			resource = object.Resource{APIVersion: "example.com/v1", Kind: kind, Namespaced: true}
		}
		definition := YAML(t, "{apiVersion: %s, kind: %s, spec: {group: example.com, names: {kind: Gadget}}, "+
			"roleRef: {kind: Role, name: r}}", resource.APIVersion, kind)
		entries = append(entries, Entry{Ref: resource.RefTo("ns", name), Served: kind != "Unserved", Definition: definition})
	}
	return entries
}

func TestBatches(t *testing.T) {
	many := "Gadget ValidatingWebhookConfiguration Deployment Secret Namespace " + strings.Repeat("Service ", 6)
	for name, c := range map[string]struct {
		kinds       string
		constraints OrderConstraints
		want        string
	}{
		"a few go as written":             {"Deployment ConfigMap Namespace=other", OrderConstraints{}, "[[0] [1] [2]]"},
		"a namespace goes before its own": {"Deployment ConfigMap Namespace=ns", OrderConstraints{}, "[[2] [1] [0]]"},
		"a CRD goes before its kind":      {"Unserved CustomResourceDefinition", OrderConstraints{}, "[[1] [0]]"},
		"a webhook goes last":             {"ValidatingWebhookConfiguration Service", OrderConstraints{}, "[[1] [0]]"},
		"a pod follows its account":       {"Pod ServiceAccount", OrderConstraints{}, "[[1] [0]]"},
		"many go in stages":               {many, OrderConstraints{}, "[[4] [3] [2 5 6 7 8 9 10] [0] [1]]"},
		"and are deleted from the top":    {many, OrderConstraints{Deleting: true}, "[[0] [1] [2 5 6 7 8 9 10] [3] [4]]"},
		"a few are deleted as written":    {"ConfigMap Deployment", OrderConstraints{Deleting: true}, "[[0] [1]]"},
		"an operator outlives its kinds":  {"Deployment Gadget", OrderConstraints{Deleting: true}, "[[1] [0]]"},
		"a namespace outlives its own":    {"Namespace=ns Secret", OrderConstraints{Deleting: true}, "[[1] [0]]"},
		"as written is strict":            {"Deployment Namespace=ns", OrderConstraints{Sequential: true}, "[[0] [1]]"},
		"what has no order goes at once":  {"Secret ConfigMap", OrderConstraints{Deleting: true, Unordered: true}, "[[0 1]]"},
	} {
		Equal(t, name, fmt.Sprint(OrderedBatches(entriesOf(t, c.kinds), c.constraints)), c.want)
	}
}
