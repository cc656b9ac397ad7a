package reconcile

import (
	"context"
	"errors"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/schedule"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// batch is one pass that creates, updates or deletes a list of objects.
type batch struct {
	store       *store.Store
	options     Options
	writer      *converge.Writer
	deletion    converge.DeletionOptions
	constraints schedule.OrderConstraints
	items       []*item
	setID       string // the ApplySet label that each object gets, if pruning is on

	isPreflight bool             // a preflight, which tries every object and reports every error
	stopped     atomic.Bool      // set after an error, so that no further object is started
	latest      map[string]*item // by object ID, the latest item for each object
}

// item tracks one object's progress through a batch.
type item struct {
	ObjectOutcome
	target   Target
	position int
	resource object.Resource
	read     *converge.ReadResult // the live object, if it was read in advance
	previous *item                // the previous item for the same object, if it is defined more than once
}

func (it *item) address() store.ResourceAndRef {
	return store.ResourceAndRef{Resource: it.resource, Ref: it.Ref}
}

func newBatch(s *store.Store, targets []Target, options Options) *batch {
	b := &batch{store: s, options: options, latest: map[string]*item{}}
	b.writer = &converge.Writer{WriteMode: options.mode(), Store: s, Warn: options.Warn}
	b.deletion = converge.DeletionOptions{Options: options.Delete}
	b.constraints = schedule.OrderConstraints{
		Deleting:   options.State == Absent,
		Sequential: options.Concurrency == 1 || options.waitsForEach(),
	}
	for i, target := range targets {
		it := &item{target: target, position: i, ObjectOutcome: ObjectOutcome{Ref: target.Object.Ref()}}
		if target.Found != nil || target.generated {
			it.read = &converge.ReadResult{Object: target.Found}
		}
		b.items = append(b.items, it)
		b.writer.Siblings = append(b.writer.Siblings, target.Object)
	}
	return b
}

func (b *batch) execute(ctx context.Context) (Report, error) {
	b.check()
	if b.options.Prune != nil && !b.stopped.Load() {
		return runAsSet(ctx, b)
	}
	b.run(ctx)
	return Report{Outcomes: b.outcomes()}, joinFailures(ctx, b)
}

// check looks for mistakes that can be found without the server, so that the task fails before it writes anything.
func (b *batch) check() {
	for _, it := range b.items {
		var err error
		if it.Ref.Kind == "" {
			err = missingKindError(b.store.Advice)
		} else if b.options.State != Absent {
			err = converge.CheckDefinition(it.target.Object)
		}
		if err != nil {
			it.Started = true
			b.fail(it, "read", err)
		}
	}
}

func (b *batch) run(ctx context.Context) {
	if len(b.items) > 1 && !b.constraints.Sequential && !b.stopped.Load() {
		b.resolveAll(ctx, b.items)
		if len(b.items) <= schedule.MaxObjectsWrittenSequentially {
			readAhead(ctx, b.store, b.items)
		}
	}
	entries := make([]schedule.Entry, len(b.items))
	for i, it := range b.items {
		entries[i] = schedule.Entry{Ref: it.Ref, Served: it.resource.Kind != "", Definition: it.target.Object}
	}
	for _, indexes := range schedule.OrderedBatches(entries, b.constraints) {
		group := make([]*item, len(indexes))
		for i, index := range indexes {
			group[i] = b.items[index]
		}
		b.runConcurrently(ctx, group)
	}
	if b.options.Wait != nil && b.options.Wait.Together && !b.stopped.Load() {
		b.waitForAll(ctx)
	}
}

// runConcurrently works on items concurrently, except that several items for the same object keep their order.
func (b *batch) runConcurrently(ctx context.Context, items []*item) {
	if b.stopped.Load() {
		return
	}
	b.resolveForWrite(ctx, items)
	var chains [][]*item
	chainOf := map[string]int{}
	for _, it := range items {
		if it.Started {
			continue
		}
		if id := it.Ref.ID(); it.Ref.Name != "" {
			it.previous = b.latest[id]
			b.latest[id] = it
			if i, seen := chainOf[id]; seen {
				chains[i] = append(chains[i], it)
				continue
			}
			chainOf[id] = len(chains)
		}
		chains = append(chains, []*item{it})
	}
	readInBulk(ctx, b.store, items)
	limit := b.options.Concurrency
	if limit == DefaultConcurrency && b.store.Record != nil && !b.store.IsPreview() {
		limit *= 2 // A recorded write spends over half of its time waiting for its entry to be stored.
	}
	schedule.RunSequencesConcurrently(chains, limit, func(it *item, final bool) bool { return b.writeItem(ctx, it, final) })
}

func (b *batch) fail(it *item, verb string, err error) {
	it.Err = b.newError(it, verb, err)
	if !b.isPreflight && !b.ignoresError(it.Err) {
		b.stopped.Store(true)
	}
}

// ignoresError reports whether continue_on_error lets the task go on after an error. Strict validation errors still
// fail the task, because validate.fail_on_error decides about those.
func (b *batch) ignoresError(err *ObjectError) bool {
	failedValidation := b.options.FieldValidation == metav1.FieldValidationStrict && err.isValidationError()
	return b.options.ContinueOnError && !b.isPreflight && !failedValidation
}

func (b *batch) outcomes() []ObjectOutcome {
	outcomes := make([]ObjectOutcome, len(b.items))
	for i, it := range b.items {
		outcomes[i] = it.ObjectOutcome
	}
	return outcomes
}

// joinFailures returns the error for a whole run: the interrupt, if there was one, and every object's error that
// continue_on_error does not ignore.
func joinFailures(ctx context.Context, batches ...*batch) error {
	interrupt := context.Cause(ctx)
	var failures ObjectErrors
	for _, b := range batches {
		for _, it := range b.items {
			if it.Err != nil && !b.ignoresError(it.Err) && (interrupt == nil || !errors.Is(it.Err, interrupt)) {
				failures = append(failures, it.Err)
			}
		}
	}
	if len(failures) == 0 {
		return interrupt
	}
	return errors.Join(interrupt, failures)
}
