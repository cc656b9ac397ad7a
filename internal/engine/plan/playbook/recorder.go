package playbook

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// Recorder turns one task's Mutations into Writes. It is safe for concurrent use.
type Recorder struct {
	Task    Task
	Cluster Cluster
	Ignored []object.Path // the task's plan_ignore_fields
	// Noise is nil in a real run, of which only the objects and actions are recorded.
	Noise *unknown.Set

	book   *runfolder.RunState
	mu     sync.Mutex
	writes []Write
}

// The keys under which a preview's book passes noise on to later tasks.
const (
	randomKey   = "noise/random"
	assignedKey = "noise/assigned/"
)

// Planning makes the Recorder one of a preview, whose earlier tasks' noise is in a book.
func (r *Recorder) Planning(book *runfolder.RunState) {
	var values []string
	book.Get(randomKey, &values)
	r.book = book
	r.Noise = &unknown.Set{Assigned: func(word string) bool { return book.Get(assignedKey+word, new(bool)) }}
	r.Noise.AddValues(values...)
}

// Writes returns what has been recorded, in a fixed order.
func (r *Recorder) Writes() []Write {
	slices.SortStableFunc(r.writes, func(a, b Write) int { return cmp.Compare(a.Ref.ID(), b.Ref.ID()) })
	return r.writes
}

// Observe is a [store.Observer].
func (r *Recorder) Observe(m mutation.Mutation, outcome mutation.Outcome, again bool) {
	if isIncidental(m) || !m.Record && outcome.Answer != nil && !m.Changes(outcome.Answer) {
		return
	}
	w := outline(r.Cluster, m)
	w.Task = r.Task
	if r.Noise != nil && !m.Record {
		r.describe(&w, m, again)
		r.noteAssigned(w, m, outcome.Answer)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writes = append(r.writes, w)
}

// isIncidental is true of the writes that only follow from others: the record of a set, the status of
// a revision, and the removal of a hook, which a TTL may or may not have forestalled.
func isIncidental(m mutation.Mutation) bool {
	if m.Record {
		return m.Action == mutation.Update || !strings.HasPrefix(m.Ref.Name, "sh.helm.release.")
	}
	return m.Removes() && m.Live.Annotation(object.HelmHook) != "" && m.FieldManager == "helm"
}

func outline(c Cluster, m mutation.Mutation) Write {
	w := Write{Cluster: c.ID, Ref: m.Ref, Action: m.Action, Removes: m.Removes(), Record: m.Record}
	for _, ref := range m.Contents {
		w.Contents = append(w.Contents, ref.String())
	}
	slices.Sort(w.Contents)
	if name := replaceablePod(m); name != "" {
		w.Ref.Name = name
		w.Replaceable = true
	}
	if forestallsController(m) {
		w.Action = mutation.Update
	}
	return w
}

// forestallsController is true of the creation of a namespace's default service account. A controller
// makes that a moment before or after, so either way a plan has an update.
func forestallsController(m mutation.Mutation) bool {
	return m.Action == mutation.Create && m.Ref.ID() == predict.DefaultAccount(m.Ref.Namespace).Ref().ID()
}

// alwaysUnknown is the time of a restart.
var alwaysUnknown = object.Path{"spec", "template", "metadata", "annotations", object.RestartedAt}

func (r *Recorder) describe(w *Write, m mutation.Mutation, again bool) {
	i := intentOf(m)
	_, random := r.Noise.Of(m.Ref)
	w.Unknown = pathNames(slices.Concat(random, r.Ignored))
	var drawn []string
	for field, l := range i.changed {
		text, isText := l.value.(string)
		switch {
		case isText && within(field, pathNames(random)):
			drawn = append(drawn, unknown.PlainText(m.Ref, l.path, text))
		case slices.Equal(l.path, alwaysUnknown), l.value != nil && r.Noise.In(fmt.Sprint(l.value)):
			w.Unknown = append(w.Unknown, field)
		}
	}
	w.Partly = r.knownParts(m.Ref, i, w.Unknown, pathNames(random))
	if len(drawn) > 0 {
		r.Noise.AddValues(drawn...)
		r.book.Put(randomKey, r.Noise.Values())
	}
	hasUnknownData := slices.ContainsFunc(slices.Collect(maps.Keys(i.changed)), func(field string) bool {
		return within(field, []string{"data"}) && within(field, w.Unknown)
	})
	if !w.Replaceable {
		w.Ref.Name = r.plannedName(m, again, hasUnknownData)
		if m.Live != nil && !again {
			w.Before = r.Cluster.before(m.Live)
		}
	}
	if w.Ref.Name != m.Ref.Name {
		w.Unknown = append(w.Unknown, "metadata.name")
	}
	slices.Sort(w.Unknown)
	w.Unknown = slices.Compact(w.Unknown)
	w.After = r.Cluster.after(i)
	for _, fields := range []Fields{w.After, w.Before} {
		maps.DeleteFunc(fields, func(field, _ string) bool { return within(field, w.Unknown) })
	}
}

// knownParts binds the text around the noise in each unknown field that has some.
func (r *Recorder) knownParts(ref object.Ref, i intent, fields, random []string) map[string][]Part {
	known := map[string][]Part{}
	for _, field := range fields {
		text, isText := i.target[field].value.(string)
		if !isText || within(field, pathNames(r.Ignored)) {
			continue
		}
		text = unknown.PlainText(ref, i.target[field].path, text)
		outlines := r.Noise.Outlines(ref, field)
		if !within(field, random) {
			outlines = []unknown.Outline{r.Noise.Around(text)}
		}
		if parts := r.Cluster.parts(text, outlines); parts != nil {
			known[field] = parts
		}
	}
	return known
}

// pathNames spells a Secret's stringData as the data that it becomes.
func pathNames(paths []object.Path) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
		if len(path) > 0 && path[0] == "stringData" {
			names[i] = append(object.Path{"data"}, path[1:]...).String()
		}
	}
	return names
}

// noteAssigned keeps what the dry run of a creation made up, since a later task may pass it on.
func (r *Recorder) noteAssigned(w Write, m mutation.Mutation, created object.Object) {
	if m.Live != nil {
		return
	}
	words := []string{created.UID(), created.String("status", "token")}
	if w.Ref.Name != m.Ref.Name {
		words = append(words, m.Ref.Name)
	}
	if m.Ref.GroupKind() == "Service" && m.Target.Get("spec", "clusterIP") == nil {
		words = append(words, created.String("spec", "clusterIP"))
	}
	for i, port := range created.Objects("spec", "ports") {
		if port["nodePort"] != nil && m.Target.Get("spec", "ports", strconv.Itoa(i), "nodePort") == nil {
			words = append(words, fmt.Sprint(port["nodePort"]))
		}
	}
	for _, word := range words {
		if word != "" {
			r.Noise.AddAssigned(word)
			r.book.Put(assignedKey+word, true)
		}
	}
}
