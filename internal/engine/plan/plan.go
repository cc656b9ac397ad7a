// Package plan saves what a preview found, so that exactly that can be carried out later.
package plan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Plan is the definitions and options of a run, and the state of the cluster that it was previewed on.
type Plan struct {
	Cluster Cluster           `json:"cluster"`
	Options reconcile.Options `json:"options"`
	Objects []Object          `json:"objects"`
}

// Cluster identifies a cluster.
type Cluster struct {
	Server string `json:"server"`
	// UID is that of the kube-system namespace, which is the same under any address. It is missing
	// if the user may not read it; then the address and the certificate authority must match.
	UID       string `json:"uid,omitempty"`
	Authority string `json:"authority"`
}

// Object is one object that a plan depends on.
type Object struct {
	Ref         object.Ref      `json:"ref"`
	Action      mutation.Action `json:"action,omitempty"`
	Fingerprint string          `json:"fingerprint,omitempty"` // of the live object; missing if there was none
	// Definition is missing for an object that is pruned, and for the record of a set.
	Definition object.Object `json:"definition,omitempty"`
	File       string        `json:"file,omitempty"`
	Line       int           `json:"line,omitempty"`
}

// New records a dry run of targets that succeeded.
func New(targets []reconcile.Target, options reconcile.Options, report reconcile.Report) *Plan {
	p := &Plan{Options: options}
	seen := map[string]string{}
	add := func(outcome reconcile.Outcome, planned Object) {
		planned.Ref = outcome.Ref
		if _, repeated := seen[outcome.Ref.ID()]; !repeated {
			seen[outcome.Ref.ID()] = object.Fingerprint(outcome.Found)
		}
		planned.Fingerprint = seen[outcome.Ref.ID()]
		if outcome.Change != nil {
			planned.Action = outcome.Change.Action
		}
		p.Objects = append(p.Objects, planned)
	}
	for i, outcome := range report.Outcomes {
		// What the context or chance decided in the preview is decided for good.
		definition := targets[i].Object.Copy()
		if outcome.Ref.Name != "" {
			definition.Set(outcome.Ref.Name, "metadata", "name")
		}
		if outcome.Ref.Namespace != "" {
			definition.Set(outcome.Ref.Namespace, "metadata", "namespace")
		}
		add(outcome, Object{Definition: definition, File: targets[i].Source.Name, Line: targets[i].Source.Line})
	}
	for _, outcome := range report.Pruned {
		add(outcome, Object{})
	}
	if report.Set != nil {
		add(reconcile.Outcome{Ref: report.Set.Parent, Result: converge.Result{Found: report.Set.Found}}, Object{})
	}
	return p
}

// Identify returns the identity of the cluster that a Store reaches.
func Identify(ctx context.Context, s *store.Store) (Cluster, error) {
	config := s.Config().REST
	identity := Cluster{Server: config.Host, Authority: fmt.Sprintf("%x", sha256.Sum256(s.Config().Authority()))}
	system, err := s.Get(ctx, object.MustBuiltin("Namespace"), "", "kube-system")
	if err != nil && !apierrors.IsForbidden(err) {
		return identity, fmt.Errorf("cannot identify the cluster: %w", err)
	}
	identity.UID = system.UID()
	return identity, nil
}

// CheckCluster refuses another cluster than the one that the plan was made on.
func (p *Plan) CheckCluster(ctx context.Context, s *store.Store) error {
	actual, err := Identify(ctx, s)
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

// Apply checks that no planned object has changed, appeared or gone, and only then runs the plan.
// The guard checks each object again as it is written. extra supplies what a plan does not hold.
func (p *Plan) Apply(ctx context.Context, s *store.Store, extra reconcile.Options) (reconcile.Report, error) {
	options := p.Options
	options.Wait = extra.Wait
	options.Patience = extra.Patience
	options.Hidden = extra.Hidden
	options.Warn = extra.Warn
	options.Progress = extra.Progress
	approved := &approvals{planned: map[string]approval{}}
	var targets []reconcile.Target
	var refs []object.Ref
	for _, planned := range p.Objects {
		one, repeated := approved.planned[planned.Ref.ID()]
		if !repeated {
			one.fingerprint = planned.Fingerprint
			refs = append(refs, planned.Ref)
		}
		one.actions = append(one.actions, planned.Action)
		approved.planned[planned.Ref.ID()] = one
		if planned.Definition != nil {
			source := manifest.Source{Name: planned.File, Line: planned.Line}
			targets = append(targets, reconcile.Target{Document: manifest.Document{Object: planned.Definition, Source: source}})
		}
	}
	found, err := s.ReadAll(ctx, refs)
	if err != nil {
		return reconcile.Report{}, err
	}
	var stale []string
	for i, ref := range refs {
		switch expected := approved.planned[ref.ID()].fingerprint; {
		case expected == object.Fingerprint(found[i]):
		case expected == "":
			stale = append(stale, ref.String()+" has appeared")
		case found[i] == nil:
			stale = append(stale, ref.String()+" has gone")
		default:
			stale = append(stale, ref.String()+" has changed")
		}
	}
	if len(stale) > 0 {
		return reconcile.Report{}, fmt.Errorf("the cluster is no longer as it was previewed, so nothing was written; preview again:\n  %s",
			strings.Join(stale, "\n  "))
	}
	return reconcile.Run(ctx, s.Observed(approved.observe).Guarded(approved), targets, options)
}
