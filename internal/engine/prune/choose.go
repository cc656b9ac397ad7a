package prune

import (
	"context"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// DeleteOrKeep lists what happens to the set's former members, which this run no longer defines.
type DeleteOrKeep struct {
	Delete []object.Object
	Keep   []KeptObject
	// NotCompared lists the Secrets that a read-only preview could not read, and that a real run may delete.
	NotCompared []object.Ref
}

// KeptObject is a former member that is not deleted and stays in the set, with the reason.
type KeptObject struct {
	Object object.Object
	Reason string
}

// facts holds what the guards need in order to decide whether an object may be pruned.
type facts struct {
	parent  object.Ref
	kinds   []string        // the data kinds that the user allows to be pruned
	manager string          // the field manager of the run
	kept    []object.Object // the current members, and the former members that are kept
	keptAre string          // how reasons describe the kept objects, such as "still in the set"
	advice  advice.OptionSyntax
	permits func(object.Ref, mutation.Action) bool

	listPods, listClaims lister
	dependants           func(owner object.Object) *mutation.CascadedDeletions
}

// lister returns the objects of one kind in a namespace, or in all namespaces if namespace is empty.
type lister func(namespace string) ([]object.Object, error)

// listerOf returns a lister that caches the result, or the error, for each namespace.
func listerOf(ctx context.Context, s *store.Store, kind string, metadataOnly bool) lister {
	listed := map[string][]object.Object{}
	failed := map[string]error{}
	return func(namespace string) ([]object.Object, error) {
		if _, asked := listed[namespace]; !asked {
			query := cluster.Query{Namespace: namespace, MetadataOnly: metadataOnly}
			listed[namespace], failed[namespace] = s.Find(ctx, object.MustBuiltinResource(kind), query)
		}
		return listed[namespace], failed[namespace]
	}
}

// guard returns a reason not to prune an object, or "" if it has none.
type guard func(facts, object.Object) string

// ChooseWhatToDelete decides which former members of the set to delete. It considers only recorded members that this
// run did not apply and that still have the set's label. manager is the field manager of this run.
func (s *Set) ChooseWhatToDelete(ctx context.Context, applied []object.Object, manager string) (DeleteOrKeep, error) {
	// Objects are also matched by UID, because some kinds are served under two API groups.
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
		return DeleteOrKeep{}, fmt.Errorf("cannot prune the set %s: %w", s.options.Name, err)
	}
	dropped := slices.DeleteFunc(found, func(live object.Object) bool {
		return live.Label(object.ApplySetPartOfLabel) != s.ID || kept[live.UID()]
	})

	f := facts{parent: s.Parent, kinds: s.options.Kinds, manager: manager, kept: applied, permits: s.store.PlanAllows}
	f.advice = s.store.Advice
	f.listPods = listerOf(ctx, s.store, "Pod", false)
	f.listClaims = listerOf(ctx, s.store, object.PersistentVolumeClaim, true)
	f.dependants = func(owner object.Object) *mutation.CascadedDeletions { return s.store.Dependants(ctx, owner) }
	choice := choose(f, dropped)
	choice.NotCompared = uncompared
	if len(choice.Delete) > 0 {
		err = s.checkNoConcurrentRun(ctx)
	}
	return choice, err
}

// cannotCompare reports whether a member is a Secret that a read-only preview may not read.
func (s *Set) cannotCompare(ctx context.Context, member object.Ref) bool {
	if !s.store.ReadOnly || member.GroupKind() != object.Secret {
		return false
	}
	_, err := s.store.Get(ctx, object.MustBuiltinResource(object.Secret), member.Namespace, member.Name)
	return s.store.SkipIfSecretsForbidden(member, err)
}

// choose runs the guards over the former members.
func choose(f facts, dropped []object.Object) DeleteOrKeep {
	f.keptAre = "still in the set"
	once := []guard{keepIfHoldsData, keepIfHelmOwns, keepIfControllerCreated, keepIfMounted, keepIfOwnsClaims}
	return chooseBy(f, dropped, once, keepIfContainsMember, keepIfNotPlanned)
}

// chooseBy runs some guards once, and then the others until they keep no more, because each object that is kept may need its
// namespace, its CRD or its owner to be kept too.
func chooseBy(f facts, dropped []object.Object, once []guard, repeated ...guard) DeleteOrKeep {
	choice := DeleteOrKeep{Delete: dropped}
	f.kept = slices.Clip(f.kept)
	spareBy := func(g guard) (some bool) {
		choice.Delete = slices.DeleteFunc(choice.Delete, func(live object.Object) bool {
			reason := g(f, live)
			if reason != "" {
				choice.Keep = append(choice.Keep, KeptObject{live, reason})
				f.kept = append(f.kept, live)
				some = true
			}
			return reason != ""
		})
		return some
	}
	for _, g := range once {
		spareBy(g)
	}
	for slices.ContainsFunc(repeated, spareBy) {
	}
	return choice
}

func keepIfNotPlanned(f facts, live object.Object) string {
	if !f.permits(live.Ref(), mutation.Delete) && !live.IsTerminating() {
		return "the plan does not delete it"
	}
	return ""
}
