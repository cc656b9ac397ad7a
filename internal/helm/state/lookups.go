package state

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// This file detects stale lookup results. A line with a random value is ignored in the comparison, so if a chart puts a
// looked-up password on that line, a change of the password would go unnoticed. The looked-up values are therefore
// searched for in the deployed manifest.

// minSearchLength is the minimum length of a value to search for. A shorter value could occur in random text by chance.
const minSearchLength = 4

// hasCurrentLookups reports whether the deployed revision contains the values that the chart's lookups return now. If that
// cannot be determined, it warns and returns true.
func (c *comparison) hasCurrentLookups(ctx context.Context, r *render.Renderer, number int, stored, first,
	second render.ParsedManifests) bool {
	found := r.LookedUpObjectsOutsideRelease()
	if len(found) == 0 {
		return true
	}
	held, one, other := textsOf(stored), textsOf(first), textsOf(second)
	if lacksLookedUpValue(held, one, other, found) {
		return false
	}
	c.warnOfHiddenLookups(ctx, r, number, held, one, other)
	return true
}

// texts holds the text of each field in a render's output. A list's items are joined into one text, because their order
// may vary.
type texts map[textPlace]string

type textPlace struct{ object, field string }

func textsOf(out render.ParsedManifests) texts {
	all := texts{}
	for _, o := range out {
		eachText(map[string]any(o.Object), "", func(field, text string) { all[textPlace{o.Key, field}] += "\n" + text + "\n" })
	}
	return all
}

func eachText(value any, field string, visit func(field, text string)) {
	switch v := value.(type) {
	case string:
		visit(field, v)
	case map[string]any:
		for key, item := range v {
			eachText(item, field+"."+key, visit)
		}
	case []any:
		for _, item := range v {
			eachText(item, field, visit)
		}
	}
}

// varyingFields returns the fields whose text differs between two renders.
func varyingFields(first, second texts) (places []textPlace) {
	for place, text := range first {
		if other, shared := second[place]; shared && other != text {
			places = append(places, place)
		}
	}
	return places
}

// valuesOf returns the strings that a chart may have copied from a looked-up object.
func valuesOf(found object.Object) (values []string) {
	for _, part := range []string{"data", "spec", "status"} {
		eachText(found[part], "", func(_, text string) { values = append(values, encodingsOf(found, text)...) })
	}
	return values
}

// encodingsOf returns the forms in which a template may write a value: plain, JSON-escaped, URL-encoded and base64. It
// returns nothing for a short value.
func encodingsOf(found object.Object, text string) []string {
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil && found.GroupKind() == object.Secret {
		text = string(plain)
	}
	if len(strings.TrimSpace(text)) < minSearchLength {
		return nil
	}
	inJSON, _ := json.Marshal(text) // Encoding a string cannot fail.
	inBase64 := base64.StdEncoding.EncodeToString([]byte(text))
	return []string{strings.TrimSpace(text), string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(text), inBase64}
}

// lacksLookedUpValue reports whether both renders have a looked-up value in a field that varies between them, and the
// deployed revision does not have the value there.
func lacksLookedUpValue(stored, first, second texts, found []object.Object) bool {
	places := varyingFields(first, second)
	for _, o := range found {
		for _, value := range valuesOf(o) {
			for _, place := range places {
				isRendered := strings.Contains(first[place], value) && strings.Contains(second[place], value)
				if isRendered && !strings.Contains(stored[place], value) {
					return true
				}
			}
		}
	}
	return false
}

// warnOfHiddenLookups warns about looked-up Secrets and ConfigMaps that changed after the revision was rendered, if the
// chart hashes or encrypts their values with a random salt, as htpasswd does. It detects that by altering the values
// and rendering with the random functions fixed.
func (c *comparison) warnOfHiddenLookups(ctx context.Context, r *render.Renderer, number int, stored, first, second texts) {
	repeatable := func(r *render.Renderer) texts {
		// If the chart fails on an altered value, the empty output counts as a dependency on it.
		out, _ := r.RenderAndParse(ctx, render.RepeatableVariant(number))
		return textsOf(out)
	}
	suspects := slices.DeleteFunc(r.LookedUpObjectsOutsideRelease(), func(o object.Object) bool {
		return o.GroupKind() != object.Secret && o.GroupKind() != "ConfigMap" || !changedSince(o, c.deployed)
	})
	if len(suspects) == 0 {
		return
	}
	once, again := repeatable(r), repeatable(r)
	changed := repeatable(r.WithEditedLookupResults(func(o object.Object) {
		if slices.ContainsFunc(suspects, func(suspect object.Object) bool { return suspect.Ref() == o.Ref() }) {
			changeUnconfirmedValues(o, stored, first, second)
		}
	}))
	hidesOne := func(at textPlace) bool {
		unchanged, held := unknown.LineFrequencies(changed[at]), unknown.LineFrequencies(stored[at])
		for line := range unknown.LineFrequencies(once[at]) {
			if unchanged[line] == 0 && held[line] == 0 {
				// A field that differs between two identical renders, such as a generated key, proves nothing.
				return once[at] == again[at]
			}
		}
		return false
	}
	if !slices.ContainsFunc(varyingFields(first, second), hidesOne) {
		return
	}
	var names []string
	for _, o := range suspects {
		names = append(names, o.Ref().String())
	}
	slices.Sort(names)
	c.warnings = append(c.warnings, fmt.Sprintf("%s may be stale: %s changed after revision %d was made, "+
		"and the chart mixes what it looks up there with a random value, so the two cannot be compared; set force: true once to upgrade",
		r.Release, strings.Join(slices.Compact(names), ", "), c.deployed.Version))
}

// changeUnconfirmedValues alters those values of a Secret or ConfigMap that cannot be found in the deployed revision.
func changeUnconfirmedValues(o object.Object, stored, first, second texts) {
	for key := range o.Map("data") {
		value := o.String("data", key)
		if !slices.ContainsFunc(encodingsOf(o, value), func(spelling string) bool { return isConfirmed(spelling, stored, first, second) }) {
			o.Set("eHh4"+value, "data", key) // This prefix keeps a base64 value valid.
		}
	}
}

// isConfirmed reports whether the deployed revision has a value in the same field as both renders, with the same
// characters on either side. Those characters distinguish a password from an older, longer password that contains it.
func isConfirmed(value string, stored, first, second texts) bool {
	for place, text := range first {
		before, after, found := strings.Cut(text, value)
		sought := before[max(len(before)-1, 0):] + value + after[:min(len(after), 1)]
		if found && strings.Contains(second[place], sought) && strings.Contains(stored[place], sought) {
			return true
		}
	}
	return false
}

// changedSince reports whether an object was written after a revision was rendered. The server's timestamps have whole
// seconds, and an object created in the same second as the revision is assumed to be older.
func changedSince(o object.Object, rev *revision.Revision) bool {
	rendered := rev.Info.LastDeployed
	if helmtext.DescribesRollback(rev.Info.Description) {
		rendered = rev.Info.FirstDeployed // A rollback contains the output of an earlier revision.
	}
	second, created := rendered.UTC().Format(time.RFC3339), o.String("metadata", "creationTimestamp")
	return created > second || slices.ContainsFunc(o.MapsAt("metadata", "managedFields"), func(write object.Object) bool {
		return write.String("time") >= second && write.String("time") > created
	})
}
