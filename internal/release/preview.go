package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// preview says what carrying out the plan would do, in Helm's order.
func (p *plan) preview(ctx context.Context) ([]change.Change, error) {
	t := p.target
	pre, post := helm.HookPreUpgrade, helm.HookPostUpgrade
	if p.action == Install {
		pre, post = helm.HookPreInstall, helm.HookPostInstall
	}
	if _, err := t.outputOf(p.next); err != nil { // This also learns its secrets.
		return nil, err
	}
	targets, err := parse("", p.next.Manifest, false)
	if err != nil {
		return nil, err
	}
	var originals []document
	if p.previous != nil {
		if originals, err = parse("", p.previous.Manifest, false); err != nil {
			return nil, err
		}
		t.secrets.learn(objectsOf(originals)...)
	}
	// Charts give namespaces also to objects that have none, so keys match only once scopes are known.
	for _, d := range slices.Concat(targets, originals) {
		if resource, err := t.resolve(ctx, d.APIVersion(), d.Kind()); err == nil {
			t.place(d.Object, resource.Namespaced)
		}
	}
	before, after, err := t.previewHooks(ctx, p.spec.Run, p.next, p.previous, pre, post)
	if err != nil {
		return nil, err
	}
	first := p.prerequisites()
	rehearsal, err := p.rehearse(ctx, append(slices.Clone(first), targets...), originals, len(before) > 0)
	if err != nil {
		return nil, err
	}
	created, err := each(first, rehearsal.create)
	if err != nil {
		return nil, err
	}
	applied, err := each(targets, rehearsal.apply)
	if err != nil {
		return nil, err
	}
	staying := map[string]bool{}
	for _, d := range targets {
		staying[t.key(d.Object)] = true
	}
	deleted, err := t.previewDeletions(ctx, originals, func(d document, live object.Object) bool {
		return !staying[t.key(d.Object)] && live.Annotation(kube.ResourcePolicyAnno) != kube.KeepPolicy
	})
	return t.changes(slices.Concat(created, before, applied, deleted, after)), err
}

// prerequisites returns what an install creates ahead of the release, which never owns it.
func (p *plan) prerequisites() []document {
	documents := slices.Clone(p.lookups.planned)
	if name := p.target.Namespace; p.action == Install && p.spec.CreateNamespace {
		metadata := map[string]any{"name": name, "labels": map[string]any{"name": name}}
		documents = append(documents, document{object.Object{"apiVersion": "v1", "kind": object.Namespace, "metadata": metadata}, "create_namespace"})
	}
	return documents
}

// previewHooks returns the hooks that run before and after the objects are written. One that does
// both is listed once.
func (t *Target) previewHooks(ctx context.Context, run Run, revision, previous *Revision, pre, post helm.HookEvent) (before, after []step, err error) {
	if run.NoHooks {
		return nil, nil, nil
	}
	ordered := &Revision{Hooks: slices.Clone(revision.Hooks)}
	slices.SortStableFunc(ordered.Hooks, func(a, b *helm.Hook) int { return cmp.Or(a.Weight-b.Weight, cmp.Compare(a.Name, b.Name)) })
	var steps [2][]step
	for i, event := range []helm.HookEvent{pre, post} {
		hooks, err := hooksOf(ordered, false, event)
		if err != nil {
			return nil, nil, err
		}
		steps[i], _ = each(hooks, func(d document) (step, error) { return t.hookStep(ctx, d.Object, previous), nil })
		ordered.Hooks = slices.DeleteFunc(ordered.Hooks, func(hook *helm.Hook) bool { return slices.Contains(hook.Events, event) })
	}
	return steps[0], steps[1], nil
}

// previewDeletions returns a step for each live object that goes.
func (t *Target) previewDeletions(ctx context.Context, documents []document, goes func(d document, live object.Object) bool) ([]step, error) {
	return each(documents, func(d document) (step, error) {
		live, _, err := t.locate(ctx, d.Object)
		switch {
		case cluster.IsNotServed(err):
			return step{}, fmt.Errorf("%s: the stored manifest has it at %s, which the cluster no longer serves, and Helm cannot go on from there; serve that API again, or rewrite the release with the mapkubeapis plugin", d.describe(), d.APIVersion())
		case err != nil:
			return step{}, fmt.Errorf("%s: %w", d.describe(), err)
		case live != nil && goes(d, live):
			return step{before: live}, nil
		}
		return step{}, nil
	})
}
