// Package sdk runs Helm's own install, upgrade, rollback, uninstall and test actions. Those store the revisions and run
// the hooks, so the helm command can still manage the release. This package replaces the actions' Kubernetes client and
// wraps their release storage.
package sdk

import (
	"cmp"
	"errors"
	"os"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/hawser-k8s/hawser/internal/helm/bridge"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Client runs Helm's actions on one release.
type Client struct {
	Release revision.Release
	Store   *store.Store
	Warn    func(string)
	// Driver is where the revisions are stored, as HELM_DRIVER names it. If it is "", that variable decides.
	Driver string
}

// Options select how a Helm action writes and waits. Each action uses the options that the matching helm command has.
type Options struct {
	NoHooks     bool
	Wait        bool
	WaitForJobs bool          // Wait also waits for Jobs to complete
	Timeout     time.Duration // applies to each wait and to each hook

	ServerSide     string // "true", "false" or "auto"; empty installs client-side, like Helm 3
	ForceConflicts bool
	Force          bool // replace objects instead of patching them
	Recreate       bool // delete and create an object if an immutable field changes
	Atomic         bool
	CleanupOnFail  bool // a failed upgrade deletes the objects that it created
	HistoryMax     int  // the number of revisions to keep; 0 keeps all

	CreateNamespace bool
	SkipCRDs        bool
	TakeOwnership   bool
	KeepHistory     bool // an uninstall keeps the stored revisions

	// WriteObjects, if set, is called between the hooks, and takes the place of Helm's writes to the release's objects.
	WriteObjects func() error
	// ReasonToKeep, if set, returns a further reason not to delete an object of the release, or "".
	ReasonToKeep func(live object.Object) string
}

// Result describes what a Helm action did. It is filled in even if the action failed.
type Result struct {
	Changed        bool               // something was written, even if only a revision record
	ChangedObjects bool               // an object or a hook changed
	Revision       *revision.Revision // the newest revision afterwards, or nil
	Notes          string             // the chart's NOTES.txt, or the objects that an uninstall kept
	HookRuns       []HookRunResult
}

// serverSide reports whether to use server-side apply. previous is nil for an install.
func (o Options) serverSide(previous *revision.Revision) bool {
	switch {
	case o.Force || o.ServerSide == "false":
		return false
	case o.ForceConflicts || o.ServerSide == "true":
		return true
	case previous == nil:
		return o.ServerSide == "auto"
	}
	return revision.AppliedServerSide(previous)
}

func (c Client) driver() string { return cmp.Or(c.Driver, os.Getenv("HELM_DRIVER")) }

// configuration returns the Helm configuration through which actions reach the cluster and the stored releases.
func (c Client) configuration(b *bridge.Bridge) (*action.Configuration, error) {
	configuration := action.NewConfiguration()
	if err := configuration.Init(b, c.Release.Namespace, c.driver()); err != nil {
		return nil, err
	}
	b.KeepsRecordsElsewhere = configuration.Releases.Name() == driver.SQLDriverName
	if configuration.Releases.Name() != driver.SQLDriverName || c.Store.WritesReachCluster() {
		return configuration, nil
	}
	// Helm's SQL storage does not go through the Store, so a preview works on an in-memory copy.
	h, err := c.readHistory(b, configuration.Releases)
	configuration.Releases = storage.Init(driver.NewMemory())
	for _, rev := range h {
		err = errors.Join(err, configuration.Releases.Create(rev))
	}
	return configuration, err
}

// By default Helm uses the binary's name as its field manager, so these writes would conflict with those of the helm
// command.
func init() { kube.ManagedFieldsManager = object.HelmFieldManager }
