package inventory

import (
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Record is what some revisions say of one object, in their manifests or as a hook.
type Record struct {
	Applied   []object.Object // the definitions of revisions that have succeeded
	Attempted []object.Object // those of the other revisions, which may not have got as far as the object
	Kept      bool            // one of them has the keep policy
}

// Records returns a way to find the Record of an object.
func (v *Inventory) Records(revisions ...*revision.Revision) (func(object.Ref) Record, error) {
	records := map[string]Record{}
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
		hooks, _ := revision.Hooks(rev, false) // One that cannot be read has not run.
		for _, hook := range hooks {
			add(v.release.Key(hook.Object), rev, hook)
		}
	}
	return func(ref object.Ref) Record { return records[v.release.KeyOf(ref)] }, err
}
