package unknown

import (
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// shortestValue keeps a short random value from being found in every other.
const shortestValue = 6

// Set is the unknown values that one task has met. It is safe for concurrent use.
type Set struct {
	shared State

	mu       sync.Mutex
	objects  []varying
	values   []string
	assigned map[string]bool
}

// State is where the tasks of a preview pass unknown values on.
type State interface {
	Get(key string, into any) bool
	Put(key string, value any)
}

// The keys of the State.
const (
	randomKey   = "unknown/random"
	assignedKey = "unknown/assigned/"
)

// NewSharedSet returns a Set that starts from what earlier tasks have left in a State, and leaves its own values there.
func NewSharedSet(shared State) *Set {
	s := &Set{shared: shared}
	shared.Get(randomKey, &s.values)
	return s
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
		fields:    differences(first, second),
		outlines:  map[string]Outline{},
	}
	for _, path := range v.fields {
		if text, isText := first.Get(path...).(string); isText {
			// The second render had perturbed input, so the first one's copies are perturbed alike.
			text, copies := s.perturbed(PlainText(first.Ref(), path, text))
			v.outlines[path.String()] = outlineOf(text, PlainText(first.Ref(), path, second.String(path...)), copies)
		}
	}
	s.mu.Lock()
	if len(v.fields) > 0 {
		s.objects = append(s.objects, v)
	}
	s.mu.Unlock()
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
	if s.shared != nil && len(values) > 0 {
		s.shared.Put(randomKey, s.values)
	}
}

// AddAssigned takes note of words that the server has assigned, such as a UID or an address.
func (s *Set) AddAssigned(words ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.assigned == nil {
		s.assigned = map[string]bool{}
	}
	for _, word := range words {
		if s.assigned[word] = true; s.shared != nil {
			s.shared.Put(assignedKey+word, true)
		}
	}
}
