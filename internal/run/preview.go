package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// clusterPreview is the preview state of one cluster, shared by all Stores of one call.
type clusterPreview struct {
	previewed *preview.PreviewedObjects
	unknown   *plan.UnknownValueTracker
}

// joinPreview sets the Store's options so that it sees the previewed writes of the run's earlier tasks, and reports
// whether there are any.
func (c *PluginCall) joinPreview(ctx context.Context, connection *store.Connection, options *store.Options) (hasWrites bool, err error) {
	if !c.hasState() {
		c.Warn("this run has no folder for its tasks to share, so each is previewed as if no earlier one had run")
		return false, nil
	}
	if options.Cluster, err = c.identify(ctx, connection); err != nil && c.Planning {
		return false, err
	}
	shared, err := c.openPreview(ctx, "preview-"+plan.ClusterID(options.Cluster))
	if err != nil {
		return false, err
	}
	c.assumed = c.assumed || c.Preview == previewAll && (c.Access == WritesObjects || !shared.IsEmpty())
	options.OnStaleRead = func(ref object.Ref) { c.warnOfStaleRead(ctx, ref) }
	if c.AlwaysCheck {
		options.PreviewedObjects = preview.NewPreviewedObjects(shared.WithoutSaving())
		return !shared.IsEmpty(), nil
	}
	if c.previews == nil {
		c.previews = map[*runfolder.SharedValues]*clusterPreview{}
	}
	if c.previews[shared] == nil {
		c.previews[shared] = &clusterPreview{previewed: preview.NewPreviewedObjects(shared)}
		if c.Access == WritesObjects && c.Planning {
			c.previews[shared].unknown, err = c.trackUnknown(shared)
		}
	}
	options.PreviewedObjects, options.UnknownTracker = c.previews[shared].previewed, c.previews[shared].unknown
	return !shared.IsEmpty(), err
}

// openPreview opens a cluster's preview state. A task that writes locks it until the task ends, so that parallel forks
// cannot overwrite each other.
func (c *PluginCall) openPreview(ctx context.Context, name string) (*runfolder.SharedValues, error) {
	const patience = 2 * time.Minute
	open := c.Folder.ReadSharedValues
	if c.Access == WritesObjects {
		open = c.Folder.ReadAndLock
	}
	// A second lock gets a timeout, because two hosts' commands could each hold the cluster that the other is waiting
	// for.
	if len(c.previews) > 0 {
		var cancel context.CancelFunc
		held := errors.New("another host's task holds this cluster's preview; add throttle: 1")
		ctx, cancel = context.WithTimeoutCause(ctx, patience, held)
		defer cancel()
	}
	shared, err := open(ctx, name)
	if missing, isMissing := errors.AsType[*runfolder.MissingFileError](err); isMissing {
		c.missing = missing.Name
	}
	return shared, err
}

// DiscardPreviewedWrites drops the call's previewed writes, so that later tasks do not see them.
func (c *PluginCall) DiscardPreviewedWrites() {
	for shared := range c.previews {
		shared.DiscardUnsaved()
	}
}

func (c *PluginCall) trackUnknown(shared *runfolder.SharedValues) (*plan.UnknownValueTracker, error) {
	var ignored []object.Path
	for _, field := range c.IgnoredFields {
		path, err := object.ParsePath(field)
		if err != nil {
			return nil, fmt.Errorf("plan_ignore_fields: %w", err)
		}
		ignored = append(ignored, path)
	}
	return plan.NewUnknownValueTracker(shared, ignored), nil
}

// refSet is a set of object references. It is safe for concurrent use.
type refSet struct {
	mu   sync.Mutex
	refs map[object.Ref]bool
}

func (s *refSet) add(ref object.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refs == nil {
		s.refs = map[object.Ref]bool{}
	}
	s.refs[ref] = true
}

func (s *refSet) sorted() []object.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return object.SortedRefs(slices.Collect(maps.Keys(s.refs)))
}

// usedRandomValues reports whether the call used something that may differ between previews, so that the run may need a
// second preview.
func (c *PluginCall) usedRandomValues() bool {
	call := c.description()
	return call.RendersChart || len(call.AssumedObjects) > 0 ||
		slices.ContainsFunc(c.Log.Entries(), func(e journal.Entry) bool { return e.Unknown != nil && e.Unknown.FromChart })
}
