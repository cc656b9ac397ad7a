package unknown

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// commonName keeps the whole words that two names begin and end with, and has a * for the rest.
func commonName(a, b string) string {
	if a == b {
		return a
	}
	one, other := token().FindAllString(a, -1), token().FindAllString(b, -1)
	shortest := min(len(one), len(other))
	start, end := 0, 0
	for start < shortest && one[start] == other[start] {
		start++
	}
	for start+end < shortest && one[len(one)-1-end] == other[len(other)-1-end] {
		end++
	}
	return strings.Join(one[:start], "") + "*" + strings.Join(one[len(one)-end:], "")
}

// IsPattern reports whether a name has a * for a random part.
func IsPattern(name string) bool { return strings.Contains(name, "*") }

// NameMatches reports whether a name is one that a pattern stands for.
func NameMatches(pattern, name string) bool {
	prefix, suffix, varies := strings.Cut(pattern, "*")
	rest, begins := strings.CutPrefix(name, prefix)
	return pattern == name || varies && begins && strings.HasSuffix(rest, suffix)
}

// GeneratedName returns the pattern of a name that the server has made up, or "".
func GeneratedName(o object.Object) string {
	const longestBase = 58
	base := o.String("metadata", "generateName")
	if base = base[:min(len(base), longestBase)]; base == "" || !strings.HasPrefix(o.Name(), base) {
		return ""
	}
	// A rollout gives a Deployment's pods another hash.
	if hash := o.Label("pod-template-hash"); hash != "" {
		base = strings.TrimSuffix(base, hash+"-")
	}
	return base + "*"
}
