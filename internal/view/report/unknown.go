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

// Unknown lists the fields of one object whose values the preview cannot predict, such as a generated password.
type Unknown struct {
	object.Ref
	Cluster string   `json:"cluster,omitempty"`
	Fields  []string `json:"fields"`
	// Replaces are the unpredictable fields that will overwrite an existing value in the cluster. For a password, that
	// is a rotation.
	Replaces []string `json:"replaces,omitempty"`

	previewed object.Ref // the object's name in this preview, where Ref may have a pattern
	finding   *unknown.Finding
}

func (u Unknown) String() string {
	return change.WithClusterName(u.Ref.String(), u.Cluster) + ": " + strings.Join(u.Fields, ", ")
}

// unknownOf returns the unpredictable fields in the writes of some module calls. A no_log task's object is listed only
// if a live value is overwritten, and then only by its kind.
func (r reporter) unknownOf(calls []*journal.Call) (found []Unknown) {
	for _, call := range calls {
		entries := slices.SortedStableFunc(slices.Values(call.Entries), func(a, b journal.Entry) int { return a.Position - b.Position })
		live := map[string]object.Object{}
		for _, e := range entries {
			if _, isKnown := live[e.Ref.ID()]; !isKnown {
				live[e.Ref.ID()] = e.Live()
			}
			if e.Unknown == nil || e.Record || !e.Changes() || e.Removes && e.Hook != "" {
				continue
			}
			u := Unknown{
				Ref: e.Unknown.Rename(e.Ref), Cluster: r.clusterName(e.Server), Fields: e.Unknown.Fields,
				Replaces: replaced(e, live[e.Ref.ID()]), previewed: e.Ref, finding: e.Unknown,
			}
			switch masked := []string{redact.Masked}; {
			case !call.NoLog:
				found = append(found, u)
			case len(u.Replaces) > 0:
				ref := object.Ref{APIVersion: u.APIVersion, Kind: u.Kind, Name: redact.Masked}
				found = append(found, Unknown{Ref: ref, Cluster: u.Cluster, Fields: masked, Replaces: masked})
			}
		}
	}
	return found
}

// replaced returns the unpredictable fields of a write that overwrite a live value. It omits the restartedAt timestamp,
// because the report lists restarts separately.
func replaced(e journal.Entry, live object.Object) (fields []string) {
	if live == nil || e.Removes {
		return nil
	}
	after := e.State().Normalised()
	for _, path := range e.Unknown.Paths() {
		if was := live.Get(path...); was != nil && !object.Equal(was, after.Get(path...)) && !slices.Equal(path, unknown.RestartedAt) {
			fields = append(fields, path.String())
		}
	}
	return fields
}

// markUnknown adds a note to each change that names the fields whose values in the diff will be different in the real
// run.
func markUnknown(changes []change.Entry, unknowns []Unknown) {
	byObject := map[string]Unknown{}
	for _, u := range unknowns {
		byObject[u.Cluster+" "+u.previewed.ID()] = u
	}
	for i, e := range changes {
		if u, hasAny := byObject[e.Cluster+" "+e.ID()]; hasAny && e.Diff != "" {
			fields := slices.Clone(u.Fields)
			for j, field := range fields {
				if u.finding.IsPartlyUnknown(field) {
					fields[j] = "a part of " + field
				}
			}
			changes[i].Notes = append(e.Notes, "known only when applied: "+strings.Join(fields, ", "))
		}
	}
}

// replacements returns the objects in which an unpredictable value overwrites a live one, listing only those fields.
func (r Run) replacements() (found []Unknown) {
	for _, u := range r.Unknown {
		if len(u.Replaces) > 0 {
			found = append(found, Unknown{Ref: u.Ref, Cluster: u.Cluster, Fields: u.Replaces})
		}
	}
	return found
}
