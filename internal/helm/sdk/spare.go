package sdk

import (
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// sparing holds the reasons to leave an object that Helm would delete.
type sparing struct {
	// undoing is set once a run has failed. Helm then deletes all that the new revision has and the
	// old one lacks, also what the run has only adopted, or never reached. No preview names that.
	undoing bool
	existed map[string]bool // by ID, the objects that were there before the run
	staying []object.Ref
	home    string // the namespace of the record, if that stays
}

func (s sparing) reason(r revision.Release, live object.Object) string {
	held := slices.IndexFunc(s.staying, live.Holds)
	switch {
	case s.undoing && s.existed[live.Ref().ID()]:
		return "it was there before this run"
	case r.OtherOwner(live) != "":
		return "it belongs to " + r.OtherOwner(live)
	case held >= 0:
		return fmt.Sprintf("it holds %s, which stays", s.staying[held])
	case live.GroupKind() == object.Namespace && live.Name() == s.home:
		return "it holds the record of the release"
	}
	return ""
}

// noteExisting remembers which objects of the latest manifest were there before the run.
func (s *session) noteExisting() {
	if s.records.wrote {
		return
	}
	for _, address := range s.built {
		if !address.Complete() {
			continue
		}
		if live, _ := s.bridge.Read(address); live != nil { // Helm reports what cannot be read.
			s.existed[address.ID()] = true
		}
	}
}

// deletable returns those of doomed that may go, and warns of the others. wanted is what an upgrade
// or a rollback writes in their place.
func (s *session) deletable(doomed, wanted kube.ResourceList, recordStays bool) kube.ResourceList {
	if len(doomed) == 0 || areHooks(doomed) {
		return doomed
	}
	rules := sparing{undoing: s.records.undoing.Load(), existed: s.existed, staying: slices.Clone(s.kept)}
	if recordStays {
		rules.home = s.client.Release.Namespace
	}
	for _, address := range addressesOf(wanted) {
		rules.staying = append(rules.staying, address.Ref)
	}
	found := map[*resource.Info]object.Object{}
	for _, info := range doomed {
		if address := addressOf(info); address.Complete() {
			found[info], _ = s.bridge.Read(address) // The deletion reports what cannot be read.
		}
		if live := found[info]; live != nil &&
			(live.Annotation(kube.ResourcePolicyAnno) == kube.KeepPolicy || s.client.Release.OtherOwner(live) != "") {
			rules.staying = append(rules.staying, live.Ref())
		}
	}
	return doomed.Filter(func(info *resource.Info) bool {
		live := found[info]
		if live == nil {
			return true
		}
		reason := rules.reason(s.client.Release, live)
		if reason != "" {
			s.spared[live.Ref().ID()] = true
			s.client.Warn(fmt.Sprintf("%s: %s is not deleted, because %s", s.client.Release, live.Ref(), reason))
		}
		return reason == ""
	})
}
