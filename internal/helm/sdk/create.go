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

// Create makes the objects of an install, a hook, a file of crds/ or the namespace.
func (s *session) Create(resources kube.ResourceList, options ...kube.ClientCreateOption) (*kube.Result, error) {
	if len(resources) > 0 && len(s.manifest) > 0 && resources[0] == s.manifest[0] && len(s.records.earlier()) > 0 {
		return s.Update(nil, resources) // An install over a failed release also removes what that has left.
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
	// For crds/ and the namespace, Helm passes over the error if an object exists; it must hide no other.
	err = errors.Join(failures...)
	if others := errors.Join(slices.DeleteFunc(failures, apierrors.IsAlreadyExists)...); others != nil || s.hooks.are(resources) {
		err = s.failed(cmp.Or(others, err))
	}
	return &kube.Result{Created: missing}, err
}

// create is Helm's client-side creation, without the lock that lets only one run at a time.
func create(info *resource.Info) error {
	helper := resource.NewHelper(info.Client, info.Mapping).WithFieldManager(object.HelmManager)
	created, err := helper.Create(info.Namespace, true, info.Object)
	if err != nil {
		return err
	}
	return info.Refresh(created, true)
}
