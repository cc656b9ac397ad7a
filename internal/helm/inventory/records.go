package inventory

import (
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// DefinitionsByRevision holds one object's definitions from a release's revisions, including definitions as a hook.
type DefinitionsByRevision struct {
	Applied   []object.Object // the definitions from successful revisions
	Attempted []object.Object // those from failed revisions, which may not have reached the object
	Kept      bool            // some definition has helm.sh/resource-policy: keep
}

// DefinitionsLookup returns a function that looks up an object's definitions in the given revisions.
func (v *Inventory) DefinitionsLookup(revisions ...*revision.Revision) (func(object.Ref) DefinitionsByRevision, error) {
	records := map[string]DefinitionsByRevision{}
	add := func(key string, rev *revision.Revision, d revision.Document) {
		definitions := records[key]
		if revision.WasDeployed(rev) {
			definitions.Applied = append(definitions.Applied, d.Object)
		} else {
			definitions.Attempted = append(definitions.Attempted, d.Object)
		}
		definitions.Kept = definitions.Kept || d.Policy != nil && object.IsKeepPolicy(*d.Policy)
		records[key] = definitions
	}
	members, err := v.ManifestObjects(revisions...)
	for _, m := range members {
		for i, d := range m.Documents {
			add(v.release.ObjectKeyOfRef(m.Ref), m.Revisions[i], d)
		}
	}
	for _, rev := range revisions {
		hooks, _ := revision.ParseHooks(rev, false) // A hook that cannot be parsed has never run.
		for _, hook := range hooks {
			add(v.release.ObjectKey(hook.Object), rev, hook)
		}
	}
	return func(ref object.Ref) DefinitionsByRevision { return records[v.release.ObjectKeyOfRef(ref)] }, err
}
