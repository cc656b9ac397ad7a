// Package secret collects the values that must not be printed, as a process meets them. Package
// redact takes them out of what is printed.
package secret

import (
	"encoding/base64"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Masked stands for a secret. It says nothing of the value, not even its length.
const Masked = "***"

// Set is the secrets that one process knows. The zero Set is empty, and safe for concurrent use.
type Set struct {
	// NoLog says that the task has no_log, so that all which it defines is concealed.
	NoLog bool

	mu     sync.Mutex
	unread []lesson // most tasks print nothing that could hold a secret, so these wait until one does
	values map[string]bool
	names  map[string]bool
	latest *Known

	unsearched []object.Object            // for credentials by their form
	concealed  map[string]map[string]bool // by object, the values that no_log tasks have written
}

// lesson is a value as it was met.
type lesson struct {
	key, value string
	source     source
}

type source int

const (
	secretData source = iota // base64, unless its author forgot
	secretText               // stringData
	chartValue               // secret only if its key or its form says so
	suspect                  // may have been quoted by a failure
	credential               // certainly secret
)

// Known is a Set at one moment, in every spelling that is worth looking for.
type Known struct {
	// Distinct values are unlikely to be anything else, so they are hidden wherever they stand.
	Distinct []string
	// Plain values, such as "admin", may be ordinary words too.
	Plain []string
}

// Learn takes the values of those objects that are Secrets. It takes every object's name as
// public: output has to name it, so hiding an equal value elsewhere would only point to it.
func (s *Set) Learn(objects ...object.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[string]bool{}
	}
	for _, o := range objects {
		s.names[o.Name()] = true
		s.names[o.Namespace()] = true
		// The record of a release is large and packed; what it holds is learnt once it is unpacked.
		if !IsSecret(o) || o["type"] == "helm.sh/release.v1" {
			continue
		}
		for _, field := range Fields(o) {
			from := secretText
			if field == "data" {
				from = secretData
			}
			s.note(field, o[field], from, lastKey)
		}
	}
}

// LearnByForm takes the credentials that any objects hold by their form, so that their copies are hidden too.
// The objects must not change afterwards.
func (s *Set) LearnByForm(objects ...object.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range objects {
		if o != nil && !IsSecret(o) {
			s.unsearched = append(s.unsearched, o)
		}
	}
}

// isUnlikeAWord keeps a default such as "postgres", or the name of a Secret, from being hidden in every image and reference.
func isUnlikeAWord(value string) bool {
	return len(value) >= shortestDistinct || len(value) >= shortestSuspect && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz-") != ""
}

// LearnValues takes those of a release's values that look like credentials.
func (s *Set) LearnValues(values map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.note("", values, chartValue, wholePath)
}

// Suspect takes all of a release's longer values, for a failure that may quote any of them.
func (s *Set) Suspect(values map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.note("", values, suspect, lastKey)
}

// Add takes credentials.
func (s *Set) Add(credentials ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range credentials {
		s.note("", value, credential, lastKey)
	}
}

func lastKey(_, key string) string { return key }

func wholePath(path, key string) string { return path + "." + key }

func (s *Set) note(key string, value any, from source, child func(parent, key string) string) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		if name, isVariable := v["name"].(string); isVariable && from == chartValue {
			s.note(child(key, name), v["value"], from, child)
		}
		for inner, item := range v {
			s.note(child(key, inner), item, from, child)
		}
	case []any:
		for _, item := range v {
			s.note(key, item, from, child)
		}
	case string:
		s.unread = append(s.unread, lesson{key, v, from})
	default:
		s.unread = append(s.unread, lesson{key, string(object.Canonical(v)), from})
	}
}

// Known returns what has been learnt. It returns the same pointer until more is.
func (s *Set) Known() *Known {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil && len(s.unread)+len(s.unsearched) == 0 {
		return s.latest
	}
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, o := range s.unsearched {
		for _, value := range CredentialsIn(o) {
			if isUnlikeAWord(value) {
				s.note("", value, credential, lastKey)
			}
		}
	}
	s.unsearched = nil
	for _, l := range s.unread {
		l.read(s.keep)
	}
	s.unread = nil
	s.latest = &Known{}
	for value, distinct := range s.values {
		switch {
		case s.names[value]:
		case distinct:
			s.latest.Distinct = append(s.latest.Distinct, value)
		default:
			s.latest.Plain = append(s.latest.Plain, value)
		}
	}
	return s.latest
}

func (s *Set) keep(value string, distinct bool) {
	spellings := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	if distinct {
		spellings = append(spellings, respellings(strings.TrimSpace(value))...)
	}
	for _, spelling := range spellings {
		if spelling = strings.TrimSpace(spelling); spelling != "" {
			s.values[spelling] = s.values[spelling] || distinct
		}
	}
}
