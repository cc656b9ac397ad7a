package sdk

import (
	"cmp"
	"errors"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Create is called by Helm to create the objects of an install, a hook, a file from crds/, or the namespace.
func (s *session) Create(resources kube.ResourceList, options ...kube.ClientCreateOption) (*kube.Result, error) {
	if len(resources) > 0 && len(s.manifest) > 0 && resources[0] == s.manifest[0] && len(s.records.earlier()) > 0 {
		return s.Update(nil, resources) // An install over a failed release must also delete what that release left behind.
	}
	if err := s.prepare(resources); err != nil {
		return nil, err
	}
	missing, err := s.hooks.updateInPlace(resources, s.options.Recreate)
	switch {
	case err != nil || len(missing) == 0:
		return &kube.Result{}, s.failed(err)
	case s.serverSide:
		result, err := s.Interface.Create(missing, options...)
		return result, s.failed(err)
	}
	var failures []error
	for _, run := range byKind(missing) {
		_, errs := writeAll(run, func(info *resource.Info) (bool, error) { return true, create(info) })
		failures = append(failures, errs...)
	}
	// For crds/ and the namespace, Helm ignores an error if any part of it is "already exists". So other errors are
	// returned without those parts.
	err = errors.Join(failures...)
	if others := errors.Join(slices.DeleteFunc(failures, apierrors.IsAlreadyExists)...); others != nil || s.hooks.areHooks(resources) {
		err = s.failed(cmp.Or(others, err))
	}
	return &kube.Result{Created: missing}, err
}

// create does what Helm's client-side create does, but without Helm's lock, which allows only one create at a time.
func create(info *resource.Info) error {
	helper := resource.NewHelper(info.Client, info.Mapping).WithFieldManager(object.HelmFieldManager)
	created, err := helper.Create(info.Namespace, true, info.Object)
	if err != nil {
		return err
	}
	return info.Refresh(created, true)
}
