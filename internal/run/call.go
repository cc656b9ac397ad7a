package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
)

// planState is the name of the shared state that holds the approved plan, and which of its writes have been made.
const planState = "plan"

// PluginCall is one invocation of a module or lookup within a playbook run.
type PluginCall struct {
	Settings
	Access      PluginAccessMode
	Check, Diff bool
	IsLookup    bool
	// Transports holds the HTTP connections that the calls of one engine process share.
	Transports *credentials.TransportCache
	// IgnoredFields is the task's plan_ignore_fields.
	IgnoredFields []string
	Secrets       *secret.Set
	Warn          func(string)
	// Describe adds what only the module knows, such as its hidden_fields, to the call's record in the journal.
	Describe func(*journal.PluginCall)

	// Log holds the journal entries of the call's writes.
	Log journal.Log

	previews       map[*runfolder.SharedValues]*clusterPreview // by cluster, since a command can open several Stores for one cluster
	writer         *runfolder.JournalWriter
	missing        string // the name of a shared state that the controller did not send
	assumed        bool
	assumedObjects refSet
	hinted         sync.Once

	execPluginFailed atomic.Bool

	historyMu    sync.Mutex
	histories    map[string]*callHistory
	remoteLocks  []RemoteLock
	historyError atomic.Pointer[recording.Error]
}

// SeesPreviewedWrites reports whether the task sees previewed writes. Waiting or retrying would then not change what it
// sees.
func (c *PluginCall) SeesPreviewedWrites() bool { return c.assumed }

// NeedsMoreRunFiles reports whether the engine needs a file of the run's folder that the controller did not send to
// this managed host. The controller then repeats the request with that file.
func (c *PluginCall) NeedsMoreRunFiles() bool { return c.missing != "" }

// PreviewState returns the state that the tasks of a preview share on this host, or nil outside a preview.
func (c *PluginCall) PreviewState(ctx context.Context) (*runfolder.SharedValues, error) {
	if !c.sharesPreview() {
		return nil, nil
	}
	return c.hostState(ctx)
}

func (c *PluginCall) hostState(ctx context.Context) (*runfolder.SharedValues, error) {
	if !c.hasState() {
		return nil, nil
	}
	return c.Folder.ReadSharedValues(ctx, c.HostState)
}

// hasState reports whether the call can use the run's shared states. An async job cannot, because it gets only the
// plan.
func (c *PluginCall) hasState() bool { return c.Folder != nil && c.HostState != "" }

// OpenStore builds the task's Store, with the preview, guard and journal that the run needs. Every module and lookup gets
// its Store here.
func (c *PluginCall) OpenStore(ctx context.Context, config *credentials.Config, warn func(string)) (*store.Store, error) {
	if err := c.setUpExecPlugins(config); err != nil {
		return nil, err
	}
	config.Transports = c.Transports
	connection, err := store.Connect(config, c.Secrets, warn)
	if err != nil {
		return nil, err
	}
	options := store.Options{
		Journal: &c.Log, MasksAllSecrets: c.Label != "", FindsCascades: c.Access == WritesObjects && (c.Diff || c.Label != ""),
	}
	options.OnAssumedObject = c.assumedObjects.add
	if options.ReadOnly, err = c.isReadOnly(); err != nil {
		return nil, err
	}
	if c.Label != "" {
		c.Log.SaveCallbacks = &journal.SaveCallbacks{Begin: c.begin, Complete: c.complete}
	}
	hasWrites := false
	guarded := c.Access == WritesObjects && c.Approved && !c.Check
	switch {
	case c.Access != 0 && c.sharesPreview():
		hasWrites, err = c.joinPreview(ctx, connection, &options)
	case guarded || c.usesHistory():
		options.Cluster, err = c.identify(ctx, connection)
	}
	if err != nil {
		return nil, err
	}
	if options.Mode, err = c.mode(c.Access, c.Check, hasWrites); err != nil {
		return nil, err
	}
	if c.Access == WritesObjects && c.Label != "" {
		if options.ListedRBAC, err = c.hostState(ctx); err != nil {
			return nil, err
		}
	}
	if c.usesHistory() && !options.ReadOnly {
		if err := c.joinHistory(ctx, connection, &options); err != nil {
			return nil, err
		}
	}
	if c.Access == WritesObjects && c.Approved && !c.AlwaysCheck {
		state := c.Folder.OpenSharded(ctx, planState)
		options.GeneratedNames = &plan.GeneratedNames{State: state, Task: c.Task, Item: c.Item}
		if guarded {
			caller := plan.GuardedTask{Task: c.Task, NotReachedByPreview: c.NotPreviewedOnHost, HasRunBeenRefused: c.Folder.HasGuardRefusal}
			options.Guard = plan.NewGuard(state, options.Cluster, caller)
		}
	}
	return connection.NewStore(options), nil
}

func (c *PluginCall) setUpExecPlugins(config *credentials.Config) error {
	config.ExecPlugin = &credentials.ExecPluginOptions{
		StateName:  c.HostState,
		AddSecrets: c.Secrets.Add,
		OnFailure:  func() { c.execPluginFailed.Store(true) },
	}
	if c.IsLookup {
		config.ExecPlugin.TasksDirectory = c.Directory
	}
	switch setting := os.Getenv("HAWSER_CREDENTIAL_CACHE"); strings.ToLower(setting) {
	case "off", "false": // YAML reads an unquoted off as the boolean false.
	case "", "on", "true":
		if c.hasState() {
			config.ExecPlugin.Folder = c.Folder
		}
	default:
		return fmt.Errorf("HAWSER_CREDENTIAL_CACHE is %q; set it to on or off", setting)
	}
	return nil
}

// identify returns the cluster's identity. It is requested once for each host and server address, and then cached.
func (c *PluginCall) identify(ctx context.Context, connection *store.Connection) (identity journal.ClusterIdentity, err error) {
	state, err := c.hostState(ctx)
	key := "cluster/" + connection.URLAndCADigest()
	if err != nil || state.Get(key, &identity) {
		return identity, err
	}
	if identity, err = connection.IdentifyCluster(ctx); err == nil {
		state.Put(key, identity)
	}
	return identity, err
}

func (c *PluginCall) warnOfStaleRead(ctx context.Context, ref object.Ref) {
	state, _ := c.hostState(ctx) // The state was already read, so this cannot fail.
	c.hinted.Do(func() {
		if !state.Get("hinted", new(bool)) {
			state.Put("hinted", true)
			c.Warn(fmt.Sprintf("this reads the live cluster, where an earlier task has yet to write %s; "+
				"set HAWSER_PREVIEW=all for reads to see the preview's writes", ref))
		}
	})
}

// CallResult is what the engine reports to the collection's Python code at the end of a call.
type CallResult struct {
	// Additions holds, by file name, the data that an engine on a managed host wants appended to the run's folder on
	// the controller.
	Additions map[string][]byte `json:"additions,omitempty"`
	// Missing is the name of a shared state that the controller must include when it repeats the request.
	Missing string `json:"missing,omitempty"`
	Assumed bool   `json:"assumed,omitempty"`
	Refused bool   `json:"refused,omitempty"`
	// UsedRandomValues is set if the call used something that differs between previews, such as a chart's random values.
	UsedRandomValues bool `json:"drew,omitempty"`
	// ExecPluginFailed is set if a kubeconfig's credential plugin failed the task. The collection then adds what the
	// plugin printed on standard error to the task's message.
	ExecPluginFailed bool `json:"exec_plugin_failed,omitempty"`
	// Locks are the history's locks that the call has taken on a managed host.
	Locks []RemoteLock `json:"locks,omitempty"`
	// StopsRun is set if the run cannot have its history's lock, so that no further task may start.
	StopsRun bool `json:"stops_run,omitempty"`
}

// IsZero reports whether the CallResult has nothing to report.
func (r CallResult) IsZero() bool {
	return len(r.Additions)+len(r.Locks) == 0 && r.Missing == "" &&
		!r.Assumed && !r.Refused && !r.UsedRandomValues && !r.ExecPluginFailed && !r.StopsRun
}

// Err returns an error that must fail the task even if the module carried on, as it does with continue_on_error. That
// is a write that the plan does not allow, or a journal that could not be written.
func (c *PluginCall) Err() error {
	for _, e := range c.Log.Entries() {
		if e.Outcome == journal.Refused {
			return fmt.Errorf("%s: %w", e.Ref, &plan.RefusalError{Reason: e.Reason})
		}
	}
	return c.Log.Err()
}

// SaveForLaterTasks saves what later tasks and the report need in the run's folder.
func (c *PluginCall) SaveForLaterTasks(ctx context.Context, failed bool) (CallResult, error) {
	_, refused := errors.AsType[*plan.RefusalError](c.Err())
	result := CallResult{Missing: c.missing, Assumed: c.assumed, Refused: refused}
	result.ExecPluginFailed = failed && !c.IsAsync && c.execPluginFailed.Load()
	if c.Folder == nil {
		return result, nil
	}
	c.leaveHistory(ctx)
	result.Locks = c.remoteLocks
	result.StopsRun = c.historyError.Load() != nil && c.historyError.Load().StopsRun
	c.saveSecrets(ctx)
	var err error
	if result.UsedRandomValues = c.Planning && c.usedRandomValues(); result.UsedRandomValues {
		if err := c.Folder.MarkNondeterminism(); err != nil {
			return result, unwritable(err)
		}
	}
	if result.Additions, err = c.Folder.Close(); c.Label == "" {
		return result, err
	}
	lines, unwritten := c.endJournal(failed && c.missing == "" || err != nil)
	if len(lines) > 0 {
		result.Additions["journal"] = lines
	}
	return result, cmp.Or(err, unwritten)
}
