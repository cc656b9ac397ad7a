package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/version"
)

// The parent of an ApplySet, as Kubernetes specifies it. Hawser's own record is data.members.
const (
	setIDLabel           = "applyset.kubernetes.io/id"
	setTooling           = "applyset.kubernetes.io/tooling"
	setGroupKinds        = "applyset.kubernetes.io/contains-group-kinds"
	setExtraNamespaces   = "applyset.kubernetes.io/additional-namespaces"
	setToolingNamePrefix = "hawser/"
)

// load reads the parent, and returns the owner that it records.
func (s *set) load(ctx context.Context, client *cluster.Client) (owner string, err error) {
	s.recorded = map[string]object.Ref{}
	if s.parent, err = client.Get(ctx, cluster.MustBuiltin("ConfigMap"), s.Parent.Namespace, s.Parent.Name); s.parent == nil {
		return "", err
	}
	s.Fingerprint = Fingerprint(s.parent)
	if s.parent.Label(setIDLabel) != s.id || !strings.HasPrefix(s.parent.Annotation(setTooling), setToolingNamePrefix) {
		return "", errors.New("it exists and Hawser did not make it; choose another set name")
	}
	record, err := object.Unpack(s.parent.String("data", "members"))
	if err != nil {
		return "", err
	}
	for _, member := range record.Objects("members") {
		ref := object.Ref{APIVersion: member.APIVersion(), Kind: member.Kind(), Namespace: member.String("namespace"), Name: member.String("name")}
		s.recorded[ref.ID()] = ref
	}
	return s.parent.String("data", "owner"), nil
}

// save writes the parent if it would differ. It fails if another run has written it since.
func (s *set) save(ctx context.Context, client *cluster.Client, members map[string]object.Ref) error {
	if s.parent != nil && maps.Equal(members, s.recorded) && s.parent.String("data", "owner") == s.owner {
		return nil
	}
	resource, wanted := cluster.MustBuiltin("ConfigMap"), s.render(members)
	write := client.Replace
	if s.parent == nil {
		write = client.Create
	}
	for retry := client.Retry(); ; {
		written, err := write(ctx, resource, wanted, cluster.WriteOptions{})
		if cluster.IsUncertain(err) && retry.Again(ctx, err) {
			continue
		}
		if err != nil { // Perhaps a conflict with our own unanswered write, or with a run that agrees.
			if now, _ := client.Get(ctx, resource, s.Parent.Namespace, s.Parent.Name); now != nil && object.Equal(now["data"], wanted["data"]) {
				written, err = now, nil
			}
		}
		if err != nil {
			return fmt.Errorf("cannot record the set in %s: %w", s.Parent, err)
		}
		s.parent, s.recorded = written, members
		return nil
	}
}

func (s *set) render(members map[string]object.Ref) object.Object {
	var listed []any
	groupKinds, namespaces := map[string]bool{}, map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(members)) {
		ref := members[id]
		listed = append(listed, map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name})
		groupKinds[ref.GroupKind()] = true
		if ref.Namespace != "" && ref.Namespace != s.Parent.Namespace {
			namespaces[ref.Namespace] = true
		}
	}
	parent := s.parent.Copy()
	if parent == nil {
		parent = object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": s.Parent.Name, "namespace": s.Parent.Namespace}}
	}
	parent.Set(s.id, "metadata", "labels", setIDLabel)
	parent.Set(setToolingNamePrefix+"v"+version.Number, "metadata", "annotations", setTooling)
	parent.Set(strings.Join(slices.Sorted(maps.Keys(groupKinds)), ","), "metadata", "annotations", setGroupKinds)
	parent.Set(strings.Join(slices.Sorted(maps.Keys(namespaces)), ","), "metadata", "annotations", setExtraNamespaces)
	parent["data"] = map[string]any{"owner": s.owner, "members": object.Pack(object.Object{"members": listed})}
	return parent
}
