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

// records wraps Helm's release storage. It stops two concurrent runs from overwriting each other's revisions, and it
// catches the storage errors that Helm only logs.
type records struct {
	driver.Driver
	base      *revision.Revision // the newest revision when this action was decided, or nil
	inCluster revision.History   // the revisions whose objects may have been in the cluster then

	undoing *atomic.Bool // set once this action's revision has failed, so that later writes are its rollback

	wrote   bool
	created revision.History // the revisions that this action has stored, newest first
	// uninstalling is set once the release has the status "uninstalling". A failed atomic install gets that status too.
	uninstalling bool
	changedErr   error
	unsaved      map[string]error // by key, the errors of the revisions whose latest update failed

	// testing makes Update store nothing. Helm's test action would store the revision without the tests that a filter
	// leaves out.
	testing bool
	// uninstall is set if the action is an uninstall.
	uninstall *resumableUninstall
}

// Query lists stored revisions. Before the first write, it also fails if another run has changed the release since this
// action was decided.
func (r *records) Query(labels map[string]string) ([]anyrelease.Releaser, error) {
	found, err := r.Driver.Query(labels)
	if r.wrote || labels["status"] != "" {
		return found, err
	}
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		r.changedErr = err // Helm's install ignores this error and assumes an empty history, so the next write must fail.
		return found, err
	}
	h, _ := historyOf(found)
	if r.changedErr = revision.CheckStillLatest(r.base, h.Last()); r.changedErr == nil && r.uninstall != nil {
		r.uninstall.skipFinishedHooks(h.Last())
	}
	return found, cmp.Or(r.changedErr, err)
}

func (r *records) Create(key string, created anyrelease.Releaser) error {
	if r.changedErr != nil {
		return r.changedErr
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
	if r.changedErr != nil || r.testing {
		return r.changedErr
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

// beginUninstall stores the "uninstalling" status, which blocks upgrades. Helm stores it only after the pre-delete
// hooks, so this checks both before and after the write that no upgrade has started.
func (r *records) beginUninstall(key string, marked anyrelease.Releaser) error {
	if r.changedErr = r.checkNoNewerRevision(); r.changedErr != nil {
		return r.changedErr
	}
	err := r.note(key, r.Driver.Update(key, marked))
	r.changedErr = r.checkNoNewerRevision()
	return cmp.Or(r.changedErr, err)
}

// checkNoNewerRevision fails if another run has stored a newer revision than base.
func (r *records) checkNoNewerRevision() error {
	found, err := r.Driver.Query(map[string]string{"owner": "helm", "name": r.base.Name, "version": strconv.Itoa(r.base.Version + 1)})
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	}
	newer, damaged := historyOf(found)
	return cmp.Or(err, damaged, revision.CheckStillLatest(r.base, newer.Last()))
}

func (r *records) Delete(key string) (anyrelease.Releaser, error) {
	if r.uninstall != nil && r.uninstall.unfinished() {
		return nil, nil
	}
	deleted, err := r.Driver.Delete(key)
	r.wrote = r.wrote || err == nil
	return deleted, err
}

// note remembers a failed update until a later update of the same revision succeeds.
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
