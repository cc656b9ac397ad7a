package reconcile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// Prune makes the targets a named set, and deletes what an earlier run of that set applied and
// this one does not.
type Prune struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"` // of the ConfigMap that records the set
	// Owner says who runs the set. Another owner with other objects is refused, unless TakeOver.
	Owner    string `json:"owner"`
	TakeOver bool   `json:"takeOver,omitempty"`
	// Kinds names those of DataKinds that may be pruned.
	Kinds []string `json:"kinds,omitempty"`
	// Claims holds the SetState.Digest of each set that the same playbook has run, by SetState.Key.
	Claims map[string]string `json:"-"`
}

// SetState describes a set as a run found it.
type SetState struct {
	Parent      object.Ref
	Fingerprint string // of the parent
	Key         string // the same for every run of this set on this cluster
	Digest      string // of the members that this run defines
}

// set is an ApplySet. Beyond the standard label, its parent lists the members by name: only an
// object with both can be pruned, so one that merely inherited the label never is.
type set struct {
	SetState
	id       string
	takeOver bool
	owner    string
	parent   object.Object         // as last read or written
	recorded map[string]object.Ref // by ID, as are the next
	current  map[string]object.Ref
}

// openSet refuses a run that could delete what is not its own, and records the old and the new
// members before any is written, so that a run killed halfway loses track of nothing.
func (r *run) openSet(ctx context.Context) error {
	p := r.Prune
	switch {
	case r.State != Present:
		return fmt.Errorf("prune cannot be used with state: %s", r.State)
	case len(validation.IsDNS1123Subdomain(p.Name)) > 0:
		return fmt.Errorf("the set name %q must be a valid ConfigMap name: lower-case letters, digits, - and dots", p.Name)
	case len(r.items) == 0:
		return fmt.Errorf("the set %s has no objects, so pruning would delete all of it; to remove the objects, delete them by their manifests", p.Name)
	}
	s := &set{takeOver: p.TakeOver, owner: p.Owner, current: map[string]object.Ref{}}
	s.Parent = cluster.MustBuiltin("ConfigMap").Ref(p.Namespace, p.Name)
	sum := sha256.Sum256([]byte(p.Name + "." + p.Namespace + ".ConfigMap."))
	s.id = "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1"
	s.Key = r.client.Config.REST.Host + "/" + s.id
	if err := r.listMembers(ctx, s); err != nil {
		return err
	}
	recordedOwner, err := s.load(ctx, r.client)
	if err != nil {
		return fmt.Errorf("cannot use %s as the record of the set %s: %w", s.Parent, p.Name, err)
	}
	if err := s.checkOwner(p, recordedOwner); err != nil {
		return err
	}
	r.set = s
	if r.DryRun {
		return nil
	}
	both := maps.Clone(s.recorded)
	maps.Copy(both, s.current)
	err = s.save(ctx, r.client, both)
	if i := slices.IndexFunc(r.items, func(it *item) bool { return it.Ref.ID() == namespaceID(p.Namespace) }); i >= 0 && cluster.IsNamespaceMissing(err) {
		if r.together(ctx, r.items[i:i+1], Present); r.items[i].Err != nil {
			return r.items[i].Err
		}
		err = s.save(ctx, r.client, both)
	}
	return err
}

// listMembers names every target, also one whose CRD this run has yet to create.
func (r *run) listMembers(ctx context.Context, s *set) error {
	failures := r.resolveAll(ctx, r.items)
	for _, it := range r.items {
		if err := failures[it]; err != nil && !cluster.IsNotServed(err) {
			return newError(it, "find", err)
		}
		if failures[it] != nil {
			for _, other := range r.items {
				if served := cluster.Named(cluster.ServedBy(other.definition()), it.definition().Kind()); other.Ref.GroupKind() == object.CRD && len(served) > 0 && served[0].Group() == it.Ref.Group() {
					it.Ref = served[0].Ref(cmp.Or(it.Ref.Namespace, r.client.Config.Namespace), it.Ref.Name)
				}
			}
		}
		if it.Ref.ID() == s.Parent.ID() {
			return fmt.Errorf("%s is the record of the set %s, so it cannot also be a member; choose another set name", s.Parent, s.Parent.Name)
		}
		if it.Ref.Name != "" {
			s.current[it.Ref.ID()] = it.Ref
		}
	}
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(maps.Keys(s.current)), "\n")))
	s.Digest = hex.EncodeToString(sum[:])
	return nil
}

func (s *set) checkOwner(p *Prune, recordedOwner string) error {
	const wayOut = "they would delete each other's objects; give each its own set name, or set take_over_set: true if this one replaces the other"
	if p.TakeOver {
		return nil
	}
	if digest, claimed := p.Claims[s.Key]; claimed && digest != s.Digest {
		return fmt.Errorf("the set %s has already been run by this playbook with other objects, and %s", p.Name, wayOut)
	}
	if s.parent == nil || recordedOwner == p.Owner {
		return nil
	}
	if !maps.EqualFunc(s.recorded, s.current, func(_, _ object.Ref) bool { return true }) {
		return fmt.Errorf("the set %s belongs to %s, not to %s, and %s", p.Name, recordedOwner, p.Owner, wayOut)
	}
	s.owner = recordedOwner
	return nil
}

// admits refuses an object that another set owns: that set would delete it, or this one would.
func (s *set) admits(live object.Object) error {
	if s == nil || s.takeOver {
		return nil
	}
	if other := live.Label(object.PartOfSet); other != "" && other != s.id {
		return errors.New("it belongs to another set; remove it from this one, or set take_over_set: true to move it here")
	}
	return nil
}
