package report

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// UnpredictableObject lists the fields of one object whose values the preview cannot predict, such as a generated password.
type UnpredictableObject struct {
	object.Ref
	Cluster string   `json:"cluster,omitempty"`
	Fields  []string `json:"fields"`
	// OverwrittenFields are the unpredictable fields that will overwrite an existing value in the cluster. For a
	// password, that is a rotation.
	OverwrittenFields []string `json:"replaces,omitempty"`

	previewed object.Ref // the object's actual name in this preview; Ref may have * in place of a random part
	fields    *unknown.UnpredictableFields
}

func (u UnpredictableObject) String() string {
	return change.WithClusterName(u.Ref.String(), u.Cluster) + ": " + strings.Join(u.Fields, ", ")
}

// unknownOf returns the unpredictable fields in the writes of some module calls. A no_log task's object is listed only
// if a live value is overwritten, and then only by its kind.
func (r reporter) unknownOf(calls []*journal.PluginCall) (found []UnpredictableObject) {
	for _, call := range calls {
		entries := slices.SortedStableFunc(slices.Values(call.Entries), func(a, b journal.Entry) int { return a.Position - b.Position })
		live := map[string]object.Object{}
		for _, e := range entries {
			if _, isKnown := live[e.Ref.ID()]; !isKnown {
				live[e.Ref.ID()] = e.RealObjectBefore()
			}
			if e.Unknown == nil || e.IsBookkeeping || !e.ChangesObject() || e.IsDeletion && e.HookEvents != "" {
				continue
			}
			u := UnpredictableObject{
				Ref: e.Unknown.WithNamePatterns(e.Ref), Cluster: r.clusterName(e.Server), Fields: e.Unknown.Fields,
				OverwrittenFields: overwrittenFields(e, live[e.Ref.ID()]), previewed: e.Ref, fields: e.Unknown,
			}
			switch masked := []string{redact.MaskText}; {
			case !call.NoLog:
				found = append(found, u)
			case len(u.OverwrittenFields) > 0:
				ref := object.Ref{APIVersion: u.APIVersion, Kind: u.Kind, Name: redact.MaskText}
				found = append(found, UnpredictableObject{Ref: ref, Cluster: u.Cluster, Fields: masked, OverwrittenFields: masked})
			}
		}
	}
	return found
}

// overwrittenFields returns the unpredictable fields of a write that overwrite a live value. It omits the restartedAt
// timestamp, because the report lists restarts separately.
func overwrittenFields(e journal.Entry, live object.Object) (fields []string) {
	if live == nil || e.IsDeletion {
		return nil
	}
	after := e.ObjectAfter().Normalised()
	for _, path := range e.Unknown.Paths() {
		if was := live.Get(path...); was != nil && !object.Equal(was, after.Get(path...)) && !slices.Equal(path, unknown.RestartedAtPath) {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// markUnknown adds a note to each change that names the fields whose values in the diff will be different in the real
// run.
func markUnknown(changes []change.Entry, unknowns []UnpredictableObject) {
	byObject := map[string]UnpredictableObject{}
	for _, u := range unknowns {
		byObject[u.Cluster+" "+u.previewed.ID()] = u
	}
	for i, e := range changes {
		if u, hasAny := byObject[e.Cluster+" "+e.ID()]; hasAny && e.Diff != "" {
			fields := slices.Clone(u.Fields)
			for j, field := range fields {
				if u.fields.IsPartlyUnknown(field) {
					fields[j] = "a part of " + field
				}
			}
			changes[i].Notes = append(e.Notes, "known only when applied: "+strings.Join(fields, ", "))
		}
	}
}

// replacements returns the objects in which an unpredictable value overwrites a live one, listing only those fields.
func (r Run) replacements() (found []UnpredictableObject) {
	for _, u := range r.Unknown {
		if len(u.OverwrittenFields) > 0 {
			found = append(found, UnpredictableObject{Ref: u.Ref, Cluster: u.Cluster, Fields: u.OverwrittenFields})
		}
	}
	return found
}
