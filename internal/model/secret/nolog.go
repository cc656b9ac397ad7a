package secret

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// publicField matches the fields whose values many objects share, such as images and policies. If a no_log task sets
// such a field, its value is not masked in other objects, because that would hide what a reviewer most needs to see.
var publicField = lazy.Regexp(`(?i)(name|namespace|kind|version|image|policy|type|path|protocol|` +
	`operator|key|groups?|resources|verbs|modes?|effect)$`)

// noLogKey returns the key under which an object's no_log values are stored. The key omits the namespace and the API
// group, because a user's manifest may omit them.
func noLogKey(o object.Object) string { return strings.ToLower(o.Kind()) + "/" + o.Name() }

// AddFromManifests records the secrets in the manifests that a task was given: the values of Secrets, anything that
// looks like a credential, and all values if the task has no_log.
func (s *Set) AddFromManifests(objects ...object.Object) {
	s.AddFromObjects(objects...)
	s.AddCredentialLikeValues(objects...)
	for _, o := range objects {
		if s.NoLog {
			s.AddNoLogEdit(nil, o)
		}
	}
}

// AddNoLogEdit records the values that a no_log task set or replaced. Each is masked in that object, and longer strings
// are also masked wherever else they appear.
func (s *Set) AddNoLogEdit(before, after object.Object) {
	if after == nil || after.GroupKind() == object.CRD {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	subject := noLogKey(after)
	before = before.Normalised()
	after = after.Normalised()
	paths := object.DifferingPaths(before, after)
	if before == nil {
		paths = []object.Path{nil}
	}
	for _, path := range paths {
		s.addNoLogValues(subject, path, before.Get(path...))
		s.addNoLogValues(subject, path, after.Get(path...))
	}
}

// addNoLogValues records every scalar inside a value as written by a no_log task. The caller must hold s.mu.
func (s *Set) addNoLogValues(subject string, at object.Path, value any) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for key, field := range v {
			s.addNoLogValues(subject, at.Child(key), field)
		}
	case []any:
		for _, item := range v {
			s.addNoLogValues(subject, at, item)
		}
	default:
		if slices.Contains([]string{"apiVersion", "kind", "metadata.name", "metadata.namespace"}, at.String()) {
			return
		}
		text, isText := v.(string)
		if !isText {
			text = string(object.CanonicalJSON(v))
		}
		for line := range strings.Lines(text) {
			s.addNoLogValue(subject, strings.TrimSpace(line))
		}
		isShared := slices.ContainsFunc(at, func(step string) bool { return step == "labels" || step == "selector" }) ||
			at[0] != "data" && publicField().MatchString(at[len(at)-1])
		isDistinct := isText && len(text) >= minSuspectLength
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && strings.HasPrefix(subject, "secret/") && at[0] == "data" {
			text = string(decoded)
			isDistinct = isDistinctive(text) // A Secret also contains ordinary words, such as the user name "postgres".
		}
		if isDistinct && !isShared {
			s.pending = append(s.pending, candidate{"", text, credential})
		}
	}
}

func (s *Set) addNoLogValue(subject, value string) {
	if s.noLogValues == nil {
		s.noLogValues = map[string]map[string]bool{}
	}
	if s.noLogValues[subject] == nil {
		s.noLogValues[subject] = map[string]bool{}
	}
	if value != "" {
		s.noLogValues[subject][value] = true
	}
}

// NoLogValuesOf returns the set of values that no_log tasks wrote to an object. A multi-line value is split into its lines.
func (s *Set) NoLogValuesOf(o object.Object) map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.noLogValues[noLogKey(o)])
}

// SerialisedSet is the serialisable form of the secrets that one task has seen, which later tasks of the run must mask too.
type SerialisedSet struct {
	Distinctive []string            `json:"distinct,omitempty"`
	NoLogValues map[string][]string `json:"concealed,omitempty"`
}

// Export returns the secrets that other tasks of the run must mask too.
func (s *Set) Export() SerialisedSet {
	e := SerialisedSet{Distinctive: s.Snapshot().Distinctive, NoLogValues: map[string][]string{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	for subject, values := range s.noLogValues {
		e.NoLogValues[subject] = slices.Sorted(maps.Keys(values))
	}
	return e
}

// Import adds the secrets that another task's Set has exported.
func (s *Set) Import(e SerialisedSet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, spelling := range e.Distinctive {
		s.values[spelling] = true
	}
	for subject, values := range e.NoLogValues {
		for _, value := range values {
			s.addNoLogValue(subject, value)
		}
	}
	s.latest = nil
}
