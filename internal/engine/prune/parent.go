package prune

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

// The label and annotations that Kubernetes specifies for the parent object of an ApplySet. Hawser's parent is a
// ConfigMap, which also lists the members in data.members.
const (
	setIDLabel           = "applyset.kubernetes.io/id"
	setTooling           = "applyset.kubernetes.io/tooling"
	setGroupKinds        = "applyset.kubernetes.io/contains-group-kinds"
	setExtraNamespaces   = "applyset.kubernetes.io/additional-namespaces"
	setToolingNamePrefix = "hawser/"
)

var configMaps = object.MustBuiltinResource("ConfigMap")

// record is the content of a set's parent ConfigMap.
type record struct {
	parent  object.Object // the ConfigMap, or nil if it does not exist yet
	owner   string
	members members
}

func (s *Set) load(ctx context.Context) (record, error) {
	parent, err := s.store.Get(ctx, configMaps, s.Parent.Namespace, s.Parent.Name)
	var loaded record
	if err == nil && parent != nil {
		loaded, err = s.parse(parent)
	}
	if err != nil {
		return loaded, fmt.Errorf("cannot use %s as the record of the set %s: %w", s.Parent, s.options.Name, err)
	}
	return loaded, nil
}

func (s *Set) parse(parent object.Object) (record, error) {
	if parent.Label(setIDLabel) != s.ID || !strings.HasPrefix(parent.Annotation(setTooling), setToolingNamePrefix) {
		return record{}, errors.New("it exists and Hawser did not make it; choose another set name")
	}
	unpacked, err := object.DecompressFromText(parent.String("data", "members"))
	var refs []object.Ref
	for _, m := range unpacked.MapsAt("members") {
		refs = append(refs, object.Ref{
			APIVersion: m.APIVersion(),
			Kind:       m.Kind(),
			Namespace:  m.String("namespace"),
			Name:       m.String("name"),
		})
	}
	return record{parent: parent, owner: parent.String("data", "owner"), members: membersOf(refs)}, err
}

// save writes the parent ConfigMap. It fails with a conflict if another run has written it since it was read.
func (s *Set) save(ctx context.Context, owner string, listed members) error {
	wanted := s.render(owner, listed)
	write := mutation.NewCreate(configMaps, wanted, mutation.Options{})
	if s.record.parent != nil {
		write = mutation.NewReplace(configMaps, s.record.parent, wanted, mutation.Options{})
	}
	write.IsBookkeeping = true
	outcome, err := s.store.Write(ctx, write)
	if err != nil {
		return fmt.Errorf("cannot record the set in %s: %w", s.Parent, err)
	}
	s.record = record{parent: outcome.Response, owner: owner, members: listed}
	return nil
}

func (s *Set) render(owner string, listed members) object.Object {
	var entries []any
	groupKinds, namespaces := map[string]bool{}, map[string]bool{}
	for _, id := range listed.ids() {
		ref := listed[id]
		entries = append(entries, map[string]any{
			"apiVersion": ref.APIVersion,
			"kind":       ref.Kind,
			"namespace":  ref.Namespace,
			"name":       ref.Name,
		})
		groupKinds[ref.GroupKind()] = true
		if ref.Namespace != "" && ref.Namespace != s.Parent.Namespace {
			namespaces[ref.Namespace] = true
		}
	}
	parent := s.record.parent.Copy()
	if parent == nil {
		parent = object.Object{"apiVersion": "v1", "kind": "ConfigMap"}
		parent["metadata"] = map[string]any{"name": s.Parent.Name, "namespace": s.Parent.Namespace}
	}
	parent.Set(s.ID, "metadata", "labels", setIDLabel)
	for key, value := range map[string]string{
		setTooling:                  setToolingNamePrefix + "v" + version.Number,
		setGroupKinds:               strings.Join(slices.Sorted(maps.Keys(groupKinds)), ","),
		setExtraNamespaces:          strings.Join(slices.Sorted(maps.Keys(namespaces)), ","),
		object.SetLastRunAnnotation: "v1:" + rand.Text(),
	} {
		parent.Set(value, "metadata", "annotations", key)
	}
	parent["data"] = map[string]any{"owner": owner, "members": object.CompressToText(object.Object{"members": entries})}
	return parent
}
