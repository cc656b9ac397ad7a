package sdk

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// progress tracks the writes of one Helm action, to order and label them in the report and to name the objects that
// failed.
type progress struct {
	release  revision.Release
	previous *revision.Revision

	mu        sync.Mutex
	hook      string // the events of the hook that is being written, or "" for other objects
	positions map[reportSlot]int
	entries   []journal.Entry
	sources   map[string]string // the chart file of each object, by Release.ObjectKey
	refused   []object.Ref
	crds      []object.Object // the CRDs that were written and have not been waited for
}

// reportSlot identifies an object in the report's order. A hook and an ordinary object of the same name have different
// slots.
type reportSlot struct {
	id   string
	hook bool
}

func newProgress(release revision.Release, previous *revision.Revision) *progress {
	return &progress{release: release, previous: previous, positions: map[reportSlot]int{}, sources: map[string]string{}}
}

func (p *progress) noteSources(documents []revision.Document) {
	for _, d := range documents {
		if d.Source != "" {
			p.sources[p.release.ObjectKey(d.Object)] = d.Source
		}
	}
}

// expect fixes the objects' order in the report before they are written, because concurrent writes finish in any order.
func (p *progress) expect(targets []store.ResourceAndRef, hookEvents string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook = hookEvents
	for _, target := range targets {
		p.position(target.Ref)
	}
}

// position returns an object's place in the report. Places start at 1, after the CRDs from crds/. The caller holds the
// lock.
func (p *progress) position(ref object.Ref) int {
	at := reportSlot{ref.ID(), p.hook != ""}
	if p.positions[at] == 0 {
		p.positions[at] = len(p.positions) + 1
	}
	return p.positions[at]
}

func (p *progress) display(m mutation.Mutation) mutation.ReportDetails {
	p.mu.Lock()
	defer p.mu.Unlock()
	display := mutation.ReportDetails{Position: p.position(m.Ref), IsHelmWrite: true, HookEvents: p.hook, MayRecreate: m.MayRecreate}
	if p.hook != "" && m.Live == nil {
		display.PreviousHook = p.earlierHook(m.Ref)
	}
	return display
}

func (p *progress) record(e journal.Entry, err error) {
	if e.IsBookkeeping {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !e.MayHaveHappened() {
		if (!e.IsDeletion || !apierrors.IsNotFound(err)) && !slices.Contains(p.refused, e.Ref) {
			p.refused = append(p.refused, e.Ref)
		}
		return
	}
	if !e.IsRollback { // A write that was rejected before has now succeeded.
		p.refused = slices.DeleteFunc(p.refused, func(ref object.Ref) bool { return ref == e.Ref })
	}
	p.entries = append(p.entries, e)
	if e.Ref.GroupKind() == object.CRD && !e.IsDeletion && err == nil {
		p.crds = append(p.crds, e.After)
	}
}

// created reports whether this action's first write to the object created it.
func (p *progress) created(ref object.Ref) bool {
	i := slices.IndexFunc(p.entries, func(e journal.Entry) bool { return e.Ref.ID() == ref.ID() })
	return i >= 0 && p.entries[i].Before == nil
}

func (p *progress) takeCRDs() []object.Object {
	crds := p.crds
	p.crds = nil
	return crds
}

// explain prefixes Helm's error with the objects that the server rejected, and their chart files.
func (p *progress) explain(failure error) error {
	if failure == nil {
		return nil
	}
	var names []string
	for _, ref := range p.refused {
		if helmtext.ErrorNamesObject(failure, ref) || len(p.refused) == 1 {
			names = append(names, p.describe(ref))
		}
	}
	slices.Sort(names)
	if len(names) > 0 {
		return helmtext.WithHelm3Message(fmt.Errorf("%s: %w", strings.Join(slices.Compact(names), ", "), failure), failure.Error())
	}
	return failure
}

func (p *progress) describe(ref object.Ref) string {
	if source := p.sources[p.release.ObjectKeyOfRef(ref)]; source != "" {
		return fmt.Sprintf("%s (%s)", ref, source)
	}
	return ref.String()
}

// earlierHook returns a hook's definition in the previous revision, or nil.
func (p *progress) earlierHook(ref object.Ref) object.Object {
	if p.previous == nil {
		return nil
	}
	earlier, _ := revision.ParseHooks(p.previous, false) // Helm reports a hook that cannot be parsed.
	i := slices.IndexFunc(earlier, func(d revision.Document) bool { return p.release.ObjectKey(d.Object) == p.release.ObjectKeyOfRef(ref) })
	if i < 0 {
		return nil
	}
	p.release.SetObjectNamespace(earlier[i].Object, ref.Namespace != "")
	return earlier[i].Object
}
