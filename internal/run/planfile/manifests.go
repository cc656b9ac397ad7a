package planfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/store"
)

// ManifestsPlan is the plan that hawser diff saves. It contains the objects' definitions, including the values of Secrets.
type ManifestsPlan struct {
	Cluster ClusterIdentity   `json:"cluster"`
	Options reconcile.Options `json:"options"`
	Objects []SavedDefinition `json:"objects"`
	plan.Plan

	// Version1 is set instead of Plan if the file has format version 1.
	Version1 []Version1Object `json:"-"`
}

// SavedDefinition is one object's definition in a plan, with the file and line that it came from.
type SavedDefinition struct {
	Definition object.Object `json:"definition,omitempty"`
	File       string        `json:"file,omitempty"`
	Line       int           `json:"line,omitempty"`
}

// Version1Object is one object in a version 1 plan. A pruned object and a set's parent ConfigMap have no definition.
type Version1Object struct {
	Ref         object.Ref      `json:"ref"`
	Action      mutation.Action `json:"action,omitempty"`
	Fingerprint string          `json:"fingerprint,omitempty"` // a hash of the live object; empty if it did not exist
	SavedDefinition
}

// ClusterIdentity identifies the cluster that a plan was made for.
type ClusterIdentity struct {
	Server string `json:"server"`
	// UID is the UID of the kube-system namespace, which is the same under every address of the cluster. It is empty if
	// the user may not read that namespace, and then the server's address and CA must match instead.
	UID       string `json:"uid,omitempty"`
	Authority string `json:"authority"`
}

// IdentifyCluster returns the identity of the cluster behind a connection.
func IdentifyCluster(ctx context.Context, connection *store.Connection) (ClusterIdentity, error) {
	identity, err := connection.IdentifyCluster(ctx)
	return ClusterIdentity{Server: connection.Config().REST.Host, UID: identity.UID, Authority: connection.CADigest()}, err
}

// CheckCluster fails unless the connection leads to the cluster that the plan was made for.
func (p *ManifestsPlan) CheckCluster(ctx context.Context, connection *store.Connection) error {
	actual, err := IdentifyCluster(ctx, connection)
	if err != nil {
		return err
	}
	same := actual.UID == p.Cluster.UID
	if actual.UID == "" || p.Cluster.UID == "" {
		same = actual.Server == p.Cluster.Server && actual.Authority == p.Cluster.Authority
	}
	if !same {
		return fmt.Errorf("the plan was made for another cluster, then at %s, not for the one now at %s; nothing was written",
			p.Cluster.Server, actual.Server)
	}
	return nil
}

// Targets returns the plan's definitions, ready to be applied.
func (p *ManifestsPlan) Targets() (targets []reconcile.Target) {
	for _, o := range p.Objects {
		source := manifest.SourceLocation{Name: o.File, Line: o.Line}
		targets = append(targets, reconcile.Target{Document: manifest.Document{Object: o.Definition, Source: source}})
	}
	return targets
}

// OptionsMergedWith returns the plan's options, with the options that a plan does not store taken from extra.
func (p *ManifestsPlan) OptionsMergedWith(extra reconcile.Options) reconcile.Options {
	options := p.Options
	options.Wait = extra.Wait
	options.CRDTimeout = extra.CRDTimeout
	options.Hidden = extra.Hidden
	options.Warn = extra.Warn
	options.Progress = extra.Progress
	return options
}

// ApprovedWrites returns the writes that the plan allows. A version 1 plan lists objects but no writes, so the writes are
// taken from a new preview, without any deletion that the plan did not have. It did not record cascades either, so none
// is allowed.
func (p *ManifestsPlan) ApprovedWrites(now *journal.Journal) *plan.Plan {
	if p.Version1 == nil {
		return &p.Plan
	}
	approved := plan.New(now)
	approved.Writes = slices.DeleteFunc(approved.Writes, func(w plan.PlannedWrite) bool {
		return !slices.ContainsFunc(p.Version1, func(o Version1Object) bool {
			return o.Ref.ID() == w.Ref.ID() && (o.Action == w.Action || !w.IsDeletion)
		})
	})
	for i := range approved.Writes {
		approved.Writes[i].Dependants = nil
	}
	return approved
}

// Save writes the plan to a file.
func (p *ManifestsPlan) Save(path string) error { return ofManifests.save(path, p) }

// LoadManifests reads a plan file of any version.
func LoadManifests(path string) (*ManifestsPlan, error) { return read(path, decodeManifests) }

func decodeManifests(content []byte) (*ManifestsPlan, error) {
	var p ManifestsPlan
	var old struct {
		Cluster *ClusterIdentity   `json:"cluster"`
		Options *reconcile.Options `json:"options"`
		Objects *[]Version1Object  `json:"objects"`
	}
	old.Cluster, old.Options, old.Objects = &p.Cluster, &p.Options, &p.Version1
	if _, err := ofManifests.decode(content, &old, &p); err != nil {
		return nil, err
	}
	if p.Options.State != reconcile.Present || p.Options.Concurrency < 0 || p.Cluster.Server == "" {
		return nil, ofManifests.damaged()
	}
	for _, o := range p.Version1 {
		if o.Definition != nil {
			p.Objects = append(p.Objects, o.SavedDefinition)
		}
	}
	for _, o := range p.Objects {
		if object.ConvertJSONNumbers(o.Definition); o.Definition == nil {
			return nil, ofManifests.damaged()
		}
	}
	return &p, nil
}
