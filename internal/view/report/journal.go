package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// reporter turns one journal into a Run.
type reporter struct {
	*journal.Journal
	redactor *redact.Redactor
	forPlan  bool
	// ambiguous has the names and actions that several tasks share.
	ambiguous map[[2]string]bool
}

// OfJournal returns the report of a playbook. It first learns every secret of the whole run, and masks
// only then, so the order of the tasks does not matter. A plan's report leaves out the tasks that a real
// run would only check too, and masks despite show_secrets.
func OfJournal(j *journal.Journal, forPlan bool) Run {
	r := reporter{j, RedactorOf(j), forPlan, ambiguousNames(j.Steps)}
	review := j.Review()
	run := Run{
		Ended: j.Complete(), Stops: r.stops(), Skipped: r.steps(review.Skipped), Unguarded: r.steps(review.Unguarded),
		MayRun: r.withReasons(review.MayRun), Incomplete: r.withReasons(review.Incomplete), Files: r.steps(review.Files),
	}
	run.Uncompared = uncomparedObjects(j.Calls)
	calls := map[string][]*journal.Call{}
	for _, call := range j.Calls {
		if !forPlan || !call.AlwaysCheck {
			calls[call.Step] = append(calls[call.Step], call)
		}
	}
	for _, step := range inOrder(j.Steps) {
		unknowns := unknownOf(calls[step.Key])
		if section := r.section(step, calls[step.Key]); !section.isEmpty() {
			markUnknown(section.Changes, unknowns)
			run.Tasks = append(run.Tasks, section)
		}
		if step.Until && slices.ContainsFunc(calls[step.Key], func(call *journal.Call) bool { return call.Assumed }) {
			run.Assumed = append(run.Assumed, r.step(step))
		}
		run.Unknown = append(run.Unknown, unknowns...)
	}
	if end := j.StageEnd; end != nil {
		run.StageEnd = &r.withReasons([]journal.Finding{{Step: end, Reason: end.EndsStage}})[0]
		run.StageEnd.Place = end.Place
	}
	for _, warning := range slices.Sorted(maps.Keys(j.Warnings)) {
		run.Warnings = append(run.Warnings, r.redactor.Text(warning))
	}
	run.AssumedObjects = assumedObjects(j.Calls)
	return run
}

// RedactorOf returns a redactor that knows all that a run has met.
func RedactorOf(j *journal.Journal) *redact.Redactor {
	redactor := &redact.Redactor{}
	redactor.Secrets.Add(slices.Collect(maps.Keys(j.Passwords))...)
	for _, call := range j.Calls {
		redactor.Secrets.Import(call.Secrets)
		for _, e := range slices.Concat(call.Entries, call.Forgotten) {
			redactor.Secrets.Learn(e.Before, e.State(), e.EarlierHook)
			redactor.Secrets.LearnByForm(e.Before, e.State())
			if call.NoLog {
				redactor.Secrets.ConcealEdit(e.Before, e.Request.Object)
			}
		}
	}
	return redactor
}

// inOrder sorts by host within a task: forks end in any order, and one run's report should read like the last one's.
func inOrder(steps []*journal.Step) []*journal.Step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *journal.Step) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Host, b.Host))
	})
}

func (r reporter) step(s *journal.Step) Step {
	step := Step{Task: r.redactor.Text(s.Name), Host: s.Host, Action: s.Action}
	if r.ambiguous[[2]string{s.Name, s.Action}] {
		step.Place = s.Place
	}
	return step
}

func ambiguousNames(steps []*journal.Step) map[[2]string]bool {
	places, ambiguous := map[[2]string]string{}, map[[2]string]bool{}
	for _, s := range steps {
		name := [2]string{s.Name, s.Action}
		if place, seen := places[name]; seen && place != s.Place {
			ambiguous[name] = true
		}
		places[name] = s.Place
	}
	return ambiguous
}

func (r reporter) steps(steps []*journal.Step) (shown []Step) {
	for _, s := range inOrder(steps) {
		shown = append(shown, r.step(s))
	}
	return slices.Compact(shown)
}

func (r reporter) withReasons(findings []journal.Finding) (shown []Step) {
	for _, finding := range findings {
		step := r.step(finding.Step)
		if step.Reason = r.redactor.Text(finding.Reason); !slices.Contains(shown, step) {
			shown = append(shown, step)
		}
	}
	return shown
}

// stops returns where each host stopped. Its earlier failures were rescued.
func (r reporter) stops() (stops []Step) {
	last := func(which func(*journal.Step) bool, reason string) {
		for _, s := range slices.Backward(r.Steps) {
			if which(s) {
				stop := r.step(s)
				if stop.Reason = cmp.Or(reason, s.Stop); reason != "" {
					stop.Host = "" // The whole run has stopped.
				} else if wanting := r.MissingValueReason(s); r.Check && s.Stop == "failed" && wanting != "" {
					stop.Reason += "; " + r.redactor.Text(wanting)
				}
				stops = append(stops, stop)
				return
			}
		}
	}
	for _, host := range r.Stopped {
		last(func(s *journal.Step) bool { return s.Host == host && s.Stop != "" }, "")
	}
	if !r.Ended {
		last(func(s *journal.Step) bool { return s.Standby == "" }, "interrupted or aborted")
	}
	return stops
}

func (s Section) isEmpty() bool {
	return len(s.Changes)+len(s.Releases)+len(s.Drift)+len(s.Warnings) == 0 && !s.Failed
}

func (r reporter) section(step *journal.Step, calls []*journal.Call) Section {
	s := Section{Play: r.redactor.Text(step.Play), Task: r.step(step).Task, Host: step.Host, Check: step.Check, Changes: []change.Entry{}}
	s.Failed = step.Ours && step.Failed
	for _, call := range calls {
		s.Check = s.Check || call.Check
		view := change.View{Redactor: r.redactor, Hidden: call.Hidden, ShowSecrets: call.ShowSecrets && !r.forPlan}
		entries := change.Entries(view.ShowAll(journal.Changes(call.Entries)))
		if step.Until { // Each attempt may say the same of an object.
			entries = slices.DeleteFunc(entries, func(e change.Entry) bool {
				return slices.ContainsFunc(s.Changes, func(said change.Entry) bool { return said.Ref == e.Ref && said.Action == e.Action })
			})
		}
		if s.Changes = append(s.Changes, entries...); !call.NoLog {
			r.addNotices(&s.Notices, call.Notices)
		}
	}
	if s.Hidden = len(s.Changes) > 0 && slices.ContainsFunc(calls, func(call *journal.Call) bool { return call.NoLog }); s.Hidden {
		for i, e := range s.Changes {
			s.Changes[i] = hidden(e)
		}
	}
	return s
}

func (r reporter) addNotices(all *journal.Notices, more journal.Notices) {
	for _, release := range more.Releases {
		if !slices.Contains(all.Releases, release) {
			all.Releases = append(all.Releases, release)
		}
	}
	for _, drift := range more.Drift {
		if !slices.ContainsFunc(all.Drift, func(said mutation.Drift) bool { return said.Ref == drift.Ref }) {
			all.Drift = append(all.Drift, drift)
		}
	}
	for _, warning := range more.Warnings {
		if warning = r.redactor.Text(warning); !slices.Contains(all.Warnings, warning) {
			all.Warnings = append(all.Warnings, warning)
		}
	}
}

// hidden is what a report says of a no_log task's change: its kind and action, and of a deletion also what is lost.
func hidden(e change.Entry) change.Entry {
	shown := change.Entry{Ref: e.Ref, Action: e.Action, Predicted: e.Predicted, Notes: []string{}}
	if destroys(e) {
		shown.Cascade = e.Cascade
		shown.Notes = append(shown.Notes, e.Cascade.Remarks()...)
	} else {
		shown.Ref = object.Ref{APIVersion: e.APIVersion, Kind: e.Kind, Name: redact.Masked}
	}
	return shown
}

func assumedObjects(calls []*journal.Call) (refs []object.Ref) {
	for _, call := range calls {
		if !call.NoLog {
			refs = append(refs, call.AssumedObjects...)
		}
	}
	return object.SortedRefs(refs)
}
