package unknown

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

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
