package sdk

import (
	"errors"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/helm/inventory"
)

// Delete is called by Helm for a hook's delete policy, for an uninstall, and to clean up after a failed upgrade.
func (s *session) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	if err := s.prepare(resources); err != nil {
		return nil, []error{err}
	}
	var err error
	switch {
	case len(resources) == 0: // This is a hook whose kind is no longer served.
	case s.hooks.areHooks(resources):
		resources = resources.Filter(s.hooks.mayDelete)
	case !s.records.uninstalling: // In an uninstall, buildDeletable has already filtered the list.
		resources, err = s.deletableAmong(resources)
	}
	if err != nil {
		return nil, []error{s.failed(err)}
	} else if len(resources) == 0 {
		return &kube.Result{}, nil
	}
	result, failures := s.Interface.Delete(resources, policy)
	_ = s.failed(errors.Join(failures...))
	return result, failures
}

// deletableAmong filters the objects that a failed revision created, and returns those that may be deleted.
func (s *session) deletableAmong(created kube.ResourceList) (kube.ResourceList, error) {
	members, err := s.inventory.ManifestObjects(s.records.wanted())
	if err != nil {
		return nil, err
	}
	isCreated := idsOf(created)
	return s.deletable(slices.DeleteFunc(members, func(m *inventory.ManifestObject) bool { return !isCreated[m.ID()] }), nil)
}

func idsOf(resources kube.ResourceList) map[string]bool {
	ids := map[string]bool{}
	for _, target := range targetsOf(resources) {
		ids[target.ID()] = true
	}
	return ids
}

// deleteDropped deletes the objects that earlier revisions have and the new revision does not. written lists the new
// revision's objects.
func (s *session) deleteDropped(written kube.ResourceList) error {
	members, err := s.inventory.ManifestObjects(s.records.earlier()...)
	if err != nil {
		return err
	}
	stays := idsOf(written)
	dropped, err := s.deletable(slices.DeleteFunc(members, func(m *inventory.ManifestObject) bool { return stays[m.ID()] }), written)
	if err != nil {
		return err
	}
	s.progress.expect(targetsOf(dropped), "")
	var failures []error
	for _, run := range byKind(dropped) {
		_, errs := writeAll(run, func(info *resource.Info) (bool, error) {
			// Helm deletes in an upgrade by updating from a list with the object to a list without it.
			_, err := s.Interface.Update(kube.ResourceList{info}, nil)
			return false, err
		})
		failures = append(failures, errs...)
	}
	return joinAsHelm(failures)
}

// deletable returns the members that exist and may be deleted, as a Helm resource list.
func (s *session) deletable(members []*inventory.ManifestObject, written kube.ResourceList) (kube.ResourceList, error) {
	members, err := s.deletions.deletable(members, objectsOf(written))
	if err != nil {
		return nil, err
	}
	return infosOf(s.Interface, members)
}
