package redact

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// States hides, in place, the secrets in two states of one object, either of which may be nil. Of a
// Secret it shows which keys changed.
func (r *Redactor) States(before, after object.Object) {
	if secret.IsSecret(before) || secret.IsSecret(after) {
		r.Secrets.Learn(before, after)
		mask(before, after, secretPaths(before, after))
	} else {
		r.concealed(before)
		r.concealed(after)
	}
	byForm(before, after)
	r.copies(before)
	r.copies(after)
}

// byForm hides what has the form of a credential, in a way that shows whether it changed.
func byForm(before, after object.Object) {
	old, current := secret.CredentialsIn(before), secret.CredentialsIn(after)
	marking := func(own, others []string, mark string) secret.Replacer {
		isNewInOthers := func(other string) bool { return !slices.Contains(own, other) }
		return func(credential string) string {
			if !slices.Contains(others, credential) && slices.ContainsFunc(others, isNewInOthers) {
				return Masked + mark
			}
			return Masked
		}
	}
	marking(old, current, " (before)").InObject(before)
	marking(current, old, " (after)").InObject(after)
}

// concealed hides what no_log tasks have written to an object, line by line.
func (r *Redactor) concealed(o object.Object) {
	values := r.Secrets.Concealed(o)
	if len(values) == 0 {
		return
	}
	ref := o.Ref()
	object.Rewrite(o, func(scalar any) any {
		text, isText := scalar.(string)
		if !isText && scalar != nil && values[string(object.Canonical(scalar))] {
			return Masked
		} else if !isText || slices.Contains([]string{ref.APIVersion, ref.Kind, ref.Namespace, ref.Name}, text) {
			return scalar
		}
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if values[strings.TrimSpace(line)] {
				lines[i] = Masked
			}
		}
		return strings.Join(lines, "\n")
	})
}

// copies hides the copies of secrets that any object may hold.
func (r *Redactor) copies(o object.Object) {
	if o == nil {
		return
	}
	object.Rewrite(o, func(scalar any) any {
		if text, isText := scalar.(string); isText {
			return r.Text(text)
		}
		return scalar
	})
}

func secretPaths(states ...object.Object) []object.Path {
	var paths []object.Path
	for _, o := range states {
		for _, field := range secret.Fields(o) {
			if o[field] != nil && o.Map(field) == nil {
				paths = append(paths, object.Path{field})
			}
			for key := range o.Map(field) {
				paths = append(paths, object.Path{field, key})
			}
		}
		// Other tools keep a copy of the whole object in an annotation, as kubectl does.
		for key, value := range o.Map("metadata", "annotations") {
			text, _ := value.(string)
			if key == object.LastApplied || strings.Contains(strings.ToLower(text), `data"`) {
				paths = append(paths, object.Path{"metadata", "annotations", key})
			}
		}
	}
	return paths
}

// mask hides the values at some paths, in a way that shows which of them changed.
func mask(before, after object.Object, paths []object.Path) {
	for _, path := range paths {
		old, had := before.Lookup(path...)
		current, has := after.Lookup(path...)
		oldMask, newMask := Masked, Masked
		if had && has && !object.Equal(old, current) {
			oldMask = Masked + " (before)"
			newMask = Masked + " (after)"
		}
		if had {
			before.Set(oldMask, path...)
		}
		if has {
			after.Set(newMask, path...)
		}
	}
}

// Values hides, in place, every value of a release, and keeps the keys.
func Values(values any) { object.Rewrite(values, func(any) any { return Masked }) }
