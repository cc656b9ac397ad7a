package undo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
	"github.com/hawser-k8s/hawser/internal/store"
)

// ReleaseFunc runs the Helm operation that takes a release back, and returns what it did for the report.
type ReleaseFunc func(context.Context, *store.Store, ReleaseRequest) ([]mutation.ReleaseChange, error)

// ReleaseRequest is one release for a ReleaseFunc to take back. Its deleted records have already been restored.
type ReleaseRequest struct {
	revert.Release
	revert.ReleaseReversal
	Timeout time.Duration
	NoHooks bool
	// RevertObjects takes the place of Helm's own writes to the release's objects, between the hooks, and reports whether it
	// changed any. Helm would also overwrite later edits of other fields, and delete claims. It is nil if the release has
	// changed since the runs, because only Helm knows the objects of the later revisions.
	RevertObjects func() (changed bool, _ error)
	// ReasonToSpare returns why Helm must not delete an object, or "".
	ReasonToSpare func(live object.Object) string
}

func (p *pass) revertRelease(ctx context.Context, step revert.Step) error {
	release := *step.Release
	records := object.MustBuiltinResource(release.RecordKind)
	live, err := p.store.Find(ctx, records, cluster.Query{Namespace: release.Namespace, LabelSelector: "owner=helm,name=" + release.Name})
	if err != nil {
		return fmt.Errorf("%s: cannot read its history: %w", release, err)
	}
	request := ReleaseRequest{Release: release, ReleaseReversal: release.Revert(live), Timeout: p.Timeout, NoHooks: p.NoHooks}
	if request.Conflict != "" {
		if err := p.noteConflicts(release, request.Conflict); err != nil {
			return fmt.Errorf("%s: %w", release, err)
		}
	}
	if request.Loss != "" {
		p.note(&p.findings.Losses, release, request.Loss)
	}
	hasPlace, err := p.restoreRecords(ctx, request)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", release, err)
	case !hasPlace || request.Operation == revert.NoOperation:
		return p.revertObjects(ctx, step.Objects, true)
	}
	return p.runHelm(ctx, request, step.Objects)
}

// restoreRecords creates the deleted records of a release again. It returns false if the release's namespace is gone.
func (p *pass) restoreRecords(ctx context.Context, request ReleaseRequest) (hasPlace bool, _ error) {
	for _, record := range request.Restore {
		body := revert.BodyForCreation(record)
		if _, isLeft := p.leftAlone.Load(request.String()); isLeft {
			return false, nil
		}
		if obstacle, err := p.findPlace(ctx, body); err != nil {
			return false, err
		} else if obstacle != "" {
			p.leftAlone.Store(request.String(), true)
			p.note(&p.findings.Losses, request.Release, "it cannot be installed again, because "+obstacle)
			return false, nil
		}
		m := mutation.NewCreate(object.MustBuiltinResource(request.RecordKind), body,
			mutation.Options{FieldManager: object.HelmFieldManager})
		// Without a Helm operation, nothing else would show that the release comes back.
		m.IsBookkeeping = request.Operation != revert.NoOperation
		if _, err := p.store.Write(ctx, m); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p *pass) runHelm(ctx context.Context, request ReleaseRequest, objects []revert.Object) error {
	request.ReasonToSpare = func(live object.Object) string {
		kept := prune.ObjectsSparedForData(ctx, p.store, p.PruneKinds, []object.Object{live}, nil)
		if len(kept) == 0 {
			return ""
		}
		if live.Annotation(object.HelmHookAnnotation) == "" { // A hook that is kept is not something that the runs left.
			p.spare(live, kept[0].Reason)
		}
		return kept[0].Reason
	}
	if request.Conflict == "" {
		request.RevertObjects = func() (bool, error) {
			earlier := len(p.store.Journal.Entries())
			err := p.revertObjects(ctx, objects, true)
			return len(journal.NetChanges(p.store.Journal.Entries()[earlier:])) > 0, err
		}
	}
	changes, err := p.RevertRelease(ctx, p.store, request)
	p.findings.Releases = append(p.findings.Releases, changes...)
	isHook := func(e journal.Entry) bool { return e.HookEvents != "" }
	if err != nil && ctx.Err() == nil && slices.ContainsFunc(p.store.Journal.Entries(), isHook) {
		return fmt.Errorf("%w\nIf a hook keeps failing, undo with --no-hooks.", err)
	}
	if err != nil || request.RevertObjects != nil {
		return err
	}
	if err := p.read(ctx, objects); err != nil {
		return err
	}
	return p.revertObjects(ctx, objects, true)
}
