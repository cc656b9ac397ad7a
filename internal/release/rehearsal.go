package release

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// rehearsal runs Helm's own writes, one object at a time, as dry runs on the server. Helm's dry run
// sends nothing, so it knows neither what a patch would leave nor whether it would be refused.
type rehearsal struct {
	*plan
	ctx        context.Context
	helm       kube.Interface
	written    []document // all that the run writes
	originals  map[string]object.Object
	hooksFirst bool
	serverSide bool
}

func (p *plan) rehearse(ctx context.Context, written, originals []document, hooksFirst bool) (*rehearsal, error) {
	config, err := p.target.client.DryRunConfig(ctx)
	if err != nil {
		return nil, err
	}
	configuration, _, err := p.target.configuration(config)
	if err != nil {
		return nil, err
	}
	r := &rehearsal{plan: p, ctx: ctx, helm: configuration.KubeClient, written: written, originals: map[string]object.Object{}, hooksFirst: hooksFirst}
	for _, d := range originals {
		r.originals[p.target.key(d.Object)] = d.Object
	}
	// The move to server-side apply first hands the fields over, which a dry run would not keep.
	r.serverSide = p.serverSide() && (p.previous == nil || appliedServerSide(p.previous))
	return r, nil
}

// create rehearses a CRD of crds/ or the namespace. Only a server-side apply touches one that exists.
func (r *rehearsal) create(d document) (step, error) {
	o := d.Copy()
	live, _, err := r.target.locate(r.ctx, o)
	if live != nil && !r.serverSide {
		return step{}, nil
	}
	var after object.Object
	if err == nil {
		after, err = r.write(nil, o)
	}
	return r.judge(document{o, d.source}, nil, step{before: live, after: after}, err)
}

// apply rehearses an object of the manifest.
func (r *rehearsal) apply(d document) (step, error) {
	t := r.target
	d.Object = t.claimed(d.Object)
	if d.APIVersion() == "" || d.Kind() == "" {
		return step{}, fmt.Errorf("%s: an object lacks its apiVersion or kind", d.source)
	}
	live, _, err := t.locate(r.ctx, d.Object)
	if err != nil && !cluster.IsNotServed(err) {
		return step{}, fmt.Errorf("%s: %w", d.describe(), err)
	}
	original := r.originals[t.key(d.Object)]
	switch {
	case live == nil:
		original = nil
	case original != nil:
	case !r.spec.TakeOwnership && !t.owns(live):
		return step{}, fmt.Errorf("%s exists and cannot be imported into the current release: it belongs to %s; set take_ownership: true to adopt it", d.describe(), cmp.Or(t.otherOwner(live), "no release"))
	default:
		original = d.Object
	}
	var after object.Object
	if err == nil {
		after, err = r.write(original, d.Object)
	}
	return r.judge(d, original, step{before: live, after: after}, err)
}

// write creates an object, or updates it from an original, and returns the server's answer.
func (r *rehearsal) write(original, o object.Object) (object.Object, error) {
	targets, err := r.helm.Build(bytes.NewReader(object.Canonical(o)), false)
	if err != nil {
		return nil, err
	}
	if len(targets) != 1 {
		return nil, errors.New("Helm does not read it as one object")
	}
	forceConflicts := r.serverSide && r.spec.ForceConflicts
	if original == nil {
		_, err = r.helm.Create(targets, kube.ClientCreateOptionServerSideApply(r.serverSide, forceConflicts))
	} else {
		var originals kube.ResourceList
		if originals, err = r.helm.Build(bytes.NewReader(object.Canonical(original)), false); err != nil {
			return nil, err
		}
		_, err = r.helm.Update(originals, targets,
			kube.ClientUpdateOptionServerSideApply(r.serverSide, forceConflicts),
			kube.ClientUpdateOptionForceReplace(r.spec.Force && r.action == Upgrade),
			kube.ClientUpdateOptionThreeWayMergeForUnstructured(r.action == Install && r.spec.TakeOwnership && !r.serverSide))
	}
	return objectOf(targets[0]), err
}

// judge fails the preview on a refusal that the real run would meet too. Where an earlier write of
// the run might settle it, the step is predicted instead.
func (r *rehearsal) judge(d document, original object.Object, s step, err error) (step, error) {
	if err == nil {
		return s, nil
	}
	t, status := r.target, cluster.Status(err)
	sameKind := func(served cluster.Resource) bool {
		return served.APIVersion == d.APIVersion() && served.Kind == d.Kind()
	}
	definedHere := slices.ContainsFunc(servedBy(r.written), sameKind)
	invalid := status.Code == 400 || status.Code == 409 || status.Code == 422 || strings.Contains(status.Message, "failed to create typed")
	switch {
	case cluster.IsNotServed(err):
		planned := servedBy(r.lookups.planned)
		i := slices.IndexFunc(planned, sameKind)
		if i < 0 && definedHere {
			return s, fmt.Errorf("%s: its CRD is among the chart's templates, and Helm needs it first; move the CRD to crds/ or install it separately", d.describe())
		}
		if t.place(d.Object, i < 0 || planned[i].Namespaced); i < 0 {
			t.warn(fmt.Sprintf("%s: the cluster does not serve %s %s and this task does not install it; an earlier task may", d.describe(), d.APIVersion(), d.Kind()))
		}
	case cluster.IsNamespaceMissing(err):
		if !slices.ContainsFunc(r.written, func(w document) bool { return w.GroupKind() == object.Namespace && w.Name() == d.Namespace() }) {
			t.warn(fmt.Sprintf("the namespace %s does not exist and this task does not create it; an earlier task may", d.Namespace()))
		}
	case status.Code == 0, invalid && !r.hooksFirst && !definedHere && !strings.Contains(status.Message, "dry run"):
		return s, fmt.Errorf("%s: %w", d.describe(), err)
	default:
		t.warn(fmt.Sprintf("%s: the server refuses it now, so the real run fails unless a hook or an earlier write settles that: %s", d.describe(), status.Message))
	}
	s.after, s.predicted = merge.Settled(d.Object), true
	if s.before != nil {
		structure, _ := schema.For(d.APIVersion(), d.Kind())
		if merged, err := merge.ThreeWay(s.before, folded(original), folded(d.Object), structure, func(object.Path, any) bool { return false }); err == nil {
			s.after = merged
		}
	}
	return s, nil
}

func folded(o object.Object) object.Object {
	if o == nil {
		return object.Object{}
	}
	o = o.Copy()
	o.FoldStringData()
	return o
}

// objectOf returns what Helm holds of an object: its manifest, or after a write the server's answer.
func objectOf(info *resource.Info) object.Object {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(info.Object) // Helm builds unstructured objects.
	return object.Object(content).Copy()
}
