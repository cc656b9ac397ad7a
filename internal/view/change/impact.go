package change

import "github.com/hawser-k8s/hawser/internal/model/schemadiff"

// Impact lists the consequences of a change that a reviewer should notice, such as deleted dependants, pod restarts and
// new images.
type Impact struct {
	Cascade      *DeletedDependants `json:"takes,omitempty"`
	RestartsPods bool               `json:"restarts,omitempty"` // the change replaces running pods
	Images       []ImageChange      `json:"images,omitempty"`
	HookEvents   string             `json:"hook,omitempty"`
	Schema       *schemadiff.Diff   `json:"schema,omitempty"` // for a created or updated CRD, the changes to its versions and schemas
	Exposure     []SecurityExposure `json:"exposure,omitempty"`
}

// ImageChange is a change of one container's image. From is "" for an added container, and To is "" for a removed one.
type ImageChange struct {
	Container string `json:"container"`
	From      string `json:"from"`
	To        string `json:"to"`
}
