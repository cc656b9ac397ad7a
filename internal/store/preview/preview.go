// Package preview is the Store's layer for previews. It finds out what each write would do with a server-side dry run,
// predicts the result where a dry run cannot tell, and shows the results to later reads. It never writes to the
// cluster.
package preview

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// Cluster is one layer of a Store: the real cluster, or a preview on top of another layer.
type Cluster interface {
	Resolve(ctx context.Context, apiVersion, kind string) (object.Resource, error)
	ResolveOrAssumeCRD(ctx context.Context, ref object.Ref) (object.Resource, error)
	DiscoverAPIs(ctx context.Context) (*cluster.APICatalog, error)
	Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error)
	Page(ctx context.Context, resource object.Resource, query cluster.Query, cursor cluster.PageCursor) (cluster.Page[object.Object], error)
	Write(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error)
	DryRun(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error)
	IsSimulated(ref object.Ref) bool
}

// Options configure a Layer.
type Options struct {
	// PreviewedObjects holds the previewed writes of the run's earlier tasks, and receives this task's writes. It may be nil.
	PreviewedObjects *PreviewedObjects
	Warn             func(string)
	// Strict makes a missing namespace or CRD an error. It is for a preview just before the real write, when no earlier
	// step can still create them.
	Strict bool
	// SubstituteNamespace is an existing namespace in which to dry-run objects whose own namespace does not exist yet.
	SubstituteNamespace string
	// AssumesReady makes reads show every previewed object as ready.
	AssumesReady bool
	// OnAssumedObject is called for each object that a read returns with a name or an address that the preview made up. It
	// may be nil.
	OnAssumedObject func(object.Ref)
}

// Layer is a Cluster that previews writes instead of making them. It is safe for concurrent use.
type Layer struct {
	Options
	below Cluster

	previewed *PreviewedObjects
	quotas    quotas
	unserved  sync.Map // the resources that exist only in the preview, by API version and kind
	allowed   sync.Map // the verbs that the user is known to be allowed
	orphaned  sync.Map // by UID, whether an owner is garbage collected after a previewed deletion
	assumed   sync.Map // the IDs of the assumed objects that reads have returned

	definitions  sync.Map // caches live CRDs by name, as sync.OnceValue functions
	listingNodes sync.Once
	listedNodes  []object.Object
}

// New returns a preview on top of a cluster, or of another preview.
func New(below Cluster, options Options) *Layer {
	if options.PreviewedObjects == nil {
		options.PreviewedObjects = NewPreviewedObjects(nil)
	}
	return &Layer{Options: options, below: below, previewed: options.PreviewedObjects}
}

// RealVersionOf returns the server's version of an object that the preview has updated. It returns nil if the preview
// created the object or has not written it.
func (l *Layer) RealVersionOf(ref object.Ref) object.Object {
	if e, _ := l.previewed.entry(ref); !e.Fresh && !l.isAssumed(ref) {
		return e.Stored
	}
	return nil
}

// IsSimulated reports whether the preview has written an object or assumes that a controller creates it. If ref has no
// name, it asks about any object of the kind.
func (l *Layer) IsSimulated(ref object.Ref) bool {
	_, remembered := l.previewed.entry(ref)
	if ref.Name == "" {
		remembered = l.previewed.hasKind(ref.GroupKind()) || l.previewed.wasDeletedWithDependants("") ||
			l.controllersAffect(ref.GroupKind(), ref.Namespace)
	}
	return remembered || l.isAssumed(ref) || l.below.IsSimulated(ref)
}

// AffectsList reports whether the previewed writes change the result of listing a resource in a namespace.
func (l *Layer) AffectsList(resource object.Resource, namespace string) bool {
	_, hasNewSchema := l.newSchema(mutation.Mutation{Resource: resource})
	return hasNewSchema || l.IsSimulated(resource.RefTo(namespace, "")) || l.containerDeletedAt(resource, namespace) > 0
}

// HasWrites reports whether the preview has written anything so far.
func (l *Layer) HasWrites() bool {
	l.previewed.mu.Lock()
	defer l.previewed.mu.Unlock()
	return l.previewed.clock > 0
}

// Write previews a write, and remembers the result for later reads and writes.
func (l *Layer) Write(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	e, remembered, err := l.entryForWrite(ctx, m)
	if err != nil {
		return mutation.SendResult{}, err
	}
	result, err := l.previewWithManagedFields(cluster.WithoutRetriesIf(ctx, l.mayBeFromChangedWebhook), e, remembered, m)
	if err != nil {
		return result, err
	}
	now := result.Response
	if m.IsDeletion() {
		now = nil
		defer l.orphaned.Clear()
	} else if now.UID() == "" && now.Name() != "" {
		now.Set(string(uuid.NewUUID()), "metadata", "uid") // Later writes tell objects apart by their UIDs.
	}
	if err := l.chargeQuota(ctx, m, now); err != nil {
		return mutation.SendResult{}, err
	}
	lasts := m.Resource.SupportsGet() || m.Resource.GroupKind() == object.ProjectRequest
	if m.Ref.Name != "" && lasts && slices.Contains([]string{"", "scale", "status"}, m.Subresource) {
		l.previewed.remember(e, m, now)
	}
	if m.Ref.GroupKind() == object.Namespace && e.Now == nil && now != nil && l.previewed.shared != nil {
		l.rememberDefaultAccount(m.Ref.Name)
	}
	return result, nil
}

// rememberDefaultAccount adds the "default" ServiceAccount, which Kubernetes creates in every new namespace, so that
// later tasks find it.
func (l *Layer) rememberDefaultAccount(namespace string) {
	account := predict.DefaultServiceAccount(namespace)
	account.Set(string(uuid.NewUUID()), "metadata", "uid")
	l.previewed.remember(entry{}, mutation.NewCreate(object.MustBuiltinResource("ServiceAccount"), account, mutation.Options{}), account)
}

// DryRun previews a write without remembering the result.
func (l *Layer) DryRun(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	e, remembered, err := l.entryForWrite(ctx, m)
	if err != nil {
		return mutation.SendResult{}, err
	}
	return l.previewWithManagedFields(ctx, e, remembered, m)
}

// entryForWrite returns the entry of the object that a write changes. remembered is true if the preview's state of the
// object differs from the server's.
func (l *Layer) entryForWrite(ctx context.Context, m mutation.Mutation) (e entry, remembered bool, err error) {
	e, remembered = l.previewed.entry(m.Ref)
	query := cluster.Query{Namespace: m.Ref.Namespace, Name: m.Ref.Name}
	mayBeStored := m.Ref.Name != "" && !l.isUnserved(m.Resource)
	switch taken := l.containerDeletedAt(m.Resource, m.Ref.Namespace) > e.Written; {
	case assume.IsAssumed(m.Live):
		e.Now, e.Fresh, remembered = m.Live, true, true
	case remembered && (taken || l.isGarbageCollected(ctx, e.Now)):
		e = entry{Stored: e.Stored}
	case taken && mayBeStored:
		e.Stored, err = l.below.Get(ctx, m.Resource, query)
		remembered = true
	case !remembered && m.Live == nil && mayBeStored && m.Resource.SupportsGet() && l.previewed.wasDeletedWithDependants(""):
		// The preview may have deleted an object of this name along with its owner, and the server still has it.
		if stored, _ := l.below.Get(ctx, m.Resource, query); l.isGarbageCollected(ctx, stored) {
			e.Stored = stored
			remembered = true
		}
	case !remembered:
		e.Stored = m.Live
		e.Now = m.Live
	}
	return e, remembered, err
}

// previewWithManagedFields returns the result of a write to the object in an entry, with its managedFields.
func (l *Layer) previewWithManagedFields(ctx context.Context, e entry, remembered bool, m mutation.Mutation) (mutation.SendResult, error) {
	if e.Fresh && e.Now != nil && m.IsApply() {
		e.manager = new(l.fieldManager(ctx, m))
	}
	result, err := l.previewWrite(ctx, e, remembered, m)
	if err == nil && (e.Fresh || e.Now == nil) && !m.IsDeletion() && m.Resource.SupportsGet() && result.Response != nil {
		l.setManagers(ctx, e.Now, result.Response, m)
	}
	return result, err
}

func (l *Layer) previewWrite(ctx context.Context, e entry, remembered bool, m mutation.Mutation) (result mutation.SendResult, err error) {
	switch {
	case remembered && e.Now != nil && m.Verb == mutation.Post && m.Subresource == "":
		return result, cluster.NewAlreadyExistsError(m.Resource, m.Ref.Name)
	case remembered && e.Now == nil && m.Live != nil:
		return result, cluster.NewNotFoundError(m.Resource, m.Ref.Name)
	case assume.IsAssumed(m.Live):
		return l.writeToAssumed(ctx, e, m)
	case m.Ref.GroupKind() == object.TokenRequest:
		return l.placeholderToken(ctx, m)
	case m.Resource.GroupKind() == object.ProjectRequest:
		return predicted(m, "OpenShift would carry out a dry run of a request")
	}
	if crd, isNew := l.newSchema(m); isNew {
		return l.previewByCRD(e, m, crd)
	}
	if remembered {
		result, err = l.previewRebased(ctx, e, m)
	} else if m.Live == nil && m.Subresource == "" {
		result, err = l.previewCreate(ctx, nil, m)
	} else {
		result, err = l.below.DryRun(ctx, m)
	}
	if err == nil {
		return result, nil
	}
	if m.RetriesUntilBudgetAllows && servertext.IsBlockedByDisruptionBudget(err) {
		l.Warn(fmt.Sprintf("%s is held by a disruption budget for now; a real run would wait for it", m.Ref))
		return mutation.SendResult{Response: m.Live}, nil
	}
	if reason := l.reasonToPredict(m, err); reason != "" {
		return predictedFrom(e, m, reason)
	}
	return result, err
}

func predicted(m mutation.Mutation, reason string) (mutation.SendResult, error) {
	return predictedFrom(entry{Now: m.Live}, m, reason)
}

func predictedFrom(e entry, m mutation.Mutation, reason string) (mutation.SendResult, error) {
	if m.IsDeletion() {
		return mutation.SendResult{Response: m.Live, PredictionReason: reason}, nil
	}
	answer, err := e.after(m)
	return mutation.SendResult{Response: answer, PredictionReason: reason}, err
}

// after predicts the object that results from applying a create or an update to the entry's object.
func (e entry) after(m mutation.Mutation) (object.Object, error) {
	if e.manager != nil {
		return applied(*e.manager, e.Now, m)
	}
	if last := e.Applied[m.FieldManager]; last != nil && m.IsApply() && m.Target == nil {
		return predict.ObjectAfterReapply(e.Now, last, m)
	}
	return predict.ObjectAfterWrite(e.Now, m)
}

// mayBeFromChangedWebhook reports whether a dry run has failed to call a webhook, after the preview has changed or deleted
// one. That may be how the run mends it, so waiting for the webhook would only delay each object's prediction.
func (l *Layer) mayBeFromChangedWebhook(refusal error) bool {
	changesWebhook := func(c mutation.Change) bool {
		return c.Group() == "admissionregistration.k8s.io" && c.Action != mutation.Create
	}
	return servertext.IsWebhookUnreachable(refusal) && slices.ContainsFunc(l.previewed.changesSoFar(), changesWebhook)
}

// reasonToPredict explains why the real run may accept a write that the dry run rejected, for example because an
// earlier task creates its namespace. It returns "" if the rejection would happen in the real run too.
func (l *Layer) reasonToPredict(m mutation.Mutation, refusal error) string {
	status := cluster.StatusOfError(refusal)
	missing, isMissing := predict.MissingPrerequisite(status)
	if !isMissing {
		if cause := predict.WhyRealRunMaySucceed(status, m, l.previewed.changesSoFar); cause != "" {
			return fmt.Sprintf("the server refuses it now, but %s: %s", cause, status.Message)
		}
		return ""
	}
	made := slices.ContainsFunc(missing.SatisfiedBy(m.Ref.Namespace), func(ref object.Ref) bool {
		e, _ := l.previewed.entry(ref)
		return e.Now != nil
	})
	if !made && l.Strict {
		return ""
	}
	if !made {
		l.Warn(fmt.Sprintf("%s %s does not exist and is not defined here, so the changes that need it are predicted; "+
			"a real run fails unless an earlier step creates it", missing.Kind, missing.Name))
	}
	return fmt.Sprintf("the server cannot check it until %s %s exists", missing.Kind, missing.Name)
}
