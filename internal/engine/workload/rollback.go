package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/store"
)

const (
	// RevisionAnnotation is the annotation in which a Deployment's ReplicaSet has its revision number.
	RevisionAnnotation = "deployment.kubernetes.io/revision"
	changeCause        = "kubernetes.io/change-cause"
)

// Revision is one pod template from a workload's rollout history.
type Revision struct {
	Number   int64
	Template object.Object
	cause    string
}

// CanRollBack reports whether PreviousRevision can read the rollout history of this kind.
func CanRollBack(resource object.Resource) bool {
	return resource.Group() == "apps" && (resource.Kind == "Deployment" || resource.Kind == "DaemonSet")
}

// PreviousRevision returns the newest revision whose pod template differs from the workload's current template, or nil
// if there is none. The current template is not always in the history, because the controller may be behind or the
// workload may be paused.
func PreviousRevision(ctx context.Context, client *store.Store, live object.Object) (*Revision, error) {
	revisions, err := history(ctx, client, live)
	if err != nil {
		return nil, fmt.Errorf("cannot read its history: %w", err)
	}
	// A DaemonSet's newest ControllerRevision is skipped by position. It does not gain the defaults of a newer server,
	// so it may differ from the current template although it is the current revision.
	if live.Kind() == "DaemonSet" && len(revisions) > 0 && live.Int("status", "observedGeneration") >= live.Int("metadata", "generation") {
		revisions = revisions[1:]
	}
	present := plainTemplate(live.Map("spec", "template"))
	for _, revision := range revisions {
		if !object.Equal(revision.Template, present) {
			return &revision, nil
		}
	}
	return nil, nil
}

// ApplyToWorkload sets a workload's pod template and change-cause annotation to those of the revision.
func (r Revision) ApplyToWorkload(live object.Object) {
	live.Set(map[string]any(r.Template), "spec", "template")
	if r.cause == "" {
		live.DeleteWithEmptyParents("metadata", "annotations", changeCause)
	} else {
		live.Set(r.cause, "metadata", "annotations", changeCause)
	}
}

// history returns a workload's revisions, newest first.
func history(ctx context.Context, client *store.Store, live object.Object) ([]Revision, error) {
	kind := map[string]string{"Deployment": "ReplicaSet", "DaemonSet": "ControllerRevision"}[live.Kind()]
	records, err := client.Find(ctx, object.MustBuiltinResource(kind), cluster.Query{
		Namespace:     live.Namespace(),
		LabelSelector: ready.LabelSelectorOf(live),
	})
	var revisions []Revision
	for _, record := range records {
		if !record.IsOwnedBy(live.UID()) {
			continue
		}
		number := record.Int("revision")
		template := record.Map("data", "spec", "template")
		if kind == "ReplicaSet" {
			number, _ = strconv.ParseInt(record.Annotation(RevisionAnnotation), 10, 64)
			template = record.Map("spec", "template")
		}
		revisions = append(revisions, Revision{Number: number, Template: plainTemplate(template), cause: record.Annotation(changeCause)})
	}
	slices.SortFunc(revisions, func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
	return revisions, err
}

func plainTemplate(stored object.Object) object.Object {
	template := stored.Copy()
	template.Delete("$patch")
	template.Delete("metadata", "labels", "pod-template-hash")
	object.DropNulls(map[string]any(template))
	return template
}
