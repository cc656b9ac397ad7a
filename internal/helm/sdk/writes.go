package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/schedule"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/store"
)

// concurrency is how many objects of one kind are written at once.
const concurrency = 32

// byKind cuts a list into runs of one kind, which keeps Helm's order between kinds.
func byKind(resources kube.ResourceList) []kube.ResourceList {
	var runs []kube.ResourceList
	for i, info := range resources {
		if i == 0 || info.Mapping.GroupVersionKind.Kind != resources[i-1].Mapping.GroupVersionKind.Kind {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], info)
	}
	return runs
}

func (s *session) prepare(resources ...kube.ResourceList) error {
	all := slices.Concat(resources...)
	if err := cmp.Or(s.interrupted(), s.failed(s.records.moved)); err != nil {
		return err
	}
	s.progress.expect(all)
	s.bridge.ReadAhead(addressesOf(all))
	return nil
}

func (s *session) Create(resources kube.ResourceList, options ...kube.ClientCreateOption) (*kube.Result, error) {
	if err := s.prepare(resources); err != nil {
		return nil, err
	}
	if s.serverSide {
		result, err := s.Interface.Create(resources, options...)
		return result, s.failed(err)
	}
	var failures []error
	for _, run := range byKind(resources) {
		_, errs := writeAll(run, func(info *resource.Info) (*kube.Result, error) { return nil, create(info) })
		failures = append(failures, errs...)
	}
	// For crds/ and the namespace, Helm passes over the error if an object exists; it must hide no other.
	err := errors.Join(failures...)
	if others := errors.Join(slices.DeleteFunc(failures, apierrors.IsAlreadyExists)...); others != nil || areHooks(resources) {
		err = s.failed(cmp.Or(others, err))
	}
	return &kube.Result{Created: resources}, err
}

// create is Helm's client-side creation, without the lock that lets only one run at a time.
func create(info *resource.Info) error {
	created, err := resource.NewHelper(info.Client, info.Mapping).WithFieldManager(revision.FieldManager).Create(info.Namespace, true, info.Object)
	if err != nil {
		return err
	}
	return info.Refresh(created, true)
}

// Update gives Helm one object at a time, and does that for all of one kind at once. As in Helm, a
// failed creation stops the later kinds, and any failure stops the deletions.
func (s *session) Update(originals, targets kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	result := &kube.Result{}
	dropped := originals.Difference(targets)
	if err := s.prepare(targets, dropped); err != nil {
		return result, err
	}
	var failures []string
	stop := false
	merge := func(results []*kube.Result, errs []error) {
		for i, one := range results {
			result.Created = append(result.Created, one.Created...)
			result.Updated = append(result.Updated, one.Updated...)
			result.Deleted = append(result.Deleted, one.Deleted...)
			if errs[i] != nil {
				failures = append(failures, errs[i].Error())
				stop = stop || len(one.Updated) == 0
			}
		}
	}
	for _, run := range byKind(targets) {
		if stop {
			break
		}
		merge(writeAll(run, func(target *resource.Info) (*kube.Result, error) {
			return s.updateOne(originals.Get(target), target, options)
		}))
	}
	if len(failures) == 0 {
		if err := s.requireReadable(dropped); err != nil {
			return result, s.failed(err)
		}
		for _, run := range byKind(s.deletable(dropped, targets, true)) {
			merge(writeAll(run, func(info *resource.Info) (*kube.Result, error) {
				return s.Interface.Update(kube.ResourceList{info}, nil, options...)
			}))
		}
	}
	slices.Sort(failures)
	if len(failures) > 0 {
		return result, s.failed(errors.New(strings.Join(failures, " && ")))
	}
	return result, nil
}

// writeAll writes objects of one kind at once, and returns what became of each.
func writeAll(run kube.ResourceList, write func(*resource.Info) (*kube.Result, error)) ([]*kube.Result, []error) {
	results, errs := make([]*kube.Result, len(run)), make([]error, len(run))
	schedule.Together(chainsOf(run), concurrency, func(i int, final bool) bool {
		results[i], errs[i] = write(run[i])
		return !final && store.Rejected(errs[i])
	})
	return results, errs
}

// chainsOf keeps together, in order, the indexes of the documents that a chart has for one object.
func chainsOf(run kube.ResourceList) [][]int {
	var chains [][]int
	chainOf := map[string]int{}
	for i, info := range run {
		id := addressOf(info).ID()
		if _, seen := chainOf[id]; !seen {
			chainOf[id] = len(chains)
			chains = append(chains, nil)
		}
		chains[chainOf[id]] = append(chains[chainOf[id]], i)
	}
	return chains
}

func (s *session) updateOne(original, target *resource.Info, options []kube.ClientUpdateOption) (*kube.Result, error) {
	if address := addressOf(target); !s.serverSide && address.Complete() {
		if live, err := s.bridge.Read(address); err == nil && live == nil {
			if err = create(target); err != nil {
				err = fmt.Errorf("failed to create resource: %w", err)
			}
			return &kube.Result{Created: kube.ResourceList{target}}, err
		}
	}
	var originals kube.ResourceList
	if original != nil {
		originals = append(originals, original)
	}
	return s.Interface.Update(originals, kube.ResourceList{target}, options...)
}

func (s *session) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	if err := s.prepare(resources); err != nil {
		return nil, []error{err}
	}
	// An object that the server named cannot be found again.
	resources = s.deletable(resources, nil, false).Filter(func(info *resource.Info) bool { return info.Name != "" })
	if len(resources) == 0 {
		return &kube.Result{}, nil
	}
	result, failures := s.Interface.Delete(resources, policy)
	_ = s.failed(errors.Join(failures...))
	return result, failures
}
