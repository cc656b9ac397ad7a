package sdk

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// revisions returns the revisions whose objects may be in the cluster or are being written, newest first.
func (r *records) revisions() revision.History { return slices.Concat(r.created, r.inCluster) }

// wanted returns the revision that this action is making, once Helm has stored it. It is nil in an uninstall.
func (r *records) wanted() *revision.Revision {
	if r.uninstalling {
		return nil
	}
	return r.created.Last()
}

// kept returns the revisions whose objects should exist after this action. A test changes no object, so for a test
// that includes failed revisions.
func (r *records) kept() revision.History {
	switch {
	case r.uninstall != nil || r.uninstalling:
		return nil
	case r.testing:
		return r.revisions()
	}
	return r.revisions()[:1]
}

// earlier returns the revisions that the new revision replaces.
func (r *records) earlier() revision.History {
	return slices.DeleteFunc(r.revisions(), func(rev *revision.Revision) bool { return rev == r.wanted() })
}

// hookWith returns the newest revision's hook that has exactly this manifest, or nil.
func (r *records) hookWith(manifest string) *helm.Hook {
	if newest := r.revisions().Last(); newest != nil {
		for _, hook := range newest.Hooks {
			if hook.Manifest == manifest {
				return hook
			}
		}
	}
	return nil
}
