package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	anyrelease "helm.sh/helm/v4/pkg/release"
	status "helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// records condition between Helm and the stored revisions, to keep two runs from undoing each other,
// and to hear the failures that Helm only logs.
type records struct {
	driver.Driver
	base      *revision.Revision // the newest when the run was planned, or nil
	inCluster revision.History   // the revisions whose objects may have been live then

	undoing *atomic.Bool // set once the run's own revision has failed, so that what follows is its rollback

	wrote   bool
	created revision.History // the revisions that this run has stored, the newest first
	// uninstalling is set once the release is marked so, also by an atomic install that has failed.
	uninstalling bool
	moved        error
	unsaved      map[string]error // the failure of the latest write of each revision that is still not stored

	// testing makes Update store nothing, since Helm would store a revision without the tests that a filter leaves out.
	testing bool
	// uninstall is set for a run that is one.
	uninstall *resumption
}

// Query notices, before the first write, that another run has got in since this one was planned.
func (r *records) Query(labels map[string]string) ([]anyrelease.Releaser, error) {
	found, err := r.Driver.Query(labels)
	if r.wrote || labels["status"] != "" {
		return found, err
	}
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		r.moved = err // An install would take this for an empty history.
		return found, err
	}
	h, _ := historyOf(found)
	if r.moved = revision.MovedSince(r.base, h.Last()); r.moved == nil && r.uninstall != nil {
		r.uninstall.skipFinishedHooks(h.Last())
	}
	return found, cmp.Or(r.moved, err)
}

func (r *records) Create(key string, created anyrelease.Releaser) error {
	if r.moved != nil {
		return r.moved
	}
	err := r.Driver.Create(key, created)
	if errors.Is(err, driver.ErrReleaseExists) {
		return fmt.Errorf("another operation (install/upgrade/rollback) is in progress, or got in first: %w; run this again", err)
	}
	if rev, ok := created.(*revision.Revision); ok && err == nil {
		r.wrote = true
		r.created = slices.Insert(r.created, 0, rev)
	}
	return err
}

func (r *records) Update(key string, updated anyrelease.Releaser) error {
	if r.moved != nil || r.testing {
		return r.moved
	}
	rev, _ := updated.(*revision.Revision)
	isOwn := r.uninstall == nil && (r.base == nil || rev.Version > r.base.Version)
	if condition := rev.Info.Status; isOwn && (condition == status.StatusFailed || condition == status.StatusUninstalling) {
		r.undoing.Store(true)
	}
	r.uninstalling = r.uninstalling || rev.Info.Status == status.StatusUninstalling
	if r.uninstall != nil {
		if rev.Info.Status == status.StatusUninstalled && r.uninstall.unfinished() {
			return nil
		}
		updated = r.uninstall.asStored(rev)
		if !r.wrote {
			return r.beginUninstall(key, updated)
		}
	}
	return r.note(key, r.Driver.Update(key, updated))
}

// beginUninstall stores the mark that keeps upgrades out. Helm does that only after the pre-delete
// hooks, so one may have got in since the history was read, or while the mark was on its way.
func (r *records) beginUninstall(key string, marked anyrelease.Releaser) error {
	if r.moved = r.overtaken(); r.moved != nil {
		return r.moved
	}
	err := r.note(key, r.Driver.Update(key, marked))
	r.moved = r.overtaken()
	return cmp.Or(r.moved, err)
}

// overtaken fails if there is a newer revision than the run was planned on.
func (r *records) overtaken() error {
	found, err := r.Driver.Query(map[string]string{"owner": "helm", "name": r.base.Name, "version": strconv.Itoa(r.base.Version + 1)})
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	}
	newer, damaged := historyOf(found)
	return cmp.Or(err, damaged, revision.MovedSince(r.base, newer.Last()))
}

func (r *records) Delete(key string) (anyrelease.Releaser, error) {
	if r.uninstall != nil && r.uninstall.unfinished() {
		return nil, nil
	}
	deleted, err := r.Driver.Delete(key)
	r.wrote = r.wrote || err == nil
	return deleted, err
}

// note remembers a failed update until a later one of the same revision has succeeded.
func (r *records) note(key string, err error) error {
	if r.unsaved == nil {
		r.unsaved = map[string]error{}
	}
	delete(r.unsaved, key)
	if err != nil {
		r.unsaved[key] = fmt.Errorf("cannot store %s: %w", key, err)
	}
	r.wrote = r.wrote || err == nil
	return err
}

func (r *records) failure() error { return errors.Join(slices.Collect(maps.Values(r.unsaved))...) }
