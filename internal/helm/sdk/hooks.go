package sdk

import (
	"cmp"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// hooks tracks which of Helm's objects are hooks, and stops a hook's delete policy from deleting an object that must be
// kept.
type hooks struct {
	writer    *writer
	deletions *deletions
	of        map[*resource.Info]*helm.Hook
	kept      map[string]bool // by ID, whether the latest deletion that a delete policy asked for was skipped
}

// areHooks reports whether a list holds hooks. Checking the first is enough, because Helm never mixes hooks with other
// objects.
func (h *hooks) areHooks(resources kube.ResourceList) bool {
	return len(resources) > 0 && h.of[resources[0]] != nil
}

// eventsOf returns the events that a hook runs on, as written in the chart, such as "pre-install,pre-upgrade". It
// returns "" for other objects.
func (h *hooks) eventsOf(resources kube.ResourceList) string {
	if !h.areHooks(resources) {
		return ""
	}
	var events []string
	for _, event := range h.of[resources[0]].Events {
		events = append(events, event.String())
	}
	return cmp.Or(objectOf(resources[0]).Annotation(object.HelmHookAnnotation), strings.Join(events, ","))
}

// live returns the existing object with a hook's name, or nil. Errors are ignored, because Helm runs hooks without the
// right to read them.
func (h *hooks) live(info *resource.Info) (live object.Object) {
	if target := addressOf(info); target.IsComplete() {
		live, _ = h.writer.bridge.Read(target) // The write that follows reports any real problem.
	}
	return live
}

func (h *hooks) mayDelete(info *resource.Info) bool {
	d, ref := h.deletions, addressOf(info).Ref
	var manifest []object.Object
	for _, rev := range d.records.kept() {
		documents, _ := d.inventory.ParseManifest(rev.Manifest) // Helm has already parsed this manifest.
		manifest = append(manifest, revision.ObjectsOf(documents)...)
	}
	live, isNew := h.live(info), d.progress.created(ref)
	reason := d.rules(manifest).ReasonToKeepHook(objectOf(info), live, isNew)
	if reason == "" && d.reasonToKeep != nil && live != nil && !isNew {
		reason = d.reasonToKeep(live)
	}
	if h.kept[ref.ID()] = reason != ""; reason != "" {
		d.client.Warn(fmt.Sprintf("%s: the hook %s is updated in place and not deleted, because %s", d.client.Release, ref, reason))
	}
	return reason == "" && info.Name != "" // A hook with generateName has no name by which to delete it.
}

// updateInPlace updates the hooks whose existing object was kept although Helm would have deleted it. It returns the
// remaining hooks, which are to be created.
func (h *hooks) updateInPlace(resources kube.ResourceList, recreate bool) (missing kube.ResourceList, _ error) {
	if !h.areHooks(resources) {
		return resources, nil
	}
	release := h.writer.client.Release
	for _, info := range resources {
		live := h.live(info)
		keptLastTime := keep.HasKeepPolicy(live) && live.HasHookSucceededPolicy()
		wouldBeGone := h.kept[addressOf(info).ID()] || keptLastTime
		if !keep.CanUpdateHookInPlace(live) || release.DescribeOtherOwner(live) != "" || !wouldBeGone && !release.Owns(live) {
			missing = append(missing, info)
			continue
		}
		if release.Owns(live) { // Keeping the release's labels and annotations makes the next upgrade keep the object too.
			info.Object = &unstructured.Unstructured{Object: release.WithOwnershipMetadata(objectOf(info))}
		}
		write, err := h.writer.prepare(nil, converge.WriteMode{ForHelm: true, Apply: true, Recreate: recreate})
		if err == nil {
			_, err = write(info)
		}
		if err != nil {
			return nil, err
		}
	}
	return missing, nil
}
