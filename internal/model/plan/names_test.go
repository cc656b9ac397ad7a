package plan

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

func TestWhichPodsAPlannedDeletionStandsFor(t *testing.T) {
	deletion := func(metadata string) journal.Entry {
		return step(YAML(t, "{apiVersion: v1, kind: Pod, metadata: {namespace: ns, %s}}", metadata), nil)
	}
	const (
		owned      = ", uid: u, ownerReferences: [{kind: ReplicaSet}]"
		web        = "name: web-h1-aaaaa, generateName: web-h1-, labels: {pod-template-hash: h1}" + owned
		webLater   = "name: web-h2-bbbbb, generateName: web-h2-, labels: {pod-template-hash: h2}" + owned
		webCache   = "name: web-cache-h3-ccccc, generateName: web-cache-h3-, labels: {pod-template-hash: h3}" + owned
		ofStateful = ", generateName: db-, ownerReferences: [{kind: StatefulSet}]"
	)
	for name, c := range map[string]struct {
		planned, actual string
		allowed         bool
	}{
		"a later pod of the Deployment":  {web, webLater, true},
		"a pod whose name begins alike":  {web, webCache, false},
		"a StatefulSet's pod made again": {"name: db-1, uid: a" + ofStateful, "name: db-1, uid: b" + ofStateful, true},
		"a StatefulSet's other pod":      {"name: db-1" + ofStateful, "name: db-0" + ofStateful, false},
		"another pod with no controller": {
			"name: run-aaaaa, uid: a, generateName: run-", "name: run-bbbbb, uid: b, generateName: run-", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := planOf(deletion(c.planned))
			Equal(t, name+" is admitted", try(guardOf(t, p), deletion(c.actual)) == admitted, c.allowed)
			Equal(t, name+" matches", p.CheckPreview(previewOf(deletion(c.actual))) == nil, c.allowed)
		})
	}
}

// tracked previews some writes with a tracker that already knows some unpredictable values.
func tracked(tracker *UnknownValueTracker, entries ...journal.Entry) *journal.Journal {
	for i := range entries {
		tracker.MarkUnknownFields(&entries[i])
	}
	return &journal.Journal{Calls: []*journal.PluginCall{{Task: someTask, Entries: entries}}}
}

func TestALiveObjectIsPlannedByItsOwnName(t *testing.T) {
	tracker := NewUnknownValueTracker(&InMemoryStore{}, nil)
	tracker.Set.AddChartRenders(configMap(t, "app-aaaaa", "k: a"), configMap(t, "app-bbbbb", "k: a"))
	p := New(tracked(tracker, write(t, "app-aaaaa", "", "k: a"), write(t, "app-older", "k: a", "")))
	Equal(t, "another random name", try(guardOf(t, p), write(t, "app-ccccc", "", "k: a")), admitted)
	Equal(t, "the live object", try(guardOf(t, p), write(t, "app-older", "k: a", "")), admitted)
	Equal(t, "another live object", try(guardOf(t, p), write(t, "app-settings", "k: a", "")), DifferentAction)
}

func TestGeneratedNamesAreThePlans(t *testing.T) {
	generated := func(name string) journal.Entry { return write(t, name+", generateName: job-", "", "k: a") }
	p := planOf(generated("job-first"), generated("job-second"))
	p.Writes[1].Item = 1
	state := loaded(t, p)
	name := func(item int, base string) string {
		return (&GeneratedNames{State: state, Task: someTask, Item: item}).NameFor(base)
	}
	Equal(t, "each item of a loop gets its own", []string{name(1, "job-"), name(0, "job-")}, []string{"job-second", "job-first"})
	Equal(t, "one more item gets one that is taken", name(2, "job-"), "job-first")
	Equal(t, "another base gets none", name(0, "other-"), "")
}

func TestOnlyTheGeneratedValueInATextMayDiffer(t *testing.T) {
	file := func(text, password string) journal.Entry {
		return write(t, "app", "", "k: "+strconv.Quote(strings.ReplaceAll(text, "*", password)))
	}
	previewed := func(text, password string) *journal.Journal {
		tracker := NewUnknownValueTracker(&InMemoryStore{}, nil)
		tracker.Set.AddRandomValues(password)
		return tracked(tracker, file(text, password))
	}
	p := New(previewed("url = u:*@staging\nkey = *\n", "first-draw"))
	for text, allowed := range map[string]bool{
		"url = u:*@staging\nkey = *\n":           true,
		"url = u:*@production\nkey = *\n":        false,
		"URL = u:*@staging\nkey = *\n":           false,
		"url = u:*@staging\nkey = *\nauth = 0\n": false,
		"url = u:*\nauth = 0@staging\nkey = *\n": false,
		"url = u:*@staging\n":                    false,
		"":                                       false,
	} {
		Equal(t, text+" is admitted", try(guardOf(t, p), file(text, "a-longer@staging-draw")) == admitted, allowed)
		Equal(t, text+" matches", p.CheckPreview(previewed(text, "second-draw")) == nil, allowed)
	}
	Equal(t, "more words", try(guardOf(t, p), file("url = u:*@staging\nkey = x --drop\n", "x")), DifferentValue)
	Equal(t, "a far longer value", try(guardOf(t, p), file("url = u:*@staging\nkey = x\n", strings.Repeat("x", 200))), DifferentValue)
	Equal(t, "another field", try(guardOf(t, p), write(t, "app", "", "other: a")), DifferentValue)
}
