package mutation

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ReleaseChange summarises what a task does to a Helm release, such as an upgrade from one chart version to another.
type ReleaseChange struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Action    string `json:"action"`
	From      string `json:"from"` // the previous chart, as NAME-VERSION; "" for a first install
	To        string `json:"to"`
	Cluster   string `json:"cluster,omitempty"` // set only if the report covers several clusters
}

// PlaceholderObjectForRelease returns a made-up object that represents a Helm release. The diff shows it when a new
// revision changes no Kubernetes object.
func PlaceholderObjectForRelease(namespace, name string, revision int64, chart string) object.Object {
	return object.Object{
		"apiVersion": "helm.sh/v1", "kind": "Release", "metadata": map[string]any{"namespace": namespace, "name": name},
		"revision": revision, "chart": chart,
	}
}

// Drift describes how a live object differs from the manifest of its Helm release: it was deleted, or some fields were
// edited.
type Drift struct {
	object.Ref
	Deleted bool           `json:"deleted"`
	Fields  []DriftedField `json:"fields"`
	Cluster string         `json:"cluster,omitempty"` // set only if the report covers several clusters
}

// DriftedField is a field that differs from its Helm release's manifest. Manager is the field manager that last wrote
// it, or "" if unknown.
type DriftedField struct {
	Path    string `json:"path"`
	Manager string `json:"by"`
}

func (d Drift) String() string {
	if d.Deleted {
		return d.Ref.String() + " was deleted"
	}
	fields := make([]string, len(d.Fields))
	for i, field := range d.Fields {
		fields[i] = strings.TrimSuffix(field.Path+" by "+field.Manager, " by ")
	}
	return fmt.Sprintf("%s was edited (%s)", d.Ref, strings.Join(fields, ", "))
}
