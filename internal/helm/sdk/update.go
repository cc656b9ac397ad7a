package sdk

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Update writes the objects of the revision that is being made, all of one kind at once, and then deletes those
// that only earlier revisions have. Helm's own list of those, and its patch, know of one earlier revision alone.
// As in Helm, a failed creation stops the later kinds, and any failure stops the deletions.
func (s *session) Update(_, targets kube.ResourceList, _ ...kube.ClientUpdateOption) (*kube.Result, error) {
	result := &kube.Result{}
	if err := s.prepare(targets); err != nil {
		return result, err
	}
	appliedBefore, err := s.appliedBefore()
	if err != nil {
		return result, s.failed(err)
	}
	siblings := objectsOf(targets)
	var failures []error
	for _, run := range byKind(targets) {
		results, errs := writeAll(run, func(target *resource.Info) (*kube.Result, error) {
			return s.write(target, s.mode(), appliedBefore(addressOf(target).Ref), siblings)
		})
		stop := false
		for i, one := range results {
			result.Created = append(result.Created, one.Created...)
			result.Updated = append(result.Updated, one.Updated...)
			stop = stop || errs[i] != nil && len(one.Updated) == 0
		}
		if failures = append(failures, errs...); stop {
			break
		}
	}
	if err = joinAsHelm(failures); err == nil {
		err = s.deleteDropped(targets)
	}
	return result, s.failed(err)
}

func joinAsHelm(failures []error) error {
	var messages []string
	for _, err := range failures {
		if err != nil {
			messages = append(messages, err.Error())
		}
	}
	if len(messages) == 0 {
		return nil
	}
	slices.Sort(messages)
	return errors.New(strings.Join(messages, " && "))
}

func (s *session) mode() converge.Mode {
	mode := converge.Mode{ForHelm: true, Apply: !s.options.Force, Force: s.options.Force, Recreate: s.options.Recreate}
	if s.serverSide {
		mode.ServerSide = &converge.ServerSide{ForceConflicts: s.options.ForceConflicts}
		mode.FieldValidation = metav1.FieldValidationStrict
	}
	return mode
}

// write creates or updates one object, with the merge that the k8s module has.
func (s *session) write(target *resource.Info, mode converge.Mode, applied, siblings []object.Object) (*kube.Result, error) {
	address, definition := addressOf(target), objectOf(target)
	live, err := s.bridge.Read(address)
	if err != nil {
		return &kube.Result{}, fmt.Errorf("could not get information about the resource: %w", err)
	}
	if live == nil && !s.serverSide {
		if err = create(target); err != nil {
			err = fmt.Errorf("failed to create resource: %w", err)
		}
		return &kube.Result{Created: kube.ResourceList{target}}, err
	}
	isKept := keep.Annotated(live) || keep.Annotated(definition)
	mode.Recreate = mode.Recreate && !isKept
	// A replacement must not take away a policy that somebody has added to protect the object.
	if mode.Force && keep.Annotated(live) && !slices.ContainsFunc(applied, keep.Annotated) {
		definition = definition.Copy()
		definition.Set(live.Annotation(object.HelmPolicy), "metadata", "annotations", object.HelmPolicy)
	}
	writer := &converge.Writer{Mode: mode, Store: s.client.Store, Warn: s.client.Warn, Write: s.bridge.Write, Siblings: siblings}
	job := converge.Job{Address: address, Definition: definition, Read: &converge.Read{Object: live}, Applied: applied}
	written, err := writer.Converge(s.detached(), job)
	if err != nil {
		err = inHelmsWords(target, mode, live == nil, withAdvice(err, address.Ref, isKept))
	} else {
		err = target.Refresh(&unstructured.Unstructured{Object: written.Object}, true)
	}
	if live == nil {
		return &kube.Result{Created: kube.ResourceList{target}}, err
	}
	return &kube.Result{Updated: kube.ResourceList{target}}, err
}

// withAdvice says what would get past an immutable field.
func withAdvice(err error, ref object.Ref, isKept bool) error {
	_, declined := errors.AsType[*converge.RecreateError](err)
	switch {
	case !converge.IsImmutable(err) || object.HoldsData(ref) || declined:
		return err
	case isKept:
		return fmt.Errorf("%w; it is never recreated, because it has the annotation %s", err, object.HelmPolicy)
	}
	return fmt.Errorf("%w; set recreate: true to delete and create it", err)
}

// inHelmsWords puts before an error the phrase that Helm has for it, which playbooks match.
func inHelmsWords(target *resource.Info, mode converge.Mode, creates bool, err error) error {
	kind := target.Mapping.GroupVersionKind
	switch {
	case mode.Force:
		return fmt.Errorf("failed to replace object: %w", err)
	case mode.ServerSide == nil:
		return fmt.Errorf("cannot patch %q with kind %s: %w", target.Name, kind.Kind, err)
	case apierrors.IsConflict(err):
		return fmt.Errorf("conflict occurred while applying object %s/%s %s: %w", target.Namespace, target.Name, kind, err)
	}
	err = fmt.Errorf("server-side apply failed for object %s/%s %s: %w", target.Namespace, target.Name, kind, err)
	if creates {
		return fmt.Errorf("failed to create resource: %w", err)
	}
	return err
}
