package plan

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// fingerprinter fingerprints the objects of one cluster.
type fingerprinter struct {
	id  string
	key []byte
}

// fingerprinterOf derives an ID and a key from what identifies a cluster. A plan holds only the ID, so a
// password cannot be guessed from its fingerprint with the plan alone.
func fingerprinterOf(identity string) fingerprinter {
	id, key := sha256.Sum256([]byte("id "+identity)), sha256.Sum256([]byte("key "+identity))
	return fingerprinter{id: hex.EncodeToString(id[:8]), key: key[:]}
}

func fingerprinterFor(c journal.Cluster) fingerprinter {
	return fingerprinterOf(cmp.Or(c.UID, c.Address))
}

// ClusterID returns a name for a cluster that says nothing of it.
func ClusterID(c journal.Cluster) string { return fingerprinterFor(c).id }

func (c fingerprinter) fingerprint(value any) string {
	mac := hmac.New(sha256.New, c.key)
	mac.Write(object.Canonical(value))
	return hex.EncodeToString(mac.Sum(nil)[:10])
}

// Alias lets a user who may not read a cluster's UID apply a plan that was made with it, at the same address.
type Alias struct {
	Address string `json:"address"` // the ID that the address alone gives
	Cluster string `json:"cluster"`
	Key     []byte `json:"key"` // the cluster's key, encrypted with the address's
}

func aliasOf(c journal.Cluster) Alias {
	byUID, byAddress := fingerprinterOf(c.UID), fingerprinterOf(c.Address)
	return Alias{Address: byAddress.id, Cluster: byUID.id, Key: xor(byUID.key, fingerprinterOf(byUID.id+c.Address).key)}
}

func xor(a, b []byte) []byte {
	both := make([]byte, min(len(a), len(b)))
	subtle.XORBytes(both, a, b)
	return both
}

// clusters is how a plan knows its clusters.
type clusters struct {
	IDs     map[string]bool `json:"ids"`
	Aliases []Alias         `json:"aliases"`
}

// find returns the plan's fingerprinter for a cluster. The address decides only if the planner or the
// applier could not read the UID, so a cluster that was built anew at the same address is another.
func (known clusters) find(c journal.Cluster) fingerprinter {
	own, byAddress := fingerprinterFor(c), fingerprinterOf(c.Address)
	if known.IDs[own.id] {
		return own
	}
	if known.IDs[byAddress.id] {
		return byAddress
	}
	for _, alias := range known.Aliases {
		if c.UID == "" && alias.Address == byAddress.id {
			return fingerprinter{id: alias.Cluster, key: xor(alias.Key, fingerprinterOf(alias.Cluster+c.Address).key)}
		}
	}
	return own
}
