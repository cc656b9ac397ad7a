package object

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"
)

// Normalised returns a copy of the object for comparing or showing. The copy has no status, no server-managed metadata
// and no last-applied annotation, and a Secret's stringData is merged into its data. It is nil for a nil Object.
func (o Object) Normalised() Object {
	if o == nil {
		return nil
	}
	o = o.Copy()
	o.DropServerMetadata()
	o.DropLastApplied()
	o.MergeStringDataIntoData()
	delete(o, "status")
	return o
}

// NormalisedWithStatus is like [Object.Normalised] but keeps the status. Plans use it, because a write that sets the
// status needs approval too.
func (o Object) NormalisedWithStatus() Object {
	normalised := o.Normalised()
	if o["status"] != nil {
		normalised["status"] = o["status"]
	}
	return normalised
}

// DiffersIgnoringStatus reports whether two states of an object differ, not counting the status, server-managed
// metadata, the last-applied annotation and the ignored paths.
func DiffersIgnoringStatus(before, after Object, ignored ...Path) bool {
	before = before.Normalised()
	after = after.Normalised()
	for _, path := range ignored {
		before.DeleteWithEmptyParents(path...)
		after.DeleteWithEmptyParents(path...)
	}
	return !Equal(before, after)
}

// Fingerprint returns a hash of an object's UID and content, which does not change with its status or resourceVersion.
// It returns "" for a nil Object. Plan files contain these hashes, so the way they are computed must not change.
func Fingerprint(live Object) string {
	if live == nil {
		return ""
	}
	state := live.Copy()
	state.DropServerMetadata()
	delete(state, "status")
	sum := sha256.Sum256(CanonicalJSON([]any{live.UID(), live.IsTerminating(), state}))
	return hex.EncodeToString(sum[:])
}

// WithGeneratedName returns a copy whose name is its generateName plus a random suffix, as the API server would choose.
// It returns nil if the object already has a name, or has no generateName.
func (o Object) WithGeneratedName() Object {
	const randomLength, longestName = 5, 63
	base := o.String("metadata", "generateName")
	if base == "" || o.Name() != "" {
		return nil
	}
	named := o.Copy()
	named.Set(base[:min(len(base), longestName-randomLength)]+rand.String(randomLength), "metadata", "name")
	return named
}

// TrimHashSuffix strips the content hash that kustomize and the append_hash option add to a name, and reports whether the
// name had one. For "config-5f2k7mh9bt" it returns "config-".
func TrimHashSuffix(name string) (base string, isHashed bool) {
	dash := strings.LastIndexByte(name, '-')
	base, hash := name[:dash+1], name[dash+1:]
	return base, dash >= 0 && len(hash) == 10 && strings.Trim(hash, "2456789bcdfghkmt") == ""
}
