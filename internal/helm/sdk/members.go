package sdk

import (
	"bytes"
	"cmp"
	"fmt"

	"helm.sh/helm/v4/pkg/kube"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// member is an object that the manifests of some revisions list.
type member struct {
	store.Address
	revisions revision.History    // those that list it, the newest first
	documents []revision.Document // as they have it
}

// formerlyInExtensions are the kinds whose objects outlived their first API group, with the API version that has them now.
var formerlyInExtensions = map[string]string{
	"Deployment": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"Ingress": "networking.k8s.io/v1", "NetworkPolicy": "networking.k8s.io/v1", "PodSecurityPolicy": "policy/v1beta1",
}

// servedAs returns the resource that has a stored document's object now, whatever its API version was. It is the
// zero Resource if the kind is gone, and with it the object.
func (s *session) servedAs(d revision.Document) (object.Resource, error) {
	ref := d.Ref()
	if ref.Group() == "extensions" {
		ref.APIVersion = cmp.Or(formerlyInExtensions[ref.Kind], ref.APIVersion)
	}
	served, err := s.client.Store.AnyVersion(s.detached(), ref)
	if err != nil {
		return served, fmt.Errorf("%s: %w", d.Describe(), err)
	}
	return served, nil
}

// membersOf returns the objects of some revisions that can still exist, in the order of the manifests.
func (s *session) membersOf(revisions ...*revision.Revision) ([]*member, error) {
	var members []*member
	byID := map[string]*member{}
	for _, rev := range revisions {
		documents, err := s.parse(rev.Manifest)
		if err != nil {
			return nil, fmt.Errorf("revision %d: %w", rev.Version, err)
		}
		for _, d := range documents {
			served, err := s.servedAs(d)
			if err != nil {
				return nil, err
			}
			address := store.Address{Resource: served, Ref: served.Ref(cmp.Or(d.Namespace(), s.client.Release.Namespace), d.Name())}
			if !address.Complete() { // An object that the server named cannot be found again.
				continue
			}
			m := byID[address.ID()]
			if m == nil {
				m = &member{Address: address}
				byID[address.ID()] = m
				members = append(members, m)
			}
			m.revisions = append(m.revisions, rev)
			m.documents = append(m.documents, d)
		}
	}
	return members, nil
}

// parse reads each manifest once. The caller must not change the documents.
func (s *session) parse(manifest string) (documents []revision.Document, err error) {
	if documents = s.parsed[manifest]; documents == nil {
		documents, err = revision.Parse("", manifest, false)
		s.parsed[manifest] = documents
	}
	return documents, err
}

// infosOf returns what Helm needs to find or delete some members.
func (s *session) infosOf(members []*member) (kube.ResourceList, error) {
	var manifest bytes.Buffer
	for _, m := range members {
		metadata := map[string]any{"namespace": m.Namespace, "name": m.Name}
		manifest.Write(object.Canonical(object.Object{"apiVersion": m.APIVersion, "kind": m.Kind, "metadata": metadata}))
	}
	return s.Interface.Build(&manifest, false)
}

// appliedBefore returns a way to find all that the earlier revisions may have written to an object, also as a hook.
func (s *session) appliedBefore() (func(object.Ref) []object.Object, error) {
	release := s.client.Release
	members, err := s.membersOf(s.earlier()...)
	applied := map[string][]object.Object{}
	for _, m := range members {
		applied[release.KeyOf(m.Ref)] = revision.Objects(m.documents)
	}
	for _, rev := range s.earlier() {
		hooks, _ := revision.Hooks(rev, false) // One that cannot be read has not run.
		for _, hook := range hooks {
			applied[release.Key(hook.Object)] = append(applied[release.Key(hook.Object)], hook.Object)
		}
	}
	return func(ref object.Ref) []object.Object { return applied[release.KeyOf(ref)] }, err
}
