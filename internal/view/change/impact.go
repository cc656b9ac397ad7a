package change

import "github.com/hawser-k8s/hawser/internal/model/schemadiff"

// Impact is what a change means beyond its fields.
type Impact struct {
	Cascade  *Losses          `json:"takes,omitempty"`
	Restarts bool             `json:"restarts,omitempty"` // its pods are replaced
	Images   []Image          `json:"images,omitempty"`
	Hook     string           `json:"hook,omitempty"`
	Schema   *schemadiff.Diff `json:"schema,omitempty"` // of a CRD that is not deleted
	Exposure []Exposure       `json:"exposure,omitempty"`
}

// Image is one that changes. From or To is "" for a container that comes or goes.
type Image struct {
	Container string `json:"container"`
	From      string `json:"from"`
	To        string `json:"to"`
}
