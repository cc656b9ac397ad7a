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

	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// A line that holds a random value cannot be compared, so a password that a chart looks up and puts on such a line
// could go stale unseen. This file looks for the looked-up values themselves.

// shortestSought is the length below which a value could be part of a random text by chance.
const shortestSought = 4

// holdsLookups is false if the revision lacks a value that the chart now looks up. Where that cannot be told, it warns.
func (c *comparison) holdsLookups(ctx context.Context, r *render.Renderer, number int, stored, first, second render.Output) bool {
	found := r.ForeignLookups()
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

// texts is the text of each field of an Output. The items of a list are joined, since their order may vary.
type texts map[textPlace]string

type textPlace struct{ object, field string }

func textsOf(out render.Output) texts {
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

// varying returns the places at which two renders have different texts.
func varying(first, second texts) (places []textPlace) {
	for place, text := range first {
		if other, shared := second[place]; shared && other != text {
			places = append(places, place)
		}
	}
	return places
}

// valuesOf returns what a chart may have copied from an object.
func valuesOf(found object.Object) (values []string) {
	for _, part := range []string{"data", "spec", "status"} {
		eachText(found[part], "", func(_, text string) { values = append(values, spellings(found, text)...) })
	}
	return values
}

// spellings returns a value of an object as a template may write it. A short one has none.
func spellings(found object.Object, text string) []string {
	if plain, err := base64.StdEncoding.DecodeString(text); err == nil && found.GroupKind() == object.Secret {
		text = string(plain)
	}
	if len(strings.TrimSpace(text)) < shortestSought {
		return nil
	}
	inJSON, _ := json.Marshal(text) // Any text can be encoded.
	inBase64 := base64.StdEncoding.EncodeToString([]byte(text))
	return []string{strings.TrimSpace(text), string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(text), inBase64}
}

// lacksLookedUpValue reports whether both renders put a looked-up value into a text that varies, and stored does not have it there.
func lacksLookedUpValue(stored, first, second texts, found []object.Object) bool {
	places := varying(first, second)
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

// warnOfHiddenLookups names the Secrets and ConfigMaps that have changed since the revision was rendered, if the chart
// hashes or encrypts one of their values together with a random one, as htpasswd does. It finds that by changing the
// values, and rendering with the random functions pinned.
func (c *comparison) warnOfHiddenLookups(ctx context.Context, r *render.Renderer, number int, stored, first, second texts) {
	repeatable := func(r *render.Renderer) texts {
		out, _ := r.Output(ctx, render.RepeatableCase(number)) // A chart that refuses a changed value depends on it.
		return textsOf(out)
	}
	suspects := slices.DeleteFunc(r.ForeignLookups(), func(o object.Object) bool {
		return o.GroupKind() != object.Secret && o.GroupKind() != "ConfigMap" || !changedSince(o, c.deployed)
	})
	if len(suspects) == 0 {
		return
	}
	once, again := repeatable(r), repeatable(r)
	changed := repeatable(r.WithLookupsEdited(func(o object.Object) {
		if slices.ContainsFunc(suspects, func(suspect object.Object) bool { return suspect.Ref() == o.Ref() }) {
			changeUnconfirmedValues(o, stored, first, second)
		}
	}))
	hidesOne := func(at textPlace) bool {
		unchanged, held := unknown.CountLines(changed[at]), unknown.CountLines(stored[at])
		for line := range unknown.CountLines(once[at]) {
			if unchanged[line] == 0 && held[line] == 0 {
				return once[at] == again[at] // A generated key differs anyway.
			}
		}
		return false
	}
	if !slices.ContainsFunc(varying(first, second), hidesOne) {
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

// changeUnconfirmedValues changes the values of a Secret or a ConfigMap that the stored revision is not seen to hold.
func changeUnconfirmedValues(o object.Object, stored, first, second texts) {
	for key := range o.Map("data") {
		value := o.String("data", key)
		if !slices.ContainsFunc(spellings(o, value), func(spelling string) bool { return isConfirmed(spelling, stored, first, second) }) {
			o.Set("eHh4"+value, "data", key) // The prefix keeps base64 valid.
		}
	}
}

// isConfirmed reports whether stored has a value where the renders have it, and between the same characters.
// Those tell a password from an earlier one that merely contains it.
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

// changedSince reports whether an object was written after a revision was rendered. The server's times are in whole
// seconds, and an object that was created in the revision's own second is taken to have come first.
func changedSince(o object.Object, rev *revision.Revision) bool {
	rendered := rev.Info.LastDeployed
	if strings.HasPrefix(rev.Info.Description, "Rollback") {
		rendered = rev.Info.FirstDeployed // It holds the output of an earlier revision.
	}
	second, created := rendered.UTC().Format(time.RFC3339), o.String("metadata", "creationTimestamp")
	return created > second || slices.ContainsFunc(o.Objects("metadata", "managedFields"), func(write object.Object) bool {
		return write.String("time") >= second && write.String("time") > created
	})
}
