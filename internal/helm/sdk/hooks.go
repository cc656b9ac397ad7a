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

// hooks knows which of Helm's objects are hooks, and keeps their delete policies from what must stay.
type hooks struct {
	writer    *writer
	deletions *deletions
	of        map[*resource.Info]*helm.Hook
	spared    map[string]bool // by ID, whether the latest deletion that a policy asked for was left out
}

// are looks at the first, since Helm never passes hooks and other objects together.
func (h *hooks) are(resources kube.ResourceList) bool {
	return len(resources) > 0 && h.of[resources[0]] != nil
}

// eventsOf returns the events on which a hook runs, as the chart spells them. It is "" for other objects.
func (h *hooks) eventsOf(resources kube.ResourceList) string {
	if !h.are(resources) {
		return ""
	}
	var events []string
	for _, event := range h.of[resources[0]].Events {
		events = append(events, event.String())
	}
	return cmp.Or(objectOf(resources[0]).Annotation(object.HelmHook), strings.Join(events, ","))
}

// live returns the object that has a hook's name, or nil. Helm needs no right to read one.
func (h *hooks) live(info *resource.Info) (live object.Object) {
	if address := addressOf(info); address.Complete() {
		live, _ = h.writer.bridge.Read(address) // The write reports any other failure.
	}
	return live
}

func (h *hooks) mayDelete(info *resource.Info) bool {
	d, ref := h.deletions, addressOf(info).Ref
	var manifest []object.Object
	for _, rev := range d.records.staying() {
		documents, _ := d.inventory.Parse(rev.Manifest) // Helm has parsed it.
		manifest = append(manifest, revision.Objects(documents)...)
	}
	reason := d.rules(manifest).Hook(objectOf(info), h.live(info), d.progress.created(ref))
	if h.spared[ref.ID()] = reason != ""; reason != "" {
		d.client.Warn(fmt.Sprintf("%s: the hook %s is updated in place and not deleted, because %s", d.client.Release, ref, reason))
	}
	return reason == "" && info.Name != "" // An object that the server named cannot be found again.
}

// updateInPlace writes the hooks that find an object which Helm would have deleted, and returns the rest.
func (h *hooks) updateInPlace(resources kube.ResourceList, recreate bool) (missing kube.ResourceList, _ error) {
	if !h.are(resources) {
		return resources, nil
	}
	release := h.writer.client.Release
	for _, info := range resources {
		live := h.live(info)
		keptLastTime := keep.Annotated(live) && live.HasHookSucceededPolicy()
		wouldBeGone := h.spared[addressOf(info).ID()] || keptLastTime
		if !keep.CanUpdateHook(live) || release.OtherOwner(live) != "" || !wouldBeGone && !release.Owns(live) {
			missing = append(missing, info)
			continue
		}
		if release.Owns(live) { // The marks tell the next upgrade to spare it too.
			info.Object = &unstructured.Unstructured{Object: release.Claimed(objectOf(info))}
		}
		write, err := h.writer.prepare(nil, converge.Mode{ForHelm: true, Apply: true, Recreate: recreate})
		if err == nil {
			_, err = write(info)
		}
		if err != nil {
			return nil, err
		}
	}
	return missing, nil
}
