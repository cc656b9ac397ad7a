package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Writer creates, updates and deletes single objects through a Store. It is safe for concurrent use.
type Writer struct {
	WriteMode
	Store *store.Store
	Warn  func(string)
	// Admit, if set, is called before each object is written and may return an error to refuse it. live is nil if the
	// object does not exist.
	Admit func(live object.Object) error
	// Siblings are all the definitions in the task. They are searched for an autoscaler that targets a workload.
	Siblings []object.Object
	// Write, if set, is called instead of Store.Write.
	Write func(context.Context, mutation.Mutation) (journal.Entry, error)

	noStrategicMerge sync.Map // the GroupKinds for which the server rejected a strategic merge patch
}

// ObjectRequest is one object to create, update or delete.
type ObjectRequest struct {
	store.ResourceAndRef
	Definition object.Object
	Prefetched *ReadResult // the live object, if the caller has already read it
	Generated  bool        // the name was generated, so an existing object with that name is not ours
	// Applied holds the object's definitions from deployed Helm revisions. Attempted holds those from failed revisions,
	// which Helm may or may not have written.
	Applied, Attempted []object.Object
	Position           int // see [mutation.ReportDetails.Position]
}

// ReadResult is the result of reading an object: the object, nil if it does not exist, or an error.
type ReadResult struct {
	Object object.Object
	Err    error
}

// Result describes what was done to one object. It is filled in even if the work failed.
type Result struct {
	Method         string           // create, update, apply, replace or delete; empty if nothing applied
	Verb           string           // the last operation tried, for messages such as "Failed to patch object"
	Found          object.Object    // the object before any write
	Object         object.Object    // the object as the server last returned it, or nil
	Change         *mutation.Change // nil if nothing changed
	LeftoverFields []string         // the paths of fields that the definition no longer has, but that the write leaves on the object
	Warnings       []string         // these are also passed to Writer.Warn
	// NotCompared is set if a read-only preview could not read the object, so it is unknown whether the object changes.
	// Object is then the definition.
	NotCompared bool
}

const verbRead = "retrieve requested"

// Converge creates or updates one object so that it matches its definition. If another client changes the object
// between the read and the write, Converge reads it and decides again.
func (w *Writer) Converge(ctx context.Context, request ObjectRequest) (Result, error) {
	var custom schema.CRDSchema
	if NeedsCRDSchema(request.Ref, request.Definition) {
		var err error
		if custom, err = w.Store.CRDSchema(ctx, request.Resource); err != nil {
			return Result{Verb: "read"}, err
		}
	}
	c := &convergence{Writer: w, request: request, wanted: w.PrepareDefinition(request.ResourceAndRef, request.Definition, custom)}
	err := w.Store.Retry(ctx, c.isRetryable, func(first bool) error { return c.attempt(ctx, first) })
	c.result.Change = journal.NetChange(c.entries...)
	if err != nil {
		c.result.Object = nil
	}
	return c.result, err
}

// convergence holds the state of one call of Converge.
type convergence struct {
	*Writer
	request ObjectRequest
	wanted  PreparedDefinition
	entries []journal.Entry // the journal entries of the writes that were, or may have been, applied
	result  Result
	live    object.Object // the object as it was last read
}

// send carries out a Mutation, and returns the object as it is afterwards.
func (c *convergence) send(ctx context.Context, m mutation.Mutation) (object.Object, error) {
	m.ReportDetails = mutation.ReportDetails{
		Position:     c.request.Position,
		IgnoredPaths: slices.DeleteFunc(slices.Clone(c.Hidden), c.wanted.sets),
		MayRecreate:  c.Recreate,
	}
	write := c.Store.Write
	if c.Write != nil {
		write = c.Write
	}
	entry, err := write(ctx, m)
	if entry.MayHaveHappened() {
		c.entries = append(c.entries, entry)
		c.result.Object = entry.Response
	}
	if entry.Response == nil { // No response arrived, so the predicted object is returned.
		return entry.After, err
	}
	return entry.Response, err
}

func (c *convergence) written() bool { return len(c.entries) > 0 }

func (w *Writer) read(ctx context.Context, request ObjectRequest, first bool) (object.Object, error) {
	switch {
	case request.Name == "" || !request.Resource.SupportsGet():
		return nil, nil
	case first && request.Prefetched != nil:
		return request.Prefetched.Object, request.Prefetched.Err
	}
	return w.Store.Get(ctx, request.Resource, request.Namespace, request.Name)
}

func (c *convergence) attempt(ctx context.Context, first bool) (err error) {
	c.result.Verb = verbRead
	c.live, err = c.read(ctx, c.request, first)
	switch {
	case c.needsProjectRequest(err):
		return c.requestProject(ctx)
	case c.Store.SkipIfSecretsForbidden(c.request.Ref, err):
		c.Store.Secrets.AddFromObjects(c.wanted.desired)
		c.result.Object = c.wanted.desired.Normalised()
		c.result.NotCompared = true
		return nil
	case err != nil && !c.request.IsComplete():
		c.result.Verb = "create"
		return err
	case err != nil:
		return err
	}
	if !c.written() {
		c.result.Found = c.live
	}
	c.result.Object = c.live
	c.result.Method, c.result.Verb = c.method(c.live)
	if c.Admit != nil {
		if err := c.Admit(c.live); err != nil {
			return err
		}
	}
	if c.live.IsTerminating() {
		c.Warn(fmt.Sprintf("%s is being deleted, so it will not stay", c.request.Ref))
	}
	if c.Subresource != "" && (c.live != nil || !c.MustExist) {
		return c.writeSubresource(ctx)
	}
	return c.write(ctx)
}

func (c *convergence) write(ctx context.Context) error {
	var schemaErr error
	inputs := c.facts(ctx, &schemaErr)
	if err := c.leaveReplicasToAutoscaler(ctx, &inputs); err != nil {
		return err
	}
	decided, err := c.ChooseWrite(inputs)
	if err = cmp.Or(err, schemaErr); err != nil {
		return err
	}
	switch {
	case decided == nil && c.live == nil:
		const notFound = "resource 'kind=%s,name=%s' was not found but will not be created as 'state' parameter has been set to 'patched'"
		c.warn(fmt.Sprintf(notFound, c.request.Kind, c.request.Name))
		return nil
	case decided == nil:
		return nil
	case c.live == nil:
		_, err = c.send(ctx, *decided)
		return err
	case c.staysHeadless(inputs) && c.Recreate:
		return c.recreate(ctx, inputs.PreparedDefinition, *decided, errors.New("a headless Service cannot get an address"))
	case c.appliesServerSide():
		err = c.applyOnServer(ctx, inputs)
	default:
		err = c.patch(ctx, inputs, *decided)
	}
	if err == nil && c.staysHeadless(inputs) {
		c.Warn(fmt.Sprintf("%s stays headless, because only a new Service can get an address; "+
			"delete it and run again with drift: correct, or give such an upgrade recreate: true", c.request.Ref))
	}
	if c.Recreate && servertext.IsImmutableFieldError(err) {
		return c.recreate(ctx, inputs.PreparedDefinition, *decided, err)
	}
	details := cluster.StatusOfError(err).Details
	if apierrors.IsNotFound(err) && details != nil && details.Kind == c.request.Resource.Plural {
		return cluster.NewConflictError(c.request.Resource, c.request.Name, errors.New("it was deleted while it was being updated"))
	}
	return err
}

func (c *convergence) facts(ctx context.Context, schemaErr *error) DecisionInputs {
	inputs := DecisionInputs{PreparedDefinition: c.wanted, Live: c.live, Applied: c.request.Applied, Attempted: c.request.Attempted}
	_, inputs.NoStrategicMerge = c.noStrategicMerge.Load(c.request.GroupKind())
	if c.written() {
		inputs.precondition = "" // The definition's resourceVersion was already checked by the first write.
	}
	fresh := !c.Store.ReadsMayBeCached() || c.Store.IsSimulated(c.request.Ref)
	inputs.IsReadCurrent = fresh && inputs.resourceVersion() == c.live.ResourceVersion()
	inputs.IsDefault = func(path object.Path, value any) bool {
		custom, err := c.Store.CRDSchema(ctx, c.request.Resource)
		*schemaErr = cmp.Or(*schemaErr, err)
		for _, key := range path {
			custom = custom.Field(key)
		}
		return custom.IsDefault(value)
	}
	inputs.TrimLeftovers = func(wanted PreparedDefinition, target object.Object) (object.Object, error) {
		return c.trimLeftovers(ctx, wanted, target)
	}
	return inputs
}

// patch sends an update and, if the server rejects it, the fallback patch. If both are invalid, it returns the first
// error, which is about what the user asked for.
func (c *convergence) patch(ctx context.Context, inputs DecisionInputs, update mutation.Mutation) error {
	_, err := c.send(ctx, update)
	fallback := c.FallbackMergePatch(inputs, update, err)
	if fallback == nil {
		return err
	}
	_, second := c.send(ctx, *fallback)
	if apierrors.IsUnsupportedMediaType(err) {
		c.noStrategicMerge.Store(c.request.GroupKind(), true)
	} else if apierrors.IsInvalid(second) {
		return err
	}
	return second
}

func (c *convergence) isRetryable(err error) bool {
	_, overOwnership := errors.AsType[*FieldOwnershipError](err)
	switch {
	case !store.IsWriteConflict(err) || overOwnership || !c.request.Resource.SupportsGet():
		return false
	case c.written():
		return true
	case c.live == nil:
		return !c.request.Generated
	}
	return c.wanted.precondition == ""
}

func (c *convergence) warn(message string) {
	c.result.Warnings = append(c.result.Warnings, message)
	c.Warn(message)
}
