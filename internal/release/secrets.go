package release

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/object"
)

var credentialKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)pass|pwd|token|secret|key|auth|credential`)
})

// secrets collects what must not be shown. It is safe for concurrent use.
type secrets struct {
	mu  sync.Mutex
	all map[string]bool // true for a value that is unlikely to be an ordinary word
}

func (s *secrets) add(value string, distinct bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[string]bool{}
	}
	s.all[value] = s.all[value] || distinct
}

func looksSecret(key, value string) bool {
	const long, short = 16, 6
	return len(value) >= long || len(value) >= short && credentialKey().MatchString(key)
}

// learn takes the values of those objects that are Secrets.
func (s *secrets) learn(objects ...object.Object) {
	for _, o := range objects {
		if o.GroupKind() != object.Secret {
			continue
		}
		for _, value := range change.SecretValues(o) {
			s.add(value, false)
		}
		for key, value := range change.Normalise(o).Map("data") {
			encoded, _ := value.(string)
			if plain, err := base64.StdEncoding.DecodeString(encoded); err == nil && looksSecret(key, string(plain)) {
				s.add(string(plain), true)
				s.add(encoded, true)
			}
		}
	}
}

// learnValues takes the values that a user's key calls a credential, for the errors that come
// before any Secret is rendered.
func (s *secrets) learnValues(key string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for inner, item := range v {
			s.learnValues(key+"."+inner, item)
		}
	case []any:
		for _, item := range v {
			s.learnValues(key, item)
		}
	case string:
		const short = 6
		if len(v) >= short && credentialKey().MatchString(key) && !strings.HasSuffix(strings.ToLower(key), "name") {
			s.add(v, false)
			s.add(base64.StdEncoding.EncodeToString([]byte(v)), false)
		}
	}
}

func (s *secrets) values(onlyDistinct bool) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.all)), func(value string) bool { return onlyDistinct && !s.all[value] })
}

func (s *secrets) scrub(message string) string { return change.Scrub(message, s.values(false)) }

// mask hides the copies that a chart makes of a Secret's value in other objects, such as a Job's
// arguments. A value like "admin" is left alone there, or it would hide what is no secret.
func (s *secrets) mask(changes []change.Change) {
	values := s.values(true)
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			pairs = append(pairs, value, change.Masked)
		}
	}
	replacer := strings.NewReplacer(pairs...)
	for i, c := range changes {
		visible := !object.Equal(c.Before, c.After)
		object.Rewrite([]any{map[string]any(c.Before), map[string]any(c.After)}, func(scalar any) any {
			if text, isText := scalar.(string); isText && text != c.Name && text != c.Namespace {
				return replacer.Replace(text)
			}
			return scalar
		})
		if visible && object.Equal(c.Before, c.After) {
			changes[i].Notes = append(c.Notes, "only a masked value changes")
		}
	}
}
