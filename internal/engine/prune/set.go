// Package prune records which objects belong to a named set, and decides which former members may be deleted. Each
// reason to keep a former member is a guard in its own file.
package prune

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// DataBearingKinds are the kinds whose deletion destroys data. They are pruned only if [Options.Kinds] lists them.
var DataBearingKinds = []string{"Namespace", "CustomResourceDefinition", "PersistentVolumeClaim", "PersistentVolume", "Project"}

// Options identify a set and say what may be pruned from it. Their JSON form is stored in plans.
type Options struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"` // the namespace of the ConfigMap that records the set
	// Owner identifies the playbook or command that manages the set. A run with another owner and other objects is
	// refused, unless TakeOver is set.
	Owner    string `json:"owner"`
	TakeOver bool   `json:"takeOver,omitempty"`
	// Kinds lists the DataBearingKinds that may be pruned.
	Kinds []string `json:"kinds,omitempty"`
	// UsedSets maps the State.Key of each set that this playbook has already run to its State.Digest. It detects two
	// tasks that use one set name for different objects.
	UsedSets map[string]string `json:"-"`
}

// SetSnapshot describes a set at the start of a run.
type SetSnapshot struct {
	Parent object.Ref
	Found  object.Object // the parent ConfigMap, or nil if the set is new
	Key    string        // identifies this set on this cluster
	Digest string        // a hash of the members that this run defines
}

// Set is a Kubernetes ApplySet during one run. Members have the standard ApplySet label, and the parent ConfigMap also
// lists them by name. Only an object with both can be pruned, so an object that merely inherited the label is safe.
type Set struct {
	SetSnapshot
	ID string // the value of each member's applyset.kubernetes.io/part-of label

	options Options
	store   *store.Store
	record  record  // the parent as it was last read or written
	current members // the members that this run defines
}

// members maps object IDs to references.
type members map[string]object.Ref

func membersOf(refs []object.Ref) members {
	m := members{}
	for _, ref := range refs {
		if ref.Name != "" {
			m[ref.ID()] = ref
		}
	}
	return m
}

func (m members) with(others members) members {
	both := members{}
	maps.Copy(both, m)
	maps.Copy(both, others)
	return both
}

func (m members) ids() []string { return slices.Sorted(maps.Keys(m)) }

// OpenSet reads a set's record. It refuses a run that could delete the wrong objects, such as a run with no objects or
// with another owner.
func OpenSet(ctx context.Context, s *store.Store, options Options, defined []object.Ref) (*Set, error) {
	set := &Set{options: options, store: s, current: membersOf(defined)}
	set.Parent = configMaps.RefTo(options.Namespace, options.Name)
	_, isMember := set.current[set.Parent.ID()]
	switch {
	case len(validation.IsDNS1123Subdomain(options.Name)) > 0:
		return nil, fmt.Errorf("the set name %q must be a valid ConfigMap name: lower-case letters, digits, - and dots", options.Name)
	case len(defined) == 0:
		return nil, fmt.Errorf("the set %s has no objects, so pruning would delete all of it; "+
			"to remove the objects, delete them by their manifests", options.Name)
	case isMember:
		return nil, fmt.Errorf("%s is the record of the set %s, so it cannot also be a member; choose another set name",
			set.Parent, options.Name)
	}
	sum := sha256.Sum256([]byte(options.Name + "." + options.Namespace + ".ConfigMap."))
	set.ID = "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1"
	set.Key = s.Config().REST.Host + "/" + set.ID
	set.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(set.current.ids(), "\n"))))

	var err error
	if set.record, err = set.load(ctx); err != nil {
		return nil, err
	}
	set.Found = set.record.parent
	_, err = set.owner()
	return set, err
}

// owner returns the owner to save in the set's record, or an error if this run may not use the set.
func (s *Set) owner() (string, error) {
	wayOut := "they would delete each other's objects; " +
		"give each its own set name, or " + s.store.Advice.HowToEnable("take_over_set") + " if this one replaces the other"
	digest, claimed := s.options.UsedSets[s.Key]
	switch {
	case s.options.TakeOver:
	case claimed && digest != s.Digest:
		return "", fmt.Errorf("the set %s has already been run by this playbook with other objects, and %s", s.options.Name, wayOut)
	case s.record.parent == nil || s.record.owner == s.options.Owner:
	case slices.Equal(s.record.members.ids(), s.current.ids()):
		return s.record.owner, nil
	default:
		return "", fmt.Errorf("the set %s belongs to %s, not to %s, and %s", s.options.Name, s.record.owner, s.options.Owner, wayOut)
	}
	return s.options.Owner, nil
}

// CheckNotInAnotherSet refuses to write an object that belongs to another set, because one of the two sets would later
// prune it.
func (s *Set) CheckNotInAnotherSet(live object.Object) error {
	if other := live.Label(object.ApplySetPartOfLabel); other != "" && other != s.ID && !s.options.TakeOver {
		return fmt.Errorf("it belongs to another set; remove it from this one, or %s to move it here",
			s.store.Advice.HowToEnable("take_over_set"))
	}
	return nil
}

// IncompleteManifestsError wraps an error in reading the manifests. Pruning must not go ahead then, because it would
// delete the object that could not be read.
func IncompleteManifestsError(cause error) error {
	return fmt.Errorf("%w; nothing was written, because pruning would delete the object that is lost", cause)
}
