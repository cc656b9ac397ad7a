package sdk

import (
	"errors"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
)

// Update writes the new revision's objects, one kind at a time, and then deletes the objects that only earlier
// revisions have. Helm's own version compares with a single earlier revision, so it misses what failed revisions left
// behind. As in Helm, a failed create stops the later kinds, and any failure stops the deletions.
func (s *session) Update(_, targets kube.ResourceList, _ ...kube.ClientUpdateOption) (*kube.Result, error) {
	result := &kube.Result{}
	if s.options.WriteObjects != nil {
		return result, nil
	}
	if err := s.prepare(targets); err != nil {
		return result, err
	}
	write, err := s.writer.prepare(targets, s.mode())
	if err != nil {
		return result, s.failed(err)
	}
	var failures []error
	for _, run := range byKind(targets) {
		missing, errs := writeAll(run, write)
		stop := false
		for i, target := range run {
			if missing[i] {
				result.Created = append(result.Created, target)
				stop = stop || errs[i] != nil
			} else {
				result.Updated = append(result.Updated, target)
			}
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

func (s *session) mode() converge.WriteMode {
	mode := converge.WriteMode{ForHelm: true, Apply: !s.options.Force, Force: s.options.Force, Recreate: s.options.Recreate}
	if s.serverSide {
		mode.ServerSide = &converge.ServerSideOptions{ForceConflicts: s.options.ForceConflicts}
	}
	if s.serverSide || s.strict {
		mode.FieldValidation = metav1.FieldValidationStrict
	}
	return mode
}
