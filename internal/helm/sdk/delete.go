package sdk

import (
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Delete serves a hook's delete policy, an uninstall, and the cleanup after a failure.
func (s *session) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	if err := s.prepare(resources); err != nil {
		return nil, []error{err}
	}
	var err error
	switch {
	case len(resources) == 0: // It is a hook whose kind is gone.
	case s.areHooks(resources):
		resources = resources.Filter(s.mayDeleteHook)
	case !s.records.uninstalling: // An uninstall has only what buildDeletable gave it.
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

// deletableAmong returns those of the objects that a failed revision has created which may go.
func (s *session) deletableAmong(created kube.ResourceList) (kube.ResourceList, error) {
	members, err := s.membersOf(s.wanted())
	if err != nil {
		return nil, err
	}
	isCreated := idsOf(created)
	return s.deletable(slices.DeleteFunc(members, func(m *member) bool { return !isCreated[m.ID()] }), nil)
}

func idsOf(resources kube.ResourceList) map[string]bool {
	ids := map[string]bool{}
	for _, address := range addressesOf(resources) {
		ids[address.ID()] = true
	}
	return ids
}

// deleteDropped deletes what the earlier revisions have and the new one, whose objects have been written, lacks.
func (s *session) deleteDropped(written kube.ResourceList) error {
	members, err := s.membersOf(s.earlier()...)
	if err != nil {
		return err
	}
	stays := idsOf(written)
	dropped, err := s.deletable(slices.DeleteFunc(members, func(m *member) bool { return stays[m.ID()] }), written)
	if err != nil {
		return err
	}
	s.progress.expect(addressesOf(dropped), "")
	var failures []error
	for _, run := range byKind(dropped) {
		_, errs := writeAll(run, func(info *resource.Info) (*kube.Result, error) {
			return s.Interface.Update(kube.ResourceList{info}, nil) // This is how Helm deletes in an upgrade.
		})
		failures = append(failures, errs...)
	}
	return joinAsHelm(failures)
}

// deletable returns those of some members that exist and may go, and names the others in warnings.
// written has the objects of the revision that takes their place, if there is one.
func (s *session) deletable(members []*member, written kube.ResourceList) (kube.ResourceList, error) {
	if len(members) == 0 {
		return nil, nil
	}
	rules := s.rules(written)
	candidates, err := s.candidates(members)
	if err != nil {
		return nil, err
	}
	// One object can be served by two API groups, as OpenShift's roles are.
	candidates = slices.DeleteFunc(candidates, func(c keep.Candidate) bool {
		return slices.ContainsFunc(rules.Manifest, func(o object.Object) bool { return o.UID() == c.Live.UID() })
	})
	reasons := rules.Reasons(candidates)
	goes := map[string]bool{}
	for _, c := range candidates {
		ref := c.Live.Ref()
		if reason := reasons[ref.ID()]; reason != "" {
			s.leave(ref, reason)
		} else {
			goes[ref.ID()] = true
		}
	}
	return s.infosOf(slices.DeleteFunc(members, func(m *member) bool { return !goes[m.ID()] }))
}

// leave names an object that is not deleted.
func (s *session) leave(ref object.Ref, reason string) {
	words := "%s: %s is not deleted, because %s"
	if s.records.uninstall != nil {
		words = "%s: the uninstall leaves %s, because %s"
	}
	s.client.Warn(fmt.Sprintf(words, s.client.Release, ref, reason))
}
