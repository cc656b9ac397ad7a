// Package store is the one way to a cluster: it reads objects and carries out Mutations. A Store is
// built once, where a task or a command starts, so no writer knows whether it is in a preview or under a plan.
package store

import (
	"cmp"
	"context"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store/cascade"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// Mode says what a Store's reads see, and where its writes go.
type Mode int

// The modes.
const (
	// Live reads and writes the cluster.
	Live Mode = iota
	// Preview writes nothing, and reads its own writes and those of earlier tasks back.
	Preview
	// PreviewReader is Preview for a task that only reads. What was written is assumed to have become ready.
	PreviewReader
	// HintingReader reads the cluster, and calls Hint where a preview's writes would have changed the answer.
	HintingReader
)

// Options are all that a Store is built from. With none, it is the live cluster and keeps no record.
type Options struct {
	Mode Mode
	// Memory holds the previewed writes of the run's earlier tasks. It may be nil.
	Memory *preview.Memory
	Hint   func(object.Ref)
	// NoteAssumed is called for each object that a preview's read finds only because a controller is assumed to make it.
	NoteAssumed func(object.Ref)
	// ReadOnly makes the Store send nothing but reads. It predicts what a dry run would answer, and refuses a real write.
	ReadOnly bool
	// Quiet drops a preview's warnings, for one that repeats what the user has seen.
	Quiet bool

	// Journal gets an entry for each write, with Cluster as its cluster.
	Journal *journal.Log
	Cluster journal.Cluster
	// FindsCascades makes each entry say what its write destroys. That takes a list of every kind. A Guard implies it.
	FindsCascades bool
	// ListedRBAC is set if a report is to say whose rights change. It remembers which roles and bindings the run has
	// read for that, so that each list is read once.
	ListedRBAC plan.State
	// Unknown is set while a plan is made, to find what differs on every run.
	Unknown *plan.UnknownTracker

	// Guard refuses the writes that an approved plan lacks, and Names gives that plan's generated names.
	Guard *plan.Guard
	Names *plan.Names

	// LearnsAll makes Secrets learn also the Secrets that a result was asked for.
	LearnsAll bool
}

// Store is one cluster, as its Options show it. It is safe for concurrent use.
type Store struct {
	*Connection
	Options

	top      preview.Cluster // the uppermost layer
	preview  *preview.Layer  // nil if writes reach the cluster
	cascades *cascade.Finder
	schemas  schemas
	rbac     rbacReads
	server   journal.Server // what its entries say of the cluster, if it has a journal
	rehearse bool           // it is a rehearsal, which needs none of its own
}

// Open returns the live Store of a cluster, without contacting the server.
func Open(config *cluster.Config, secrets *secret.Set, warn func(string)) (*Store, error) {
	connection, err := Connect(config, secrets, warn)
	if err != nil {
		return nil, err
	}
	return connection.Open(Options{}), nil
}

// Open builds a Store. Its layers are, from the bottom: the cluster, the wait for deletions that a plan
// counts on, and the preview. [Store.Write] adds the cascade, the guard and the journal.
func (c *Connection) Open(options Options) *Store {
	bottom := live{Client: c.client}
	if options.ReadOnly {
		c, bottom = c.readOnly(options.Quiet)
	}
	s := &Store{Connection: c, Options: options, top: bottom}
	if s.Journal != nil {
		s.server = c.Server()
		s.server.UID = s.Cluster.UID
		s.Journal.AddServer(s.server)
	}
	if s.Guard != nil {
		s.top = awaitingDeletions{s.top, s.Guard}
	}
	settings := c.previewOptions(options.Quiet)
	settings.Memory = options.Memory
	settings.NoteAssumed = options.NoteAssumed
	settings.AssumesReady = options.Mode == PreviewReader
	switch options.Mode {
	case Preview, PreviewReader:
		s.preview = preview.New(s.top, settings)
		s.top = s.preview
	case HintingReader:
		s.top = preview.New(s.top, settings).Hinting(options.Hint)
	}
	s.cascades = cascade.NewFinder(s.top, s.Guard != nil)
	return s
}

func (c *Connection) previewOptions(quiet bool) preview.Options {
	options := preview.Options{Warn: c.warn, StandIn: cmp.Or(c.Config().Namespace, "default")}
	if quiet {
		options.Warn = func(string) {}
	}
	return options
}

// Preflight returns a silent preview of this Store, with no guard and no journal. It runs just before the
// real writes, so it does not assume that an earlier step brings what is missing.
func (s *Store) Preflight() *Store {
	settings := s.previewOptions(true)
	settings.Strict = true
	layer := preview.New(s.top, settings)
	options := Options{Mode: s.Mode, ReadOnly: s.ReadOnly, Quiet: true}
	return &Store{Connection: s.Connection, Options: options, top: layer, preview: layer, cascades: cascade.NewFinder(layer, false)}
}

// Simulates reports whether an object's state is a preview's own, which no controller will act on.
// There is nothing to wait for then. With no name, it asks about any object of the kind.
func (s *Store) Simulates(ref object.Ref) bool { return s.top.Simulates(ref) }

// PreviewAffects reports whether previewed writes change what a read of some objects finds.
func (s *Store) PreviewAffects(resource object.Resource, namespace string) bool {
	return s.preview != nil && s.preview.Affects(resource, namespace)
}

// HasPreviewedWrites reports whether reads see a cluster that differs from the real one.
func (s *Store) HasPreviewedWrites() bool { return s.preview != nil && s.preview.HasWrites() }

// PreviewedGroups returns the API groups in which a preview has written or deleted a CRD.
func (s *Store) PreviewedGroups() []string {
	if s.preview == nil {
		return nil
	}
	return s.preview.DefinedGroups()
}

// IsLive reports whether writes reach the cluster. It is for what lies beyond the Store, such as a database.
func (s *Store) IsLive() bool { return s.preview == nil && !s.ReadOnly }

// StreamConfig is for a stream to a container; see [cluster.Client.StreamConfig].
func (s *Store) StreamConfig(ctx context.Context) (*rest.Config, error) {
	return s.client.StreamConfig(ctx)
}

// MayReadStale reports whether reads may come from a cache, so that only a write can prove what an
// object holds.
func (s *Store) MayReadStale() bool { return s.client.MayReadStale() }
