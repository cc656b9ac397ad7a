package unknown

import (
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// shortestValue is the minimum length of a random value whose copies are searched for. A shorter value would match
// unrelated text.
const shortestValue = 6

// Set collects the unpredictable values that one task has seen: random chart output, and values that the server
// assigns. It is safe for concurrent use.
type Set struct {
	shared KeyValueStore

	mu       sync.Mutex
	objects  []varyingObject
	values   []string
	assigned map[string]bool
}

// KeyValueStore is the key-value store through which the tasks of one preview share unpredictable values.
type KeyValueStore interface {
	Get(key string, into any) bool
	Put(key string, value any)
}

// These are the keys under which a Set stores its values in the shared KeyValueStore.
const (
	randomKey   = "unknown/random"
	assignedKey = "unknown/assigned/"
)

// NewSharedSet returns a Set that starts with the values that earlier tasks saved in shared, and saves its own values
// there.
func NewSharedSet(shared KeyValueStore) *Set {
	s := &Set{shared: shared}
	shared.Get(randomKey, &s.values)
	return s
}

// varyingObject describes an object that differs between two renders of a chart.
type varyingObject struct {
	groupKind, name string // name has a * in place of a random part
	fields          []object.Path
	outlines        map[string]TextWithGaps // the fixed and varying parts of each string field, by path
}

// AddChartRenders records which fields differ between two renders of the same object of a chart.
func (s *Set) AddChartRenders(first, second object.Object) {
	first = first.Normalised()
	second = second.Normalised()
	v := varyingObject{
		groupKind: first.GroupKind(),
		name:      commonNamePattern(first.Name(), second.Name()),
		fields:    differingPathsWithPatterns(first, second),
		outlines:  map[string]TextWithGaps{},
	}
	for _, path := range v.fields {
		if text, isText := first.Get(path...).(string); isText {
			// The second render's input was altered by AlterUnknownValues, so the first render's text gets the same
			// alteration before comparing.
			text, copies := s.withAlteredCopies(DecodeIfSecretData(first.Ref(), path, text))
			v.outlines[path.String()] = templateFromSamples(text, DecodeIfSecretData(first.Ref(), path, second.String(path...)), copies)
		}
	}
	s.mu.Lock()
	if len(v.fields) > 0 {
		s.objects = append(s.objects, v)
	}
	s.mu.Unlock()
}

// VaryingFieldsOf returns the fields of an object that differ between two renders of its chart, and its name with a *
// for any random part.
func (s *Set) VaryingFieldsOf(ref object.Ref) (name string, fields []object.Path) {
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

// FixedAndVaryingPartsOf returns the fixed and varying parts of a string field, for each rendered object whose name pattern
// matches ref.
func (s *Set) FixedAndVaryingPartsOf(ref object.Ref, field string) (patterns []TextWithGaps) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.objects {
		if v.groupKind == ref.GroupKind() && NameMatches(v.name, ref.Name) {
			patterns = append(patterns, v.outlines[field])
		}
	}
	return patterns
}

// AddRandomValues records randomly generated values, so that their copies in later writes are recognised as unpredictable.
func (s *Set) AddRandomValues(values ...string) {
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

// AddServerAssigned records values that the server assigned in a dry run, such as a UID or a cluster IP. The real run will
// get others.
func (s *Set) AddServerAssigned(words ...string) {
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
