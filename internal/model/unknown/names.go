package unknown

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// commonNamePattern returns a pattern that matches two names, by replacing the words in which they differ with a *. For
// "job-abc-db" and "job-xyz-db" it returns "job-*-db".
func commonNamePattern(a, b string) string {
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

// IsNamePattern reports whether a name contains the * wildcard, which marks a randomly generated part.
func IsNamePattern(name string) bool { return strings.Contains(name, "*") }

// NameMatches reports whether a name matches a pattern with at most one * wildcard.
func NameMatches(pattern, name string) bool {
	prefix, suffix, varies := strings.Cut(pattern, "*")
	rest, begins := strings.CutPrefix(name, prefix)
	return pattern == name || varies && begins && strings.HasSuffix(rest, suffix)
}

// GeneratedNamePattern returns a pattern such as "web-*" if the object's name was generated from its generateName, and
// otherwise "".
func GeneratedNamePattern(o object.Object) string {
	const longestBase = 58
	base := o.String("metadata", "generateName")
	if base = base[:min(len(base), longestBase)]; base == "" || !strings.HasPrefix(o.Name(), base) {
		return ""
	}
	// The pod-template-hash in the name of a Deployment's pod changes with each rollout, so the wildcard covers it too.
	if hash := o.Label("pod-template-hash"); hash != "" {
		base = strings.TrimSuffix(base, hash+"-")
	}
	return base + "*"
}
