package sdk

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// revisions returns those whose objects may be live or are being written, the newest first.
func (r *records) revisions() revision.History { return slices.Concat(r.created, r.inCluster) }

// wanted returns the revision that is being made, once Helm has stored it. It is nil in an uninstall.
func (r *records) wanted() *revision.Revision {
	if r.uninstalling {
		return nil
	}
	return r.created.Last()
}

// staying returns the revisions whose objects are to be there after the run. After helm_test, that includes
// the failed revisions, since it changes no object of the release.
func (r *records) staying() revision.History {
	switch {
	case r.uninstall != nil || r.uninstalling:
		return nil
	case r.testing:
		return r.revisions()
	}
	return r.revisions()[:1]
}

// earlier returns the revisions that wanted replaces.
func (r *records) earlier() revision.History {
	return slices.DeleteFunc(r.revisions(), func(rev *revision.Revision) bool { return rev == r.wanted() })
}

// hookWith returns the hook of the newest revision that has a manifest, or nil.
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
