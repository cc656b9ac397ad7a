package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// DryRun returns a Store that writes nothing. It asks the server what each write would do, predicts
// where the server cannot say, and reads its own writes back.
func (s *Store) DryRun() *Store { return s.Preview(nil) }

// Preview is a DryRun that goes on from the writes which the run's earlier tasks left in a book, and
// leaves its own there.
func (s *Store) Preview(book *runfolder.RunState) *Store { return s.with(s.newDryRun(book)) }

// Preflight is a silent DryRun that runs just before the real one, so it does not assume that an
// earlier step brings what is missing.
func (s *Store) Preflight() *Store {
	d := s.newDryRun(nil)
	d.warn = func(string) {}
	d.strict = true
	return s.with(d)
}

func (s *Store) newDryRun(book *runfolder.RunState) *dryRun {
	return &dryRun{layer: s.top, warn: s.warn, memory: newMemory(book), standIn: cmp.Or(s.Config().Namespace, "default")}
}

type dryRun struct {
	layer
	warn         func(string)
	strict       bool
	standIn      string // a namespace in which to ask about the objects of one that does not exist
	assumesReady bool

	memory   *memory
	quotas   quotas
	unserved sync.Map // by API version and kind, the resources that the server does not have
	allowed  sync.Map // the verbs that the user is known to have
	orphaned sync.Map // by UID, whether an owner goes with one that has been deleted
}

func (*dryRun) IsLive() bool { return false }

func (d *dryRun) Simulates(ref object.Ref) bool {
	_, remembered := d.memory.entry(ref)
	if ref.Name == "" {
		remembered = d.memory.hasKind(ref.GroupKind()) || d.memory.takesDependants("")
	}
	return remembered || d.layer.Simulates(ref)
}

func (d *dryRun) Write(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	e, remembered, err := d.recall(ctx, m)
	if err != nil {
		return mutation.Outcome{}, err
	}
	outcome, err := d.judge(ctx, e, remembered, m)
	if err != nil {
		return outcome, err
	}
	now := outcome.Answer
	if m.Removes() {
		now = nil
	} else if now.UID() == "" && now.Name() != "" {
		now.Set(string(uuid.NewUUID()), "metadata", "uid") // Later writes tell objects apart by it.
	}
	if isFresh := e.Fresh || e.Now == nil; isFresh && now != nil {
		ownership.Assume(now, e.Now, map[bool]string{true: m.FieldManager}[m.IsApply()])
	}
	if err := d.charge(ctx, m, now); err != nil {
		return mutation.Outcome{}, err
	}
	lasts := m.Resource.Readable() || m.Resource.GroupKind() == object.ProjectRequest
	if m.Ref.Name != "" && lasts && slices.Contains([]string{"", "scale", "status"}, m.Subresource) {
		d.memory.remember(e, m, now)
	}
	if m.Ref.GroupKind() == object.Namespace && e.Now == nil && now != nil && d.memory.book != nil {
		d.rememberDefaultAccount(m.Ref.Name)
	}
	return outcome, nil
}

// rememberDefaultAccount adds the one object that later tasks can count on a controller to make.
func (d *dryRun) rememberDefaultAccount(namespace string) {
	account := predict.DefaultAccount(namespace)
	account.Set(string(uuid.NewUUID()), "metadata", "uid")
	d.memory.remember(entry{}, mutation.NewCreate(object.MustBuiltin("ServiceAccount"), account, mutation.Options{}), account)
}

func (d *dryRun) Try(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	e, remembered, err := d.recall(ctx, m)
	if err != nil {
		return mutation.Outcome{}, err
	}
	return d.judge(ctx, e, remembered, m)
}

// recall returns the state that a write meets, and whether that is not the server's.
func (d *dryRun) recall(ctx context.Context, m mutation.Mutation) (e entry, remembered bool, err error) {
	e, remembered = d.memory.entry(m.Ref)
	switch taken := d.takenAt(m.Resource, m.Ref.Namespace) > e.Written; {
	case taken && remembered:
		e = entry{Stored: e.Stored}
	case taken && m.Ref.Name != "" && !d.isUnserved(m.Resource):
		e.Stored, err = d.layer.Get(ctx, m.Resource, cluster.Query{Namespace: m.Ref.Namespace, Name: m.Ref.Name})
		remembered = true
	case !remembered:
		e.Stored = m.Live
		e.Now = m.Live
	}
	return e, remembered, err
}

func (d *dryRun) judge(ctx context.Context, e entry, remembered bool, m mutation.Mutation) (outcome mutation.Outcome, err error) {
	switch {
	case remembered && e.Now != nil && m.Verb == mutation.Post && m.Subresource == "":
		return outcome, AlreadyExists(m.Resource, m.Ref.Name)
	case remembered && e.Now == nil && m.Live != nil:
		return outcome, NotFound(m.Resource, m.Ref.Name)
	case m.Ref.GroupKind() == object.TokenRequest:
		return d.pretendToken(ctx, m)
	case m.Resource.GroupKind() == object.ProjectRequest:
		return predicted(m, "OpenShift would carry out a dry run of a request")
	}
	if crd, isNew := d.newSchema(m); isNew {
		return d.byCRD(e, m, crd)
	}
	if remembered {
		outcome, err = d.askAfter(ctx, e, m)
	} else if m.Live == nil && m.Subresource == "" {
		outcome, err = d.askToCreate(ctx, nil, m)
	} else {
		outcome, err = d.layer.Try(ctx, m)
	}
	if err == nil {
		return outcome, nil
	}
	if reason := d.reasonToPredict(m, err); reason != "" {
		return predictedFrom(e, m, reason)
	}
	return outcome, err
}

func predicted(m mutation.Mutation, reason string) (mutation.Outcome, error) {
	return predictedFrom(entry{Now: m.Live}, m, reason)
}

func predictedFrom(e entry, m mutation.Mutation, reason string) (mutation.Outcome, error) {
	if m.Removes() {
		return mutation.Outcome{Answer: m.Live, Predicted: reason}, nil
	}
	answer, err := e.after(m)
	return mutation.Outcome{Answer: answer, Predicted: reason}, err
}

// after predicts what a creation or an update makes of an entry's object.
func (e entry) after(m mutation.Mutation) (object.Object, error) {
	if last := e.Applied[m.FieldManager]; last != nil && m.IsApply() {
		return predict.Reapplied(e.Now, last, m)
	}
	return predict.Outcome(e.Now, m)
}

// reasonToPredict says why a refusal may not stand in the real run, or is "".
func (d *dryRun) reasonToPredict(m mutation.Mutation, refusal error) string {
	status := cluster.Status(refusal)
	missing, isMissing := predict.Missing(status)
	if !isMissing {
		if cause := predict.ReasonToDoubt(status, m, d.memory.earlier); cause != "" {
			return fmt.Sprintf("the server refuses it now, but %s: %s", cause, status.Message)
		}
		return ""
	}
	made := slices.ContainsFunc(missing.Makers(m.Ref.Namespace), func(ref object.Ref) bool {
		e, _ := d.memory.entry(ref)
		return e.Now != nil
	})
	if !made && d.strict {
		return ""
	}
	if !made {
		d.warn(fmt.Sprintf("%s %s does not exist and is not defined here, so the changes that need it are predicted; "+
			"a real run fails unless an earlier step creates it", missing.Kind, missing.Name))
	}
	return fmt.Sprintf("the server cannot check it until %s %s exists", missing.Kind, missing.Name)
}
