// Package unknown keeps track of what differs on every run, and so is known only when it is applied:
// a chart's random output, what the server assigns, and the copies that later tasks make of both.
package unknown

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// shortestValue keeps a short random value from being found in every other.
const shortestValue = 6

// Set is the unknown values that one task has met. It is safe for concurrent use.
type Set struct {
	// Assigned tells whether an earlier task got a word, such as a UID or an address, from the server.
	Assigned func(word string) bool

	mu       sync.Mutex
	objects  []varying
	values   []string
	assigned map[string]bool
}

// varying is an object of a chart.
type varying struct {
	groupKind, name string // the name may have a * for its random part
	fields          []object.Path
	outlines        map[string]Outline // of those that are text
}

// Compare takes note of what differs between two renders of one object.
func (s *Set) Compare(first, second object.Object) {
	first = first.Normalised()
	second = second.Normalised()
	v := varying{
		groupKind: first.GroupKind(),
		name:      commonName(first.Name(), second.Name()),
		fields:    differences(nil, map[string]any(first), map[string]any(second)),
		outlines:  map[string]Outline{},
	}
	for _, path := range v.fields {
		if text, isText := first.Get(path...).(string); isText {
			v.outlines[path.String()] = s.shared(PlainText(first.Ref(), path, text), PlainText(first.Ref(), path, second.String(path...)))
		}
	}
	s.mu.Lock()
	if len(v.fields) > 0 {
		s.objects = append(s.objects, v)
	}
	s.mu.Unlock()
}

// commonName keeps the whole words that two names begin with.
func commonName(a, b string) string {
	if a == b {
		return a
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return a[:strings.LastIndexAny(a[:same], "-.")+1] + "*"
}

// NameMatches reports whether a name is the one that a pattern, which may end in *, stands for.
func NameMatches(pattern, name string) bool {
	prefix, varies := strings.CutSuffix(pattern, "*")
	return pattern == name || varies && strings.HasPrefix(name, prefix)
}

func differences(at object.Path, first, second any) (paths []object.Path) {
	a, isMapping := first.(map[string]any)
	b, _ := second.(map[string]any)
	x, isList := first.([]any)
	y, _ := second.([]any)
	switch {
	case object.Equal(first, second):
	case isMapping && slices.Equal(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))):
		for key := range a {
			paths = append(paths, differences(at.Child(key), a[key], b[key])...)
		}
	case isList && len(x) == len(y):
		for i := range x {
			paths = append(paths, differences(at.Index(i), x[i], y[i])...)
		}
	default:
		paths = append(paths, at)
	}
	return paths
}

// Of returns the pattern of an object's name, and the fields in which its chart's renders differ.
func (s *Set) Of(ref object.Ref) (name string, fields []object.Path) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name = ref.Name
	for _, v := range s.objects {
		if v.groupKind == ref.GroupKind() && v.name == ref.Name {
			return ref.Name, v.fields
		} else if v.groupKind == ref.GroupKind() && NameMatches(v.name, ref.Name) {
			name = v.name
			fields = append(fields, v.fields...)
		}
	}
	return name, fields
}

// Outlines returns what the renders share of a text field, for each object of a chart that a name could stand for.
func (s *Set) Outlines(ref object.Ref, field string) (outlines []Outline) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.objects {
		if v.groupKind == ref.GroupKind() && NameMatches(v.name, ref.Name) {
			outlines = append(outlines, v.outlines[field])
		}
	}
	return outlines
}

// AddValues takes note of random values.
func (s *Set) AddValues(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if len(value) >= shortestValue && !slices.Contains(s.values, value) {
			s.values = append(s.values, value)
		}
	}
}

// Values returns the random values so far.
func (s *Set) Values() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.values)
}

// AddAssigned takes note of a word that the server has assigned.
func (s *Set) AddAssigned(word string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.assigned == nil {
		s.assigned = map[string]bool{}
	}
	s.assigned[word] = true
}
