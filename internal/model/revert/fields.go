// Package revert works out how to take back the writes that a history has recorded: the state to give each object, the order
// of the writes, the later edits that are in the way, and what cannot come back. It does no I/O.
package revert

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// absent stands for a field that an object lacks, which differs from a field that is null.
type absent struct{}

func isAbsent(value any) bool { return value == any(absent{}) }

// fieldReversal takes back one edit of an object, field by field.
type fieldReversal struct {
	// isInDoubt is set if the state after the edit is only what was asked for. The server may have added defaults to it, and
	// spelt its quantities differently.
	isInDoubt bool
	// isControllers, if set, reports whether a controller has written the live field at a path.
	isControllers func(object.Path) bool
	// conflicts collects the fields that the edit changed and that have changed again since.
	conflicts []object.Path
}

// revert returns live with the edit from before to after taken back. A conflicting field also gets its value from before.
// The result shares values with its arguments.
func (r *fieldReversal) revert(at object.Path, before, after, live any) any {
	switch {
	case object.Equal(before, after) || object.Equal(live, before):
		return live
	case object.Equal(live, after):
		return before
	case areAll[map[string]any](before, after, live) && (!isAbsent(before) || isUserMap(at) || !r.isAsWritten(live, after)):
		return r.revertMapping(at, before, after, live)
	case areAll[[]any](before, after, live):
		if reverted, hasKeys := r.revertList(at, before, after, live); hasKeys {
			return reverted
		}
	case isLastApplied(at):
		return revertLastApplied(before, after, live)
	}
	if !r.isAsWritten(live, after) {
		r.conflicts = append(r.conflicts, at)
	}
	return before
}

// areAll reports whether every value is a T or absent.
func areAll[T any](values ...any) bool {
	return !slices.ContainsFunc(values, func(value any) bool {
		_, isT := value.(T)
		return !isT && !isAbsent(value)
	})
}

// isUserMap reports whether the keys of the mapping at a path are chosen by users, so that the server adds none.
func isUserMap(at object.Path) bool {
	return len(at) > 0 && slices.Contains([]string{"labels", "annotations", "data", "binaryData"}, at[len(at)-1])
}

func (r *fieldReversal) revertMapping(at object.Path, before, after, live any) any {
	was, _ := before.(map[string]any)
	written, _ := after.(map[string]any)
	now, _ := live.(map[string]any)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(written))
	slices.Sort(keys)
	reverted := map[string]any{}
	maps.Copy(reverted, now)
	for _, key := range slices.Compact(keys) {
		if reverted[key] = r.revert(at.Child(key), valueAt(was, key), valueAt(written, key), valueAt(now, key)); isAbsent(reverted[key]) {
			delete(reverted, key)
		}
	}
	if len(reverted) == 0 && (isAbsent(before) || len(was) > 0 && isAbsent(live)) {
		return absent{}
	}
	return reverted
}

func valueAt(mapping map[string]any, key string) any {
	if value, has := mapping[key]; has {
		return value
	}
	return absent{}
}

// isAsWritten reports whether a live value is what the edit wrote.
func (r *fieldReversal) isAsWritten(live, after any) bool {
	return object.Equal(live, after) || r.isInDoubt && fulfils(live, after)
}

// fulfils reports whether the server could have made a stored value from a requested one.
func fulfils(stored, requested any) bool {
	switch wanted := requested.(type) {
	case map[string]any:
		have, isMapping := stored.(map[string]any)
		for key, value := range wanted {
			if _, isStored := have[key]; (isStored || !isEmpty(value)) && !fulfils(have[key], value) {
				return false
			}
		}
		return isMapping
	case []any:
		have, _ := stored.([]any)
		return slices.EqualFunc(have, wanted, fulfils)
	}
	return object.Equal(stored, requested) || isSameQuantity(stored, requested)
}

// isEmpty reports whether a value is one that the server leaves out of a built-in object.
func isEmpty(value any) bool {
	return slices.ContainsFunc([]any{nil, "", false, int64(0), []any{}, map[string]any{}}, func(empty any) bool {
		return object.Equal(value, empty)
	})
}

// isSameQuantity reports whether stored is the server's spelling of a requested quantity, as "500m" is of 0.5.
func isSameQuantity(stored, requested any) bool {
	text, isText := requested.(string)
	if !isText && !isAbsent(requested) {
		text = string(object.CanonicalJSON(requested))
	}
	quantity, err := resource.ParseQuantity(text)
	return err == nil && stored == any(quantity.String())
}

func isLastApplied(at object.Path) bool {
	return len(at) == 3 && at[1] == "annotations" && (at[2] == object.LastAppliedAnnotation || at[2] == object.CompactLastAppliedAnnotation)
}

// revertLastApplied takes an edit back in the record of a client-side apply, which a later apply has rewritten. That is no
// conflict, because the record only mirrors the object's other fields.
func revertLastApplied(before, after, live any) any {
	var records []any
	for _, value := range []any{before, after, live} {
		text, _ := value.(string)
		record, err := object.Decode([]byte(text))
		if err != nil {
			return live
		}
		records = append(records, map[string]any(record))
	}
	return string(object.CanonicalJSON((&fieldReversal{}).revert(nil, records[0], records[1], records[2])))
}
