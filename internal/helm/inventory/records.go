package inventory

import (
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Definitions holds one object's definitions from a release's revisions, including definitions as a hook.
type Definitions struct {
	Applied   []object.Object // the definitions from successful revisions
	Attempted []object.Object // those from failed revisions, which may not have reached the object
	Kept      bool            // some definition has helm.sh/resource-policy: keep
}

// Definitions returns a function that looks up an object's definitions in the given revisions.
func (v *Inventory) Definitions(revisions ...*revision.Revision) (func(object.Ref) Definitions, error) {
	records := map[string]Definitions{}
	add := func(key string, rev *revision.Revision, d revision.Document) {
		record := records[key]
		if revision.Succeeded(rev) {
			record.Applied = append(record.Applied, d.Object)
		} else {
			record.Attempted = append(record.Attempted, d.Object)
		}
		record.Kept = record.Kept || d.Policy != nil && object.IsKeepPolicy(*d.Policy)
		records[key] = record
	}
	members, err := v.Members(revisions...)
	for _, m := range members {
		for i, d := range m.Documents {
			add(v.release.KeyOf(m.Ref), m.Revisions[i], d)
		}
	}
	for _, rev := range revisions {
		hooks, _ := revision.Hooks(rev, false) // A hook that cannot be parsed has never run.
		for _, hook := range hooks {
			add(v.release.Key(hook.Object), rev, hook)
		}
	}
	return func(ref object.Ref) Definitions { return records[v.release.KeyOf(ref)] }, err
}
