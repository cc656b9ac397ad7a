package reconcile

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// run is one pass over the targets.
type run struct {
	Options
	client *cluster.Client
	items  []*item
	pruned []*item
	set    *set

	strict  bool        // a preflight: what is missing will not come from an earlier task
	stopped atomic.Bool // no new object may start
	latest  map[string]*item
	changed sync.Map // by GroupKind, the CRDs that this run has changed; by ID, the namespaces it made
	plain   sync.Map // the resources that refused a strategic merge patch

	schemas struct {
		sync.Mutex
		fetched map[string]schema.Custom
	}
}

func newRun(client *cluster.Client, targets []Target, options Options) *run {
	r := &run{Options: options, client: client, latest: map[string]*item{}}
	r.State = cmp.Or(r.State, Present)
	r.Concurrency = cmp.Or(r.Concurrency, DefaultConcurrency)
	r.schemas.fetched = map[string]schema.Custom{}
	if r.Warn == nil {
		r.Warn = func(string) {}
	}
	if r.Progress == nil {
		r.Progress = func(Event) {}
	}
	if r.DryRun {
		r.Wait = nil
	}
	r.items = newItems(targets)
	return r
}

func newItems(targets []Target) []*item {
	items := make([]*item, len(targets))
	for i, target := range targets {
		items[i] = &item{target: target, Outcome: Outcome{Ref: target.Object.Ref()}, known: target.Found != nil || target.generated, stored: target.Found}
	}
	return items
}

// rehearse turns the run into a preflight: a silent dry run that tries every object.
func (r *run) rehearse() {
	r.DryRun, r.strict, r.Wait = true, true, nil
	r.Warn, r.Progress = func(string) {}, func(Event) {}
}

func (r *run) serverSide() bool { return r.Apply && r.ServerSide != nil }

func (r *run) execute(ctx context.Context) error {
	for _, it := range r.items {
		if err := r.check(it); err != nil {
			it.Started = true
			r.fail(it, "read", err)
		}
	}
	if r.Prune != nil && !r.stopped.Load() {
		if err := r.openSet(ctx); err != nil {
			return err
		}
	}
	r.inOrder(ctx, r.items, r.State)
	if r.Wait != nil && r.Wait.Together && !r.stopped.Load() {
		r.waitForAll(ctx, r.items, r.State)
	}
	if r.set != nil {
		if err := r.prune(ctx); err != nil {
			return errors.Join(r.failure(ctx), err)
		}
	}
	return r.failure(ctx)
}

// work takes one item to its state.
func (r *run) work(ctx context.Context, it *item, state State) {
	if it.Started || r.stopped.Load() || ctx.Err() != nil {
		return
	}
	it.Started = true
	if state == Absent {
		r.remove(ctx, it)
	} else {
		r.converge(ctx, it)
	}
	it.written, it.desired = nil, nil
	if it.Change != nil {
		r.Progress(Event{Ref: it.Ref, Written: it.Change})
	}
	if it.Err == nil && r.Wait != nil && !r.Wait.Together {
		r.waitFor(ctx, it, state, r.Wait.Waiter(r.client))
	}
}

func (r *run) fail(it *item, verb string, err error) {
	it.Err = newError(it, verb, err)
	if !r.strict && !r.excused(it.Err) {
		r.stopped.Store(true)
	}
}

// excused leaves out what validation refused: that has its own switch.
func (r *run) excused(err *Error) bool {
	return r.ContinueOnError && !r.strict && (r.FieldValidation != "Strict" || !err.unknownField())
}

func (r *run) failure(ctx context.Context) error {
	var failures []*Error
	for _, items := range [][]*item{r.items, r.pruned} {
		for _, it := range items {
			if it.Err != nil && !r.excused(it.Err) && (ctx.Err() == nil || !errors.Is(it.Err, context.Cause(ctx))) {
				failures = append(failures, it.Err)
			}
		}
	}
	if len(failures) == 0 {
		return context.Cause(ctx)
	}
	return errors.Join(context.Cause(ctx), Errors(failures))
}

func (r *run) report() Report {
	outcomes := func(items []*item) []Outcome {
		all := make([]Outcome, len(items))
		for i, it := range items {
			all[i] = it.Outcome
		}
		return all
	}
	report := Report{Outcomes: outcomes(r.items), Pruned: outcomes(r.pruned)}
	if r.set != nil {
		report.Set = &r.set.SetState
	}
	return report
}

func (r *run) changedCRD(groupKind string) object.Object {
	stored, _ := r.changed.Load(groupKind)
	crd, _ := stored.(object.Object)
	return crd
}
