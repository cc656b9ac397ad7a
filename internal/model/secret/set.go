// Package secret collects the values that must not be printed, as a process comes across them. Package redact then
// removes those values from the output.
package secret

import (
	"encoding/base64"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// MaskText is the text shown in place of a secret. It reveals nothing about the value, not even its length.
const MaskText = "***"

// Set collects the secrets that one process has seen. The zero Set is empty and ready to use. It is safe for concurrent
// use.
type Set struct {
	// NoLog is true if the task has Ansible's no_log, in which case every value in its manifests is masked.
	NoLog bool

	mu      sync.Mutex
	pending []candidate // analysed only when output must be masked, which most tasks never need
	values  map[string]bool
	names   map[string]bool
	latest  *Snapshot

	unsearched  []object.Object            // objects not yet searched for values that look like credentials
	noLogValues map[string]map[string]bool // the values that no_log tasks have written, by object
}

// candidate is a value that may be a secret, with the key it was found under and where it came from. It has not been
// analysed yet.
type candidate struct {
	key, value string
	source     source
}

type source int

const (
	secretData source = iota // a value in a Secret's data, which is base64 unless its author forgot to encode it
	secretText               // a value in a Secret's stringData
	chartValue               // a Helm value, which is a secret only if its key or its format suggests so
	suspect                  // a Helm value that an error message may quote
	credential               // a value that is known to be a secret
)

// Snapshot is a snapshot of the strings to mask: each secret, and its common encodings such as base64.
type Snapshot struct {
	// Distinctive values are unlikely to occur as ordinary text, so they are masked wherever they appear.
	Distinctive []string
	// WordLike values are secrets that may also occur as ordinary words, such as "admin".
	WordLike []string
}

// AddFromObjects records the values of any Secrets among the objects. It also records every object's name and namespace as
// public: the output has to show them, so masking an equal secret elsewhere would only reveal that secret.
func (s *Set) AddFromObjects(objects ...object.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[string]bool{}
	}
	for _, o := range objects {
		s.names[o.Name()] = true
		s.names[o.Namespace()] = true
		// The Secrets of a Helm release and of a history are large and compressed. The secrets inside them are recorded when
		// they are decoded.
		if !IsSecret(o) || o["type"] == "helm.sh/release.v1" || o["type"] == object.HistorySecretType {
			continue
		}
		for _, field := range DataFields(o) {
			from := secretText
			if field == "data" {
				from = secretData
			}
			s.addCandidates(field, o[field], from, lastKey)
		}
	}
}

// AddCredentialLikeValues records the values that look like credentials in objects other than Secrets, so that their
// copies are masked too. The objects are searched later, so the caller must not modify them afterwards.
func (s *Set) AddCredentialLikeValues(objects ...object.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range objects {
		if o != nil && !IsSecret(o) {
			s.unsearched = append(s.unsearched, o)
		}
	}
}

// isDistinctive reports whether a value is long or unusual enough to mask wherever it appears. A password such as
// "postgres" is not, because masking it would also hide image names and references.
func isDistinctive(value string) bool {
	return len(value) >= minDistinctiveLength || len(value) >= minSuspectLength && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz-") != ""
}

// AddFromHelmValues records the Helm values that look like credentials.
func (s *Set) AddFromHelmValues(values map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addCandidates("", values, chartValue, wholePath)
}

// AddAllHelmValues records all Helm values of eight or more characters as possible secrets. It is for a failed release,
// whose error message may quote any value.
func (s *Set) AddAllHelmValues(values map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addCandidates("", values, suspect, lastKey)
}

// Add records values that are known to be secrets.
func (s *Set) Add(credentials ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range credentials {
		s.addCandidates("", value, credential, lastKey)
	}
}

func lastKey(_, key string) string { return key }

func wholePath(path, key string) string { return path + "." + key }

func (s *Set) addCandidates(key string, value any, from source, child func(parent, key string) string) {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		if name, isVariable := v["name"].(string); isVariable && from == chartValue {
			s.addCandidates(child(key, name), v["value"], from, child)
		}
		for inner, item := range v {
			s.addCandidates(child(key, inner), item, from, child)
		}
	case []any:
		for _, item := range v {
			s.addCandidates(key, item, from, child)
		}
	case string:
		s.pending = append(s.pending, candidate{key, v, from})
	default:
		s.pending = append(s.pending, candidate{key, string(object.CanonicalJSON(v)), from})
	}
}

// Snapshot returns the strings to mask. It returns the same pointer until more secrets are recorded, so callers can cache
// work on it.
func (s *Set) Snapshot() *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil && len(s.pending)+len(s.unsearched) == 0 {
		return s.latest
	}
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, o := range s.unsearched {
		for _, value := range CredentialsIn(o) {
			if isDistinctive(value) {
				s.addCandidates("", value, credential, lastKey)
			}
		}
	}
	s.unsearched = nil
	for _, l := range s.pending {
		l.extractSecrets(s.addWithEncodings)
	}
	s.pending = nil
	s.latest = &Snapshot{}
	for value, distinct := range s.values {
		switch {
		case s.names[value]:
		case distinct:
			s.latest.Distinctive = append(s.latest.Distinctive, value)
		default:
			s.latest.WordLike = append(s.latest.WordLike, value)
		}
	}
	return s.latest
}

func (s *Set) addWithEncodings(value string, distinct bool) {
	spellings := []string{value, base64.StdEncoding.EncodeToString([]byte(value))}
	if distinct {
		spellings = append(spellings, embeddedForms(strings.TrimSpace(value))...)
	}
	for _, spelling := range spellings {
		if spelling = strings.TrimSpace(spelling); spelling != "" {
			s.values[spelling] = s.values[spelling] || distinct
		}
	}
}
