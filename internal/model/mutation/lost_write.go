package mutation

import (
	"errors"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// LostWriteResult says whether a write took effect, in the case that the server's response to it was lost.
type LostWriteResult int

// A write whose response was lost is found to be applied, is found not to be applied, or cannot be determined.
const (
	Undetermined LostWriteResult = iota
	TookEffect
	HadNoEffect
)

// UnknownOutcomeNote is the message for a write whose response was lost, when reading the object back does not show
// whether it took effect.
const UnknownOutcomeNote = "the server's answer was lost, so the write may or may not have happened"

// UnknownOutcomeError is the error for a write that may or may not have taken effect. Such a write is reported as a change.
type UnknownOutcomeError struct{ Err error }

func (e *UnknownOutcomeError) Error() string { return e.Err.Error() + "; " + UnknownOutcomeNote }
func (e *UnknownOutcomeError) Unwrap() error { return e.Err }

// IsUnknownOutcome reports whether err means that a write may or may not have taken effect.
func IsUnknownOutcome(err error) bool {
	_, ok := errors.AsType[*UnknownOutcomeError](err)
	return ok
}

// CheckLostWrite determines whether a write whose response was lost took effect, by comparing the write with the object
// as it is now. now is nil if the object does not exist.
func (m Mutation) CheckLostWrite(now object.Object) LostWriteResult {
	switch {
	case m.IsDeletion():
		return checkLostDeletion(m.Live, now)
	case m.Live == nil:
		return checkLostCreation(m.Target, now)
	case now == nil || now.UID() != m.Live.UID():
		return Undetermined
	case now.ResourceVersion() == m.Live.ResourceVersion():
		return HadNoEffect
	case m.Target == nil:
		return Undetermined
	}
	fields := changedPaths(m.Live, m.Target)
	switch current := valuesAt(now, fields); {
	case object.Equal(current, valuesAt(m.Live, fields)):
		return HadNoEffect
	case containsSentValue(current, valuesAt(withStringDataMerged(m.Target), fields)):
		return TookEffect
	}
	return Undetermined
}

func checkLostDeletion(before, now object.Object) LostWriteResult {
	if now == nil || now.UID() != before.UID() || now.IsTerminating() && !before.IsTerminating() {
		return TookEffect
	}
	return HadNoEffect
}

// checkLostCreation determines whether an existing object is the one that a create request sent. It compares only labels,
// annotations and data, because the server normalises many other values, such as a quantity of 0.5 to 500m.
func checkLostCreation(sent, now object.Object) LostWriteResult {
	if now == nil {
		return HadNoEffect
	}
	sent = withStringDataMerged(sent)
	object.DropNulls(sent)
	for _, path := range []object.Path{{"metadata", "labels"}, {"metadata", "annotations"}, {"data"}} {
		if wanted := sent.Map(path...); !containsSentValue(now.Get(path...), wanted) {
			return Undetermined
		}
	}
	return TookEffect
}

func withStringDataMerged(o object.Object) object.Object {
	o = o.Copy()
	o.MergeStringDataIntoData()
	return o
}

// changedPaths returns the paths of the fields that a write changes, not counting server-managed metadata. A list counts as
// one field.
func changedPaths(before, after object.Object) (paths []object.Path) {
	before = WithoutServerNulls(before).Copy()
	after = withStringDataMerged(WithoutServerNulls(after))
	before.DropServerMetadata()
	after.DropServerMetadata()
	for _, d := range object.Compare(before, after) {
		if d.Before != nil || d.After != nil {
			paths = append(paths, d.Path)
		}
	}
	return paths
}

func valuesAt(o object.Object, paths []object.Path) map[string]any {
	values := map[string]any{}
	for _, path := range paths {
		values[path.String()] = o.Get(path...)
	}
	return values
}

// containsSentValue reports whether the stored value contains everything in the sent value. Extra mapping keys are allowed,
// because the server adds defaults.
func containsSentValue(stored, sent any) bool {
	switch wanted := sent.(type) {
	case map[string]any:
		have, _ := stored.(map[string]any)
		for key, value := range wanted {
			if !containsSentValue(have[key], value) {
				return false
			}
		}
		return true
	case []any:
		have, _ := stored.([]any)
		if len(have) != len(wanted) {
			return false
		}
		for i := range wanted {
			if !containsSentValue(have[i], wanted[i]) {
				return false
			}
		}
		return true
	}
	return object.Equal(stored, sent)
}
