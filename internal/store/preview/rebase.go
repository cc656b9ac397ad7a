package preview

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// previewRebased previews a write to an object that the preview has already written. The server has not seen the earlier
// write, so the dry run is rebased: it sends the difference between the server's object and the wanted result.
func (l *Layer) previewRebased(ctx context.Context, e entry, m mutation.Mutation) (mutation.SendResult, error) {
	switch {
	case e.Now == nil:
		return l.previewCreate(ctx, e.Stored, m)
	case e.Fresh:
		return l.previewWriteToNewObject(ctx, e, m)
	case m.IsDeletion():
		return l.below.DryRun(ctx, m)
	case m.IsApply() && m.Target == nil && !conflictsOnlyOnServer(e, m):
		return l.previewApply(ctx, e, m)
	}
	target, err := e.after(m)
	if err != nil {
		return mutation.SendResult{}, err
	}
	if m.Subresource != "" { // A dry run of a subresource would ignore the earlier changes to the rest of the object.
		return mutation.SendResult{Response: target}, l.checkAuthorized(ctx, m)
	}
	return l.below.DryRun(ctx, mutation.NewPatchFromDiff(m.Resource, e.Stored, target, "", m.Options))
}

// conflictsOnlyOnServer reports whether an apply conflicts with the server's object but not with the previewed object.
// That happens when an earlier previewed write removed a mutually exclusive field, an old port or a map's keys, so a
// dry run of the apply itself would wrongly fail.
func conflictsOnlyOnServer(e entry, apply mutation.Mutation) bool {
	body, _ := apply.Body.(object.Object)
	clashes := func(o object.Object) bool {
		return len(merge.LiveFieldsConflictingWithUnion(o, body))+len(merge.RenumberedPorts(o, body))+
			len(ownership.FieldsEmptiedByApply(o, body, apply.FieldManager)) > 0
	}
	return clashes(e.Stored) && !clashes(e.Now)
}

func (l *Layer) previewApply(ctx context.Context, e entry, m mutation.Mutation) (mutation.SendResult, error) {
	if body, isObject := m.Body.(object.Object); isObject {
		body = body.Copy()
		body.Delete("metadata", "resourceVersion")
		m.Body = body
	}
	m.Live = e.Stored
	result, err := l.below.DryRun(ctx, m)
	if err != nil {
		return result, err
	}
	if e.Applier == m.FieldManager { // A server-side apply replaces the previous apply of the same field manager.
		e.Now = e.BeforeApply
		e.Applied = nil
	}
	if result.Response, err = predict.ApplyDifference(e.Now, e.Stored, result.Response); err != nil || object.Equal(e.Now, e.Stored) {
		return result, err
	}
	return l.previewRevertingApply(ctx, e, m, result)
}

// previewRevertingApply handles an apply that undoes an earlier previewed write. For example, an earlier task changes
// size from 1 to 2, and the apply sets 1. The server still has 1, so its dry run shows no change, and the change from 2
// to 1 is added here.
func (l *Layer) previewRevertingApply(
	ctx context.Context, e entry, m mutation.Mutation, replayed mutation.SendResult,
) (mutation.SendResult, error) {
	e.Now = replayed.Response
	target, err := e.after(m)
	if err != nil || object.Equal(target, mutation.WithoutServerNulls(e.Now)) {
		return replayed, err
	}
	result, err := l.below.DryRun(ctx, mutation.NewPatchFromDiff(m.Resource, e.Stored, target, "", m.Options))
	if err == nil {
		result.Response.Set(e.Now.Get("metadata", "managedFields"), "metadata", "managedFields")
	}
	return result, err
}

// previewWriteToNewObject previews a write to an object that exists only in the preview. The server is asked for a dry
// run of creating the updated object.
func (l *Layer) previewWriteToNewObject(ctx context.Context, e entry, m mutation.Mutation) (mutation.SendResult, error) {
	if err := l.checkAuthorized(ctx, m); err != nil || m.IsDeletion() {
		return mutation.SendResult{Response: e.Now}, err
	}
	target, err := e.after(m)
	// A Helm release's record is large and was accepted a moment ago, so it is not sent again.
	if err != nil || m.IsBookkeeping || m.Subresource != "" || object.Equal(target, mutation.WithoutServerNulls(e.Now)) {
		return mutation.SendResult{Response: target}, err
	}
	result := mutation.SendResult{Response: target}
	if target.GroupKind() != "Job.batch" { // The server would reject a new Job that already has a generated selector.
		body := target.Copy()
		body.DropServerMetadata()
		putBack := predict.RemoveAllocatedAddresses(body, e.Now)
		if result, err = l.previewCreate(ctx, e.Stored, mutation.NewCreate(m.Resource, body, m.Options)); err != nil {
			return result, err
		}
		putBack(result.Response)
		predict.CopyUIDAndResourceVersion(result.Response, e.Now)
	}
	return result, predict.CheckImmutableFields(e.Now, result.Response)
}

// checkAuthorized returns an error if RBAC forbids the write. It works for an object that does not exist, because the
// server authorizes a request before it looks the object up.
func (l *Layer) checkAuthorized(ctx context.Context, m mutation.Mutation) error {
	key := strings.Join([]string{string(m.Verb), m.Ref.GroupKind(), m.Subresource, m.Ref.Namespace}, " ")
	if _, known := l.allowed.Load(key); known {
		return nil
	}
	m.DeleteOptions = metav1.DeleteOptions{PropagationPolicy: m.DeleteOptions.PropagationPolicy}
	m.PatchType = ""
	m.Body = object.Object{"apiVersion": m.Ref.APIVersion, "kind": m.Ref.Kind, "metadata": map[string]any{"name": m.Ref.Name}}
	if m.Verb == mutation.Patch {
		m.PatchType = types.MergePatchType
		m.Body = object.Object{}
	}
	if _, err := l.below.DryRun(ctx, m); servertext.IsForbiddenByRBAC(err) {
		return err
	}
	l.allowed.Store(key, true)
	return nil
}
