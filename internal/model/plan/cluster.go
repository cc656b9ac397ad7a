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

// fingerprinter computes keyed hashes of field values, with a key that is specific to one cluster.
type fingerprinter struct {
	id  string
	key []byte
}

// fingerprinterOf derives a public ID and a secret hash key from a cluster's identity. The plan file contains only the
// ID, so someone who has only that file cannot brute-force a password from its fingerprint.
func fingerprinterOf(identity string) fingerprinter {
	id, key := sha256.Sum256([]byte("id "+identity)), sha256.Sum256([]byte("key "+identity))
	return fingerprinter{id: hex.EncodeToString(id[:8]), key: key[:]}
}

func fingerprinterFor(c journal.ClusterIdentity) fingerprinter {
	return fingerprinterOf(cmp.Or(c.UID, c.Address))
}

// ClusterID returns an opaque identifier for a cluster, which reveals neither its address nor its UID.
func ClusterID(c journal.ClusterIdentity) string { return fingerprinterFor(c).id }

func (c fingerprinter) fingerprint(value any) string {
	mac := hmac.New(sha256.New, c.key)
	mac.Write(object.CanonicalJSON(value))
	return hex.EncodeToString(mac.Sum(nil)[:10])
}

// ClusterAlias maps a cluster's address to its UID-based identity. It lets a user who may not read the kube-system
// namespace's UID apply a plan that was made by a user who may, provided that both use the same address.
type ClusterAlias struct {
	Address string `json:"address"` // the cluster ID that is derived from the address alone
	Cluster string `json:"cluster"`
	Key     []byte `json:"key"` // the cluster's hash key, encrypted with a key derived from the address
}

func aliasOf(c journal.ClusterIdentity) ClusterAlias {
	byUID, byAddress := fingerprinterOf(c.UID), fingerprinterOf(c.Address)
	return ClusterAlias{Address: byAddress.id, Cluster: byUID.id, Key: xor(byUID.key, fingerprinterOf(byUID.id+c.Address).key)}
}

func xor(a, b []byte) []byte {
	both := make([]byte, min(len(a), len(b)))
	subtle.XORBytes(both, a, b)
	return both
}

// clusters lists the IDs and the aliases of the clusters that a plan writes to.
type clusters struct {
	IDs     map[string]bool `json:"ids"`
	Aliases []ClusterAlias  `json:"aliases"`
}

// find returns the fingerprinter that the plan used for a cluster. Clusters are matched by address only if the planning
// or the applying user could not read the UID, so a cluster rebuilt at the same address does not match.
func (known clusters) find(c journal.ClusterIdentity) fingerprinter {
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
