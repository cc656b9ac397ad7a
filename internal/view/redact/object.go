package redact

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// MaskBeforeAndAfter masks, in place, the secrets in an object's states before and after a change. Either may be nil. A
// changed secret becomes "*** (before)" and "*** (after)", so that the diff still shows which keys changed.
func (r *Redactor) MaskBeforeAndAfter(before, after object.Object) {
	inBefore, inAfter := r.find, r.find
	if secret.IsSecret(before) || secret.IsSecret(after) {
		r.Secrets.AddFromObjects(before, after)
		maskPaths(before, after, secretPaths(before, after))
	} else {
		inBefore, inAfter = r.maskNoLogValues(before), r.maskNoLogValues(after)
	}
	// Values that look like credentials are masked too, with a mark on those that changed.
	old, current := secret.CredentialsIn(before), secret.CredentialsIn(after)
	marking := func(own, others []string, mark string) secret.ReplacementFunc {
		isNewInOthers := func(other string) bool { return !slices.Contains(own, other) }
		return func(credential string) string {
			if !slices.Contains(others, credential) && slices.ContainsFunc(others, isNewInOthers) {
				return MaskText + mark
			}
			return MaskText
		}
	}
	marking(old, current, " (before)").ReplaceInObject(before, inBefore)
	marking(current, old, " (after)").ReplaceInObject(after, inAfter)
}

// maskNoLogValues masks, in place, the numbers and booleans that no_log tasks wrote to an object. It returns a FindFunc
// for the lines of text that those tasks wrote, and for all other known secrets.
func (r *Redactor) maskNoLogValues(o object.Object) secret.FindFunc {
	values := r.Secrets.NoLogValuesOf(o)
	if len(values) == 0 {
		return r.find
	}
	object.ReplaceScalars(o, func(scalar any) any {
		if _, isText := scalar.(string); !isText && scalar != nil && values[string(object.CanonicalJSON(scalar))] {
			return MaskText
		}
		return scalar
	})
	ref := o.Ref()
	return func(text string) []secret.Span {
		spans := r.find(text)
		if slices.Contains([]string{ref.APIVersion, ref.Kind, ref.Namespace, ref.Name}, text) {
			return spans
		}
		start := 0
		for line := range strings.SplitSeq(text, "\n") {
			if values[strings.TrimSpace(line)] {
				spans = append(spans, secret.Span{Start: start, End: start + len(line)})
			}
			start += len(line) + 1
		}
		return spans
	}
}

func secretPaths(states ...object.Object) []object.Path {
	var paths []object.Path
	for _, o := range states {
		for _, field := range secret.DataFields(o) {
			if o[field] != nil && o.Map(field) == nil {
				paths = append(paths, object.Path{field})
			}
			for key := range o.Map(field) {
				paths = append(paths, object.Path{field, key})
			}
		}
		// kubectl and other tools store a copy of the whole Secret in an annotation, so such annotations are masked
		// too.
		for key, value := range o.Map("metadata", "annotations") {
			text, _ := value.(string)
			if key == object.LastAppliedAnnotation || strings.Contains(strings.ToLower(text), `data"`) {
				paths = append(paths, object.Path{"metadata", "annotations", key})
			}
		}
	}
	return paths
}

// maskPaths replaces the values at the given paths with "***", adding " (before)" and " (after)" where the two states
// differ.
func maskPaths(before, after object.Object, paths []object.Path) {
	for _, path := range paths {
		old, had := before.Lookup(path...)
		current, has := after.Lookup(path...)
		oldMask, newMask := MaskText, MaskText
		if had && has && !object.Equal(old, current) {
			oldMask = MaskText + " (before)"
			newMask = MaskText + " (after)"
		}
		if had {
			before.Set(oldMask, path...)
		}
		if has {
			after.Set(newMask, path...)
		}
	}
}

// MaskAllValues masks, in place, every scalar in a Helm release's values, and keeps the keys.
func MaskAllValues(values any) { object.ReplaceScalars(values, func(any) any { return MaskText }) }
