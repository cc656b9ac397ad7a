package object

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"
)

// Normalised returns a copy without server bookkeeping, status and the apply record, and with a
// Secret's stringData folded into its data. That of nil is nil.
func (o Object) Normalised() Object {
	if o == nil {
		return nil
	}
	o = o.Copy()
	o.DropBookkeeping()
	o.DropRecord()
	o.FoldStringData()
	delete(o, "status")
	return o
}

// NormalisedWithStatus is Normalised for a plan, which also binds a status that is written.
func (o Object) NormalisedWithStatus() Object {
	normalised := o.Normalised()
	if o["status"] != nil {
		normalised["status"] = o["status"]
	}
	return normalised
}

// Differs reports whether two states of an object differ in anything that a diff would show, were
// nothing hidden or masked, apart from the ignored paths.
func Differs(before, after Object, ignored ...Path) bool {
	before = before.Normalised()
	after = after.Normalised()
	for _, path := range ignored {
		before.Prune(path...)
		after.Prune(path...)
	}
	return !Equal(before, after)
}

// Fingerprint identifies a state of an object, status and bookkeeping aside. That of nil is "".
// Plans store it, so it is part of their format.
func Fingerprint(live Object) string {
	if live == nil {
		return ""
	}
	state := live.Copy()
	state.DropBookkeeping()
	delete(state, "status")
	sum := sha256.Sum256(Canonical([]any{live.UID(), live.Terminating(), state}))
	return hex.EncodeToString(sum[:])
}

// WithGeneratedName returns a copy that is named as the server would name it from its generateName,
// or nil if it has none or needs none.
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

// WithoutHash returns a name that ends in a hash, as append_hash and kustomize make one, up to and
// with the dash before that.
func WithoutHash(name string) (base string, isHashed bool) {
	dash := strings.LastIndexByte(name, '-')
	base, hash := name[:dash+1], name[dash+1:]
	return base, dash >= 0 && len(hash) == 10 && strings.Trim(hash, "2456789bcdfghkmt") == ""
}
