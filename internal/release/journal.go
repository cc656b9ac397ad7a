package release

import (
	"context"

	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/object"
)

// journal remembers each object as it was before a real run, and as the run's last write left it.
// So its account holds also after a failure or a rollback, and has nothing that controllers wrote.
type journal struct {
	ctx      context.Context
	target   *Target
	previous *Revision
	entries  map[*resource.Info]*entry
	byKey    map[string]*entry
	order    []*entry
}

type entry struct {
	step
	hook    bool
	touched bool
}

// notice reads the objects that a write is about to meet.
func (j *journal) notice(resources kube.ResourceList) {
	t := j.target
	if !t.Describe {
		return
	}
	if j.entries == nil {
		j.entries, j.byKey = map[*resource.Info]*entry{}, map[string]*entry{}
	}
	var unseen kube.ResourceList
	for _, info := range resources {
		o := objectOf(info)
		key := t.key(o) + " " + o.Annotation(helm.HookAnnotation)
		if j.byKey[key] == nil {
			j.byKey[key] = &entry{hook: o.Annotation(helm.HookAnnotation) != ""}
			unseen = append(unseen, info)
		}
		j.entries[info] = j.byKey[key]
	}
	_, _ = each(unseen, func(info *resource.Info) (struct{}, error) {
		if e := j.entries[info]; e.hook {
			e.step = t.hookStep(j.ctx, objectOf(info), j.previous)
		} else {
			e.before, _, _ = t.locate(j.ctx, objectOf(info)) // The write meets the same fault.
		}
		return struct{}{}, nil
	})
}

// written takes the server's answers, which Helm has put in place of the manifests.
func (j *journal) written(resources kube.ResourceList) {
	for _, info := range resources {
		if e, answer := j.entries[info], objectOf(info); e != nil && answer.UID() != "" {
			j.touch(e, answer)
		}
	}
}

func (j *journal) deleted(resources kube.ResourceList) {
	for _, info := range resources {
		if e := j.entries[info]; e != nil && !e.hook {
			j.touch(e, nil)
		}
	}
}

func (j *journal) touch(e *entry, after object.Object) {
	if !e.touched {
		e.touched, j.order = true, append(j.order, e)
	}
	if !e.hook {
		e.after = after
	}
}

// gone returns those of the objects that no longer exist, or are on their way.
func (j *journal) gone(resources kube.ResourceList) kube.ResourceList {
	return resources.Filter(func(info *resource.Info) bool {
		live, _, err := j.target.locate(j.ctx, objectOf(info))
		return err == nil && (live == nil || live.Terminating())
	})
}

func (j *journal) steps() []step {
	steps := make([]step, len(j.order))
	for i, e := range j.order {
		steps[i] = e.step
	}
	return steps
}
