package mutation

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Release is what happens to a Helm release as a whole.
type Release struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Action    string `json:"action"`
	From      string `json:"from"` // the chart, as NAME-VERSION; "" if there was none
	To        string `json:"to"`
	Cluster   string `json:"cluster,omitempty"` // set by a report of several clusters
}

// ReleaseObject stands for a release in a diff, where a revision changes no real object.
func ReleaseObject(namespace, name string, revision int64, chart string) object.Object {
	return object.Object{
		"apiVersion": "helm.sh/v1", "kind": "Release", "metadata": map[string]any{"namespace": namespace, "name": name},
		"revision": revision, "chart": chart,
	}
}

// Drifted is in every warning of drift.
const Drifted = " has drifted: "

// Drift is how one object has left its release.
type Drift struct {
	object.Ref
	Deleted bool           `json:"deleted"`
	Fields  []DriftedField `json:"fields"`
	Cluster string         `json:"cluster,omitempty"` // set by a report of several clusters
}

// DriftedField is a path, in the syntax of hidden_fields, and the field manager that changed it, if that is known.
type DriftedField struct {
	Path string `json:"path"`
	By   string `json:"by"`
}

func (d Drift) String() string {
	if d.Deleted {
		return d.Ref.String() + " was deleted"
	}
	fields := make([]string, len(d.Fields))
	for i, field := range d.Fields {
		fields[i] = strings.TrimSuffix(field.Path+" by "+field.By, " by ")
	}
	return fmt.Sprintf("%s was edited (%s)", d.Ref, strings.Join(fields, ", "))
}
