package prune

import (
	"context"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Choice is what becomes of the recorded members that a run no longer defines.
type Choice struct {
	Delete []object.Object
	Spare  []Spared
	// Uncompared are the Secrets that a read-only preview could not read, and that a real run may delete.
	Uncompared []object.Ref
}

// Spared is an object that stays in its set.
type Spared struct {
	Object object.Object
	Reason string
}

// facts are what the guards know.
type facts struct {
	parent  object.Ref
	kinds   []string        // the data kinds that may go
	manager string          // the field manager of the run
	staying []object.Object // the members, and what has been spared
	permits func(object.Ref, mutation.Action) bool

	listPods, listClaims lister
	dependants           func(owner object.Object) *mutation.Cascade
}

// lister returns the objects of one kind in a namespace, or with "" in all.
type lister func(namespace string) ([]object.Object, error)

// listerOf asks once for each namespace, also if the answer is a refusal.
func listerOf(ctx context.Context, s *store.Store, kind string, metadataOnly bool) lister {
	listed := map[string][]object.Object{}
	failed := map[string]error{}
	return func(namespace string) ([]object.Object, error) {
		if _, asked := listed[namespace]; !asked {
			query := cluster.Query{Namespace: namespace, MetadataOnly: metadataOnly}
			listed[namespace], failed[namespace] = s.Find(ctx, object.MustBuiltin(kind), query)
		}
		return listed[namespace], failed[namespace]
	}
}

// guard returns the reason to spare an object, or "".
type guard func(facts, object.Object) string

// Choose reads the recorded members that were not applied, and judges those that still carry this
// set's label. manager is the field manager that applied them.
func (s *Set) Choose(ctx context.Context, applied []object.Object, manager string) (Choice, error) {
	// By UID as well, since some kinds are served by two groups.
	kept := map[string]bool{}
	for _, o := range applied {
		kept[o.Ref().ID()] = true
		kept[o.UID()] = true
	}
	var refs, uncompared []object.Ref
	for _, id := range s.record.members.ids() {
		switch _, defined := s.current[id]; {
		case defined || kept[id]:
		case s.cannotCompare(ctx, s.record.members[id]):
			uncompared = append(uncompared, s.record.members[id])
		default:
			refs = append(refs, s.record.members[id])
		}
	}
	found, err := s.store.ReadAll(ctx, refs)
	if err != nil {
		return Choice{}, fmt.Errorf("cannot prune the set %s: %w", s.options.Name, err)
	}
	dropped := slices.DeleteFunc(found, func(live object.Object) bool { return live.Label(object.PartOfSet) != s.ID || kept[live.UID()] })

	f := facts{parent: s.Parent, kinds: s.options.Kinds, manager: manager, staying: applied, permits: s.store.Permits}
	f.listPods = listerOf(ctx, s.store, "Pod", false)
	f.listClaims = listerOf(ctx, s.store, object.Claim, true)
	f.dependants = func(owner object.Object) *mutation.Cascade { return s.store.Dependants(ctx, owner) }
	choice := choose(f, dropped)
	choice.Uncompared = uncompared
	if len(choice.Delete) > 0 {
		err = s.confirmAlone(ctx)
	}
	return choice, err
}

// cannotCompare reports whether a member is a Secret that a read-only preview has to leave out.
func (s *Set) cannotCompare(ctx context.Context, member object.Ref) bool {
	if !s.store.ReadOnly || member.GroupKind() != object.Secret {
		return false
	}
	_, err := s.store.Get(ctx, object.MustBuiltin(object.Secret), member.Namespace, member.Name)
	return s.store.SkipIfSecretsForbidden(member, err)
}

// choose asks the holder guard last and again, since what one guard spares another object may hold.
func choose(f facts, dropped []object.Object) Choice {
	choice := Choice{Delete: dropped}
	f.staying = slices.Clip(f.staying)
	spareBy := func(g guard) (some bool) {
		choice.Delete = slices.DeleteFunc(choice.Delete, func(live object.Object) bool {
			reason := g(f, live)
			if reason != "" {
				choice.Spare = append(choice.Spare, Spared{live, reason})
				f.staying = append(f.staying, live)
				some = true
			}
			return reason != ""
		})
		return some
	}
	for _, g := range []guard{holdsData, helmOwned, controlled, mounted, ownsClaims} {
		spareBy(g)
	}
	for spareBy(holder) || spareBy(unplanned) {
	}
	return choice
}

func unplanned(f facts, live object.Object) string {
	if !f.permits(live.Ref(), mutation.Delete) && !live.Terminating() {
		return "the plan does not delete it"
	}
	return ""
}
