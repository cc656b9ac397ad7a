// Package sdk holds the seams into Helm's SDK. Helm's own actions keep the records and run the hooks, so
// that the helm command can take a release over. This package stands in for their Kubernetes client and
// stands before their storage.
package sdk

import (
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
}

// Options say how an action writes and waits. Each action takes those that the helm command has for it.
type Options struct {
	NoHooks     bool
	Wait        bool
	WaitForJobs bool          // a wait also lasts until Jobs have ended
	Timeout     time.Duration // for each wait and each hook

	ServerSide     string // "true", "false", "auto", or "" for Helm 3's way on an install
	ForceConflicts bool
	Force          bool // replace objects instead of patching them
	Recreate       bool // delete and create an object whose immutable field changes
	Atomic         bool
	CleanupOnFail  bool // a failed upgrade deletes what it created
	HistoryMax     int  // 0 keeps all

	CreateNamespace bool
	SkipCRDs        bool
	TakeOwnership   bool
	KeepHistory     bool // an uninstall leaves the records
}

// Result is what an action did. It is true also beside an error.
type Result struct {
	Changed        bool               // something was written, if only a record
	ChangedObjects bool               // an object or a hook changed
	Revision       *revision.Revision // the newest one afterwards, or nil
	Notes          string             // the chart's, or what an uninstall kept
	HookRuns       []HookRun
}

// serverSide decides the apply method. previous is nil for an install.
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

// configuration is Helm's access to the cluster and to the stored releases.
func (c Client) configuration(b *bridge.Bridge) (*action.Configuration, error) {
	configuration := action.NewConfiguration()
	if err := configuration.Init(b, c.Release.Namespace, os.Getenv("HELM_DRIVER")); err != nil {
		return nil, err
	}
	if configuration.Releases.Name() != driver.SQLDriverName || c.Store.IsLive() {
		return configuration, nil
	}
	// A database is beyond the Store's reach, so a preview works on a copy.
	h, err := c.readHistory(configuration.Releases)
	configuration.Releases = storage.Init(driver.NewMemory())
	for _, rev := range h {
		err = errors.Join(err, configuration.Releases.Create(rev))
	}
	return configuration, err
}

// Under the binary's own name, which is the default, Helm's writes would conflict with those of the helm command.
func init() { kube.ManagedFieldsManager = object.HelmManager }
