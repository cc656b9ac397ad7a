package revert

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schemadiff"
)

// Losses returns what no undo of the writes can bring back, each as the end of a sentence about the object. live may be nil.
func (o Object) Losses(live object.Object) (losses []string) {
	first := o.Entries[0]
	isDeleted := first.Before != nil && live.UID() != first.Before.UID() && slices.ContainsFunc(o.Entries, isDeletion)
	switch kind := o.Ref.GroupKind(); {
	case first.Before != nil && first.Before.UID() == "":
		return []string{"its earlier state is unknown, because the user of the run may not read it"}
	case first.Before.IsTerminating() && live == nil:
		losses = append(losses, "it was already being deleted, and is gone")
	case o.isHookThatRuns() && slices.ContainsFunc(o.Entries, history.Entry.Creates):
		losses = append(losses, "what it did as a hook")
	case o.isHookThatRuns():
		losses = append(losses, "it is a hook that has run, so it is not made again")
	case kind == "Job.batch" && slices.ContainsFunc(o.Entries, startsJob):
		losses = append(losses, "what the Job did")
	case !isDeleted:
	case kind == object.PersistentVolumeClaim || kind == "PersistentVolume":
		losses = append(losses, "its data, because it was deleted")
	case kind == "Job.batch":
		losses = append(losses, "its status, so the Job runs again")
	case ownership.HasControllerOwner(first.Before) && (live != nil || kind == "Pod"):
		losses = append(losses, "it was deleted, and only its controller replaces it")
	case isServiceAccountToken(first.Before):
		losses = append(losses, "its token, for which Kubernetes issues a new one")
	}
	if kind := o.Ref.GroupKind(); kind == object.CRD {
		losses = append(losses, slices.Concat(o.droppedVersions(), o.droppedFields())...)
	}
	if slices.ContainsFunc(o.Entries, func(e history.Entry) bool { return e.Ref.APIVersion != o.Ref.APIVersion && e.Before != nil }) {
		losses = append(losses, "it was written in several API versions, so a field that they name differently may stay as it is")
	}
	return losses
}

func isDeletion(e history.Entry) bool { return e.IsDeletion }

// isHookThatRuns reports whether the object is a Job or a Pod that Helm runs as a hook.
func (o Object) isHookThatRuns() bool {
	return o.IsHook() && (o.Ref.GroupKind() == "Job.batch" || o.Ref.GroupKind() == "Pod")
}

// IsHook reports whether Helm has written the object as a hook.
func (o Object) IsHook() bool {
	return slices.ContainsFunc(o.Entries, func(e history.Entry) bool { return e.HookEvents != "" })
}

// MustNotBeRecreated reports whether the object is a hook that existed before the runs. Making it again would run it again,
// at a moment for which its chart did not mean it.
func (o Object) MustNotBeRecreated() bool { return o.isHookThatRuns() && !o.Entries[0].Creates() }

func startsJob(e history.Entry) bool {
	return !e.IsDeletion && !e.After.Bool("spec", "suspend") && (e.Creates() || e.Before.Bool("spec", "suspend"))
}

func versionNames(crd object.Object) (names []string) {
	for _, version := range crd.MapsAt("spec", "versions") {
		names = append(names, version.String("name"))
	}
	return names
}

func (o Object) droppedVersions() (losses []string) {
	for _, name := range versionNames(o.Entries[0].Before) {
		drops := func(e history.Entry) bool { return e.After != nil && !slices.Contains(versionNames(e.After), name) }
		if slices.ContainsFunc(o.Entries, drops) {
			losses = append(losses, fmt.Sprintf("what its objects held in the dropped version %s, which is only defined again", name))
		}
	}
	return losses
}

// droppedFields names the fields that the server prunes from each object that is written while its CRD lacks them.
func (o Object) droppedFields() []string {
	for _, e := range o.Entries {
		if first := o.Entries[0].Before; first != nil && e.After != nil {
			if diff := schemadiff.Compare(first, e.After); diff != nil && len(diff.Removed) > 0 {
				return []string{fmt.Sprintf("what its objects held in dropped fields, such as %s, if they have been written since",
					diff.Removed[0].Path)}
			}
		}
	}
	return nil
}

// KeepIrreversibleFields changes a target in place, so that it leaves alone what the server does not let an update take back.
// It returns what that is, each as the end of a sentence about the object.
func KeepIrreversibleFields(target, live object.Object) (losses []string) {
	switch live.GroupKind() {
	case object.PersistentVolumeClaim:
		size := object.Path{"spec", "resources", "requests", "storage"}
		earlier, _ := resource.ParseQuantity(target.String(size...)) // The server has accepted both sizes.
		if current, _ := resource.ParseQuantity(live.String(size...)); earlier.Cmp(current) < 0 {
			losses = append(losses, fmt.Sprintf("its size of %s, because a claim cannot shrink", target.String(size...)))
			target.Set(live.String(size...), size...)
		}
	case object.CRD:
		for _, version := range live.Copy().MapsAt("spec", "versions") {
			name := version.String("name")
			if slices.Contains(live.List("status", "storedVersions"), any(name)) && !slices.Contains(versionNames(target), name) {
				losses = append(losses, fmt.Sprintf("it keeps the version %s, because objects may be stored in it", name))
				version["storage"] = false
				target.Set(append(target.List("spec", "versions"), map[string]any(version)), "spec", "versions")
			}
		}
	}
	return losses
}

// lossesOfEntry returns what an undo cannot take back of one write, whatever the state of its object, as whole lines.
func lossesOfEntry(e history.Entry) (lines []string) {
	switch {
	case e.Ref.GroupKind() == object.TokenRequest:
		return []string{fmt.Sprintf("ServiceAccount %s/%s: the token that was issued stays valid", e.Ref.Namespace, e.Ref.Name)}
	case !isReversible(e) && !e.IsNotStored:
		return []string{fmt.Sprintf("%s: the write to its subresource %s", e.Ref, e.Subresource)}
	case e.IsNotStored && !strings.HasSuffix(e.Ref.Kind, "Review") && e.Ref.GroupKind() != object.ProjectRequest:
		return []string{fmt.Sprintf("%s: what the request did, because it leaves no object", e.Ref)}
	case e.Subresource == "scale" && e.After.Get("spec", "replicas") == nil && e.Outcome == journal.Written &&
		e.After.ResourceVersion() != e.Before.ResourceVersion():
		return []string{fmt.Sprintf("%s: its scale, which it does not keep in spec.replicas", e.Ref)}
	case e.Cascade == nil:
		return nil
	}
	stored := map[string]bool{}
	for _, dependant := range e.Dependants {
		stored[dependant.Ref().ID()] = true
	}
	for _, dependant := range e.Cascade.NonEphemeral() {
		switch {
		case stored[dependant.ID()]:
		case dependant.GroupKind() == object.PersistentVolumeClaim:
			lines = append(lines, fmt.Sprintf("%s: its data, because it was deleted with %s", dependant.Ref, e.Ref))
		case dependant.CreatedByController:
			lines = append(lines, fmt.Sprintf("%s: it was deleted with %s, and only its controller replaces it", dependant.Ref, e.Ref))
		default:
			lines = append(lines, fmt.Sprintf("%s: it was deleted with %s, and the user of the run may not read it", dependant.Ref, e.Ref))
		}
	}
	if kinds := unlistedKinds(e); len(kinds) > 0 {
		lines = append(lines, fmt.Sprintf("%s: whatever was deleted with it of a kind that could not be listed, such as %s", e.Ref,
			kinds[0]))
	}
	return lines
}

// unlistedKinds returns the kinds of which a deletion is likely to have taken objects that are not recorded. Any object can own
// any other, but a user with few rights would be told so of each ConfigMap, so a forbidden kind counts only for an object that
// exists in order to hold others.
func unlistedKinds(e history.Entry) (kinds []string) {
	isHolder := e.Ref.GroupKind() == object.Namespace || e.Ref.GroupKind() == object.Project || !isBuiltin(e.Ref)
	for _, unlisted := range e.Cascade.UnlistedKinds {
		if !unlisted.OnlyOutsideNamespace && (isHolder || !unlisted.Forbidden && !strings.HasPrefix(unlisted.Kind, "*.")) {
			kinds = append(kinds, unlisted.Kind)
		}
	}
	return kinds
}
