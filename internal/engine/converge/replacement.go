package converge

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// replacementObject returns the new object for a recreate. merged is the result that the rejected update would have
// had. It is the starting point for a patch or a client-side apply, where the definition may be only part of the
// object.
func (m WriteMode) replacementObject(w PreparedDefinition, live, merged object.Object) object.Object {
	if m.replaces() || m.appliesServerSide() {
		return m.creationBody(w)
	}
	body := merged.Copy()
	body.DropServerMetadata()
	delete(body, "status")
	for _, path := range ownership.ControlPlaneFields(live, body) {
		if _, wanted := w.desired.Lookup(path...); !wanted {
			body.DeleteWithEmptyParents(path...)
		}
	}
	return body
}
