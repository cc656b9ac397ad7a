// Package store is the only way to a cluster: it reads objects and carries out Mutations. A Store is built once, when a
// task or a command starts, so the code that writes does not need to know whether it runs in a preview or under an
// approved plan.
package store

import (
	"cmp"
	"context"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store/cascade"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// Mode selects whether a Store writes to the cluster or only previews writes, and what its reads see.
type Mode int

// The modes of a Store.
const (
	// Live reads and writes the cluster.
	Live Mode = iota
	// Preview writes nothing. Its reads show the cluster as it would be after the previewed writes of this task and of
	// earlier tasks.
	Preview
	// PreviewReader is Preview for a task that only reads, such as k8s_info. Previewed objects are shown as ready.
	PreviewReader
	// WarningReader reads the real cluster, and calls Options.OnStaleRead if earlier previewed writes would have
	// changed the result. It serves plain check mode, where kubernetes.core reads the real cluster too.
	WarningReader
)

// Options configure a Store. With the zero value, the Store writes to the real cluster and keeps no journal.
type Options struct {
	Mode Mode
	// PreviewedObjects holds the previewed writes of the run's earlier tasks. It may be nil.
	PreviewedObjects *preview.PreviewedObjects
	OnStaleRead      func(object.Ref)
	// OnAssumedObject is called for each object that a preview's read returns only because a controller is assumed to
	// create it, such as a new Deployment's pod.
	OnAssumedObject func(object.Ref)
	// ReadOnly makes the Store send only reads. It computes the results of dry runs locally, and refuses real writes.
	ReadOnly bool
	// Quiet drops a preview's warnings. It is for a repeated preview, whose warnings the user has already seen.
	Quiet bool

	// Journal receives an entry for each write. Cluster is the cluster's identity in those entries.
	Journal *journal.Log
	Cluster journal.ClusterIdentity
	// Record, if set, is called before each write is sent, to store the write in a history.
	Record RecordFunc
	// BeforeResend, if set, is called before a write is sent again after a fault. If it fails, the write is not sent.
	BeforeResend func(context.Context) error
	// FindsCascades makes each journal entry list the other objects that its write deletes. That requires listing every
	// kind. It is always on when Guard is set.
	FindsCascades bool
	// ListedRBAC is set when a report must say whose rights change. It records which roles and bindings the run has
	// already listed, so that each list is requested once.
	ListedRBAC plan.KeyValueStore
	// UnknownTracker is set while a plan is being made. It marks the fields whose values are only known when the plan is
	// applied.
	UnknownTracker *plan.UnknownValueTracker

	// Guard refuses writes that are not in the approved plan. Names supplies the names that the plan chose for objects
	// with generateName.
	Guard          *plan.Guard
	GeneratedNames *plan.GeneratedNames

	// MasksAllSecrets registers Secrets for masking even when they are read as a result that the user asked for, as with
	// k8s_info.
	MasksAllSecrets bool
}

// RecordFunc stores a write that is about to be sent, and returns the function that takes its completed entry. If it fails,
// the write is not sent.
type RecordFunc func(context.Context, mutation.Mutation, journal.Entry) (complete func(journal.Entry), _ error)

// Store reads and writes one cluster, either really or as a preview, depending on its Options. It is safe for
// concurrent use.
type Store struct {
	*Connection
	Options

	top         preview.Cluster // the top layer, which gets every read and write
	preview     *preview.Layer  // nil if writes reach the cluster
	cascades    *cascade.Finder
	schemas     schemas
	rbac        rbacReads
	server      journal.Server // how journal entries name the cluster; set only if there is a journal
	isPlanCheck bool           // this Store was made by CheckAgainstPlan, so it does not check again
}

// Open returns a Store that reads and writes the real cluster. It does not contact the server.
func Open(config *credentials.Config, secrets *secret.Set, warn func(string)) (*Store, error) {
	connection, err := Connect(config, secrets, warn)
	if err != nil {
		return nil, err
	}
	return connection.NewStore(Options{}), nil
}

// NewStore builds a Store on this connection. From the bottom, its layers are the real cluster, the wait for deletions
// under a plan, and the preview. [Store.Write] adds the cascade search, the guard and the journal.
func (c *Connection) NewStore(options Options) *Store {
	bottom := live{Client: c.client, pollingSchema: &sync.Mutex{}, beforeResend: options.BeforeResend}
	if options.ReadOnly {
		c, bottom = c.readOnly(options.Quiet)
	}
	s := &Store{Connection: c, Options: options, top: bottom}
	if s.Journal != nil {
		s.server = c.ServerForReport()
		s.server.UID = s.Cluster.UID
		s.Journal.AddServer(s.server)
	}
	if s.Guard != nil {
		s.top = deletionWaiter{s.top, s.Guard}
	}
	settings := c.previewOptions(options.Quiet)
	settings.PreviewedObjects = options.PreviewedObjects
	settings.OnAssumedObject = options.OnAssumedObject
	settings.AssumesReady = options.Mode == PreviewReader
	switch options.Mode {
	case Preview, PreviewReader:
		s.preview = preview.New(s.top, settings)
		s.top = s.preview
	case WarningReader:
		s.top = preview.New(s.top, settings).WarnOnStaleReads(options.OnStaleRead)
	}
	s.cascades = cascade.NewFinder(s.top, s.Guard != nil)
	return s
}

func (c *Connection) previewOptions(quiet bool) preview.Options {
	options := preview.Options{Warn: c.warn, SubstituteNamespace: cmp.Or(c.Config().Namespace, "default")}
	if quiet {
		options.Warn = func(string) {}
	}
	return options
}

// PreflightStore returns a silent preview on top of this Store, without a guard or a journal. It is used just before the
// real writes, so unlike other previews it does not assume that an earlier step will create a missing namespace or CRD.
func (s *Store) PreflightStore() *Store {
	settings := s.previewOptions(true)
	settings.Strict = true
	layer := preview.New(s.top, settings)
	options := Options{Mode: s.Mode, ReadOnly: s.ReadOnly, Quiet: true}
	return &Store{Connection: s.Connection, Options: options, top: layer, preview: layer, cascades: cascade.NewFinder(layer, false)}
}

// IsSimulated reports whether an object's state exists only in the preview. No controller acts on such an object, so
// there is nothing to wait for. If ref has no name, it asks about any object of the kind.
func (s *Store) IsSimulated(ref object.Ref) bool { return s.top.IsSimulated(ref) }

// PreviewAffectsList reports whether previewed writes change the result of listing a resource in a namespace.
func (s *Store) PreviewAffectsList(resource object.Resource, namespace string) bool {
	return s.preview != nil && s.preview.AffectsList(resource, namespace)
}

// HasPreviewedWrites reports whether any write has been previewed, so that reads may differ from the real cluster.
func (s *Store) HasPreviewedWrites() bool { return s.preview != nil && s.preview.HasWrites() }

// GroupsOfPreviewedCRDs returns the API groups in which a preview has written or deleted a CRD.
func (s *Store) GroupsOfPreviewedCRDs() []string {
	if s.preview == nil {
		return nil
	}
	return s.preview.GroupsOfPreviewedCRDs()
}

// IsPreview reports whether writes are only previewed. No controller acts on them, so nothing should wait for them.
func (s *Store) IsPreview() bool { return s.preview != nil }

// WritesReachCluster reports whether writes reach the cluster. It is for side effects that do not go through the Store,
// such as Helm's SQL storage.
func (s *Store) WritesReachCluster() bool { return s.preview == nil && !s.ReadOnly }

// ConfigForExecStream returns the client config for an exec stream to a container; see
// [cluster.Client.ConfigForExecStream].
func (s *Store) ConfigForExecStream(ctx context.Context) (*rest.Config, error) {
	return s.client.ConfigForExecStream(ctx)
}

// ReadsMayBeCached reports whether reads may be answered from a proxy's cache, in which case only a write proves an
// object's current state.
func (s *Store) ReadsMayBeCached() bool { return s.client.ReadsMayBeCached() }
