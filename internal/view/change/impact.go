package change

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Impact is what a change means beyond its fields.
type Impact struct {
	Cascade  *Losses `json:"takes,omitempty"`
	Restarts bool    `json:"restarts,omitempty"` // its pods are replaced
	Images   []Image `json:"images,omitempty"`
	Hook     string  `json:"hook,omitempty"`
}

// Image is one that changes. From or To is "" for a container that comes or goes.
type Image struct {
	Container string `json:"container"`
	From      string `json:"from"`
	To        string `json:"to"`
}

func restarts(c mutation.Change) bool {
	runsPods := c.After.List("spec", "template", "spec", "containers") != nil && c.Hook == ""
	return runsPods && c.Before != nil && !object.Equal(c.Before.Get("spec", "template"), c.After.Get("spec", "template"))
}
