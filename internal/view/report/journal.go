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

// reporter has the state for building a report from a journal.
type reporter struct {
	*journal.Journal
	redactor *redact.Redactor
	forPlan  bool
	// ambiguous is the set of task names and actions that several tasks share. The report adds the file and line to
	// those.
	ambiguous      map[[2]string]bool
	clusters       clusters
	clusterNames   map[journal.Server]string
	calls          map[string][]*journal.PluginCall // the module calls, by the key of their step
	changes        map[*journal.PluginCall][]clusterChanges
	changedObjects changedObjects
}

// clusterChanges are the changes that one module call made in one cluster. A shell command can write to several
// clusters.
type clusterChanges struct {
	cluster string
	changes []mutation.Change
}

func newReporter(j *journal.Journal, forPlan bool) reporter {
	calls := j.CallsByStep()
	r := reporter{
		Journal: j, redactor: RedactorForRun(j), forPlan: forPlan, ambiguous: ambiguousNames(j.Steps), clusters: clustersOf(j, calls),
		calls: calls, changes: map[*journal.PluginCall][]clusterChanges{}, changedObjects: changedObjects{},
		clusterNames: map[journal.Server]string{},
	}
	for _, call := range j.Calls {
		if !r.isShown(call) {
			continue
		}
		var names []string
		entries := map[string][]journal.Entry{}
		for _, e := range call.Entries {
			name := r.clusterName(e.Server)
			if entries[name] = append(entries[name], e); len(entries[name]) == 1 {
				names = append(names, name)
			}
		}
		for _, name := range names {
			r.changes[call] = append(r.changes[call], clusterChanges{name, journal.NetChanges(entries[name])})
		}
	}
	return r
}

func (r reporter) isShown(call *journal.PluginCall) bool { return !r.forPlan || !call.AlwaysCheck }

func (r reporter) clusterName(server journal.Server) string {
	if _, isKnown := r.clusterNames[server]; !isKnown {
		r.clusterNames[server] = r.redactor.MaskDistinctiveSecrets(r.clusters.name(server))
	}
	return r.clusterNames[server]
}

// FromJournal builds the report of a playbook run. It collects the secrets of the whole run before masking anything, so
// the order of the tasks does not matter. If forPlan is set, it omits tasks with check_mode: true, and masks secrets
// even under show_secrets.
func FromJournal(j *journal.Journal, forPlan bool) Run { return fromJournal(j, forPlan, true) }

// fromJournal is FromJournal. Without withDiffs it leaves out the changes, which take most of the time.
func fromJournal(j *journal.Journal, forPlan, withDiffs bool) Run {
	r := newReporter(j, forPlan)
	review := j.FindUnpreviewedTasks()
	run := Run{
		Ended: j.IsComplete(), Skipped: r.steps(review.Skipped), Unguarded: r.steps(review.Unguarded),
		MayRun: r.withReasons(review.MayRun), Incomplete: r.withReasons(review.Incomplete), FileTasks: r.steps(review.Files),
	}
	run.Uncompared = uncomparedObjects(j.Calls)
	run.HostStops, run.Failures = r.stops()
	run.Rights, run.isReal = r.rights(), !j.Check
	if !withDiffs {
		clear(r.changes)
	}
	run.Header = Header{Clusters: r.clusters.shown(r.redactor), Time: j.Started}
	for _, playbook := range j.Playbooks {
		run.Header.Playbooks = append(run.Header.Playbooks, r.redactor.MaskDistinctiveSecrets(playbook))
	}
	for _, step := range sortedSteps(j.Steps) {
		calls := slices.DeleteFunc(slices.Clone(r.calls[step.Key]), func(call *journal.PluginCall) bool { return !r.isShown(call) })
		unknowns := r.unknownOf(calls)
		if section := r.section(step, calls); !section.isEmpty() {
			markUnknown(section.Changes, unknowns)
			run.Tasks = append(run.Tasks, section)
		}
		if step.HasUntil && slices.ContainsFunc(calls, func(call *journal.PluginCall) bool { return call.AssumedWait }) {
			run.AssumedWaits = append(run.AssumedWaits, r.step(step))
		}
		run.Unknown = append(run.Unknown, unknowns...)
	}
	r.changedObjects.setNetImpacts()
	if end := j.StageEnd; end != nil {
		run.StageEnd = &r.withReasons([]journal.StepWithReason{{Step: end, Reason: end.StageEndReason}})[0]
		run.StageEnd.Location = end.Location
	}
	for _, warning := range slices.Sorted(maps.Keys(j.Warnings)) {
		run.Warnings = append(run.Warnings, r.redactor.MaskDistinctiveSecrets(warning))
	}
	run.AssumedObjects = assumedObjects(j.Calls)
	return run
}

// RedactorForRun returns a redactor that masks every secret that any task of the run has seen.
func RedactorForRun(j *journal.Journal) *redact.Redactor {
	redactor := &redact.Redactor{}
	redactor.Secrets.Add(slices.Collect(maps.Keys(j.Passwords))...)
	for _, call := range j.Calls {
		redactor.Secrets.Import(call.Secrets)
		for _, e := range slices.Concat(call.Entries, call.DiscardedEntries) {
			redactor.Secrets.AddFromObjects(e.Before, e.ObjectAfter(), e.PreviousHook)
			redactor.Secrets.AddCredentialLikeValues(e.Before, e.ObjectAfter())
			if call.NoLog {
				redactor.Secrets.AddNoLogEdit(e.Before, e.Request.Object)
			}
		}
	}
	return redactor
}

// sortedSteps sorts steps by task and then by host. Ansible's forks finish in any order, and reports should be the same
// from run to run.
func sortedSteps(steps []*journal.Step) []*journal.Step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *journal.Step) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Host, b.Host))
	})
}

func (r reporter) step(s *journal.Step) Step {
	step := Step{Task: r.redactor.MaskDistinctiveSecrets(s.Name), Host: s.Host, Action: s.Action}
	if r.ambiguous[[2]string{s.Name, s.Action}] {
		step.Location = s.Location
	}
	return step
}

func ambiguousNames(steps []*journal.Step) map[[2]string]bool {
	places, ambiguous := map[[2]string]string{}, map[[2]string]bool{}
	for _, s := range steps {
		name := [2]string{s.Name, s.Action}
		if place, seen := places[name]; seen && place != s.Location {
			ambiguous[name] = true
		}
		places[name] = s.Location
	}
	return ambiguous
}

func (r reporter) steps(steps []*journal.Step) (shown []Step) {
	for _, s := range sortedSteps(steps) {
		shown = append(shown, r.step(s))
	}
	return slices.Compact(shown)
}

func (r reporter) withReasons(findings []journal.StepWithReason) (shown []Step) {
	for _, finding := range findings {
		step := r.step(finding.Step)
		if step.Reason = r.redactor.MaskDistinctiveSecrets(finding.Reason); !slices.Contains(shown, step) {
			shown = append(shown, step)
		}
	}
	return shown
}

func (s TaskReport) isEmpty() bool {
	return len(s.Changes)+len(s.Releases)+len(s.Drift)+len(s.Warnings) == 0 && !s.Failed
}

func (r reporter) section(step *journal.Step, calls []*journal.PluginCall) TaskReport {
	s := TaskReport{
		Play: r.redactor.MaskDistinctiveSecrets(step.Play), Task: r.step(step).Task, Host: step.Host,
		Check: step.Check, Changes: []change.Entry{},
	}
	s.Failed = step.IsHawserModule && step.Failed
	for _, call := range calls {
		s.Check = s.Check || call.Check
		display := change.DisplaySettings{
			Redactor: r.redactor, HiddenFields: call.HiddenFields, ShowSecrets: call.ShowSecrets && !r.forPlan,
		}
		var entries []change.Entry
		for _, made := range r.changes[call] {
			for i, shown := range display.MaskAndDiffAll(made.changes) {
				own := change.RenderEntries([]change.Change{shown}) // This gives several entries if an update also deletes dependants.
				for j := range own {
					own[j].Cluster = made.cluster
				}
				// Each retry of an until loop may report the same change again.
				if step.HasUntil && slices.ContainsFunc(s.Changes, isSameChangeAs(own[0])) {
					continue
				}
				r.changedObjects.add(&own[0], made.changes[i], display, call)
				entries = append(entries, own...)
			}
		}
		if s.Changes = append(s.Changes, entries...); !call.NoLog {
			r.addNotices(&s.Notices, call)
		}
	}
	if s.Hidden = len(s.Changes) > 0 && slices.ContainsFunc(calls, func(call *journal.PluginCall) bool { return call.NoLog }); s.Hidden {
		for i, e := range s.Changes {
			s.Changes[i] = forNoLog(e)
		}
	}
	return s
}

func isSameChangeAs(e change.Entry) func(change.Entry) bool {
	return func(other change.Entry) bool {
		return other.Ref == e.Ref && other.Cluster == e.Cluster && other.Action == e.Action
	}
}

func (r reporter) addNotices(all *journal.Notices, more *journal.PluginCall) {
	cluster := ""
	if len(more.Servers) == 1 {
		cluster = r.clusterName(more.Servers[0])
	}
	for _, release := range more.Releases {
		if release.Cluster = cluster; !slices.Contains(all.Releases, release) {
			all.Releases = append(all.Releases, release)
		}
	}
	for _, drift := range more.Drift {
		drift.Cluster = cluster
		isSame := func(drifted mutation.Drift) bool { return drifted.Ref == drift.Ref && drifted.Cluster == cluster }
		if !slices.ContainsFunc(all.Drift, isSame) {
			all.Drift = append(all.Drift, drift)
		}
	}
	redundant := more.RedundantWarnings
	if !more.AlwaysCheck { // The report does not list what such a task could not read.
		redundant = slices.Concat(redundant, uncomparedWarnings(more.Entries))
	}
	for _, warning := range redundant {
		all.RedundantWarnings = append(all.RedundantWarnings, r.redactor.MaskDistinctiveSecrets(warning))
	}
	for _, warning := range more.Warnings {
		if warning = r.redactor.MaskDistinctiveSecrets(warning); !slices.Contains(all.Warnings, warning) {
			all.Warnings = append(all.Warnings, warning)
		}
	}
}

func assumedObjects(calls []*journal.PluginCall) (refs []object.Ref) {
	for _, call := range calls {
		if !call.NoLog {
			refs = append(refs, call.AssumedObjects...)
		}
	}
	return object.SortedRefs(refs)
}
