// Package helm holds the Helm modules, each in its own file. The packages under internal/helm do the work.
package helm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/drift"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	"github.com/hawser-k8s/hawser/internal/run"
)

// Plugins returns the Helm modules.
func Plugins() []task.Plugin {
	plugins := []task.Plugin{
		helmPlugin, rollbackPlugin, testPlugin, infoPlugin, templatePlugin, repositoryPlugin,
		pullPlugin, registryAuthPlugin, pluginPlugin, pluginInfoPlugin,
	}
	for i := range plugins {
		plugins[i].Phrases = connectionPhrases
	}
	return plugins
}

var helmPlugin = task.Plugin{
	Kind: task.Module, Name: "helm", Group: "helm", Diff: true, Access: run.WritesObjects,
	Summary: "Install, upgrade or uninstall a Helm release",
	Description: "Makes real Helm releases through Helm's own library, so the `helm` command can take them over. " +
		"Neither that command nor helm-diff is needed.\n\nA release is upgraded when `force` is set, " +
		"its last revision is not `deployed`, or its chart version, values, rendered manifests or hooks differ. " +
		"Random values, the time and the revision number are no difference. " +
		"Diff mode shows every object that an install, upgrade or uninstall changes, with hooks and `crds/`.",
	Examples: `- name: Deploy from a repository
  hawser.k8s.helm:
    name: shop
    namespace: shop
    create_namespace: true
    chart_ref: shop
    chart_repo_url: https://charts.example.com
    chart_version: 1.4.2
    values: {replicas: 3}
    wait: true

- name: Deploy a local chart, and put back what was edited by hand
  hawser.k8s.helm:
    name: web
    namespace: shop
    chart_ref: "{{ playbook_dir }}/charts/web"
    values_files: [production.yaml]
    drift: correct

- name: Uninstall
  hawser.k8s.helm:
    name: shop
    namespace: shop
    state: absent
`,
	Returns: append([]task.ReturnValueDoc{
		{
			Name: "status",
			Type: "dict",
			When: "success, or a failure that leaves a release",
			Description: "The release's `name`, `namespace`, `revision`, `status`, `updated`, `chart`, `app_version`, " +
				"and the user's values as `values` and `release_values`. Null if there is no release. " +
				"A failed task has `***` for each value. " +
				"When check mode finds a change, it has only the last two keys, each holding `current` and `declared`.",
		},
		{Name: "diff", Type: "list", When: "diff mode", Description: "One entry for each object that changes."},
	}, commandReturns...),
	New: func() task.Runner { return &helmModule{} },
}

type helmModule struct {
	connection
	chart                  chartOptions
	spec                   release.Spec
	name, namespace, state string
	drift, postRenderer    string
	limits
	ignores                            []driftIgnore
	purge, showSecrets                 bool
	reset, reuse, resetThenReuseValues bool
}

type driftIgnore struct {
	kind, name string
	fields     []string
}

func (m *helmModule) Declare(s *option.Set) {
	spec := &m.spec
	s.StringVar(&m.name, "release_name", "The release's name.").Aliases("name").Required()
	s.StringVar(&m.namespace, "release_namespace", "The release's namespace.").Aliases("namespace").Required()
	s.StringVar(&m.state, "release_state", "Whether the release should be installed.").
		Aliases("state").Choices("present", "absent").Default("present")
	m.chart.declare(s)
	s.BoolVar(&m.chart.source.Insecure, "insecure_skip_tls_verify",
		"Whether to skip checking the certificate of the chart's server. For the API server, see `validate_certs`.").
		Aliases("skip_tls_certs_check").Default(false)
	s.BoolVar(&m.reset, "reset_values",
		"Whether an upgrade forgets the previous revision's values. When it is given as `true`, it wins over the two reuse options. "+
			"With `false` and no reuse option, the previous values are kept only if the task has none.").Default(true)
	s.BoolVar(&m.reuse, "reuse_values",
		"Whether an upgrade merges the task's values into the previous revision's, and keeps the previous chart's defaults.")
	s.BoolVar(&m.resetThenReuseValues, "reset_then_reuse_values", "Like `reuse_values`, but with the new chart's defaults.").Default(false)
	s.BoolVar(&spec.CreateNamespace, "create_namespace", "Whether an install creates the namespace if it is missing.").Default(false)
	s.BoolVar(&spec.SkipCRDs, "skip_crds",
		"Whether an install leaves out the chart's `crds/`. An upgrade applies them only with `upgrade_crds`.").Default(false)
	s.BoolVar(&spec.UpgradeCRDs, "upgrade_crds",
		"Whether to first apply the CRDs in `crds/` that are missing or differ. "+
			"None is ever deleted, and a version that is still stored is not dropped. Without it, a warning names them.").Default(false)
	s.BoolVar(&spec.SkipSchemaValidation, "skip_schema_validation", "Whether to skip checking values against the chart's schema.").
		Default(false)
	s.BoolVar(&spec.NoHooks, "disable_hook", "Whether to skip the chart's hooks.").Default(false)
	s.StringVar(&m.postRenderer, "post_renderer",
		"An executable that rewrites the manifests from standard input to standard output, or the name of a post-renderer plugin. "+
			"Only a plugin sees hooks.")
	s.BoolVar(&spec.Wait, "wait",
		"Whether to wait, as Helm 3 does, until Pods, workloads, claims and Services are ready, "+
			"or after an uninstall until the objects are gone.").Default(false)
	s.BoolVar(&spec.WaitForJobs, "wait_for_jobs", "With `wait` or `atomic`, whether to also wait until the release's Jobs have ended.").
		Default(false)
	m.limits.declare(s)
	s.BoolVar(&spec.Atomic, "atomic", "Whether to wait, and then roll a failed upgrade back or uninstall a failed install.").Default(false)
	s.BoolVar(&spec.CleanupOnFail, "cleanup_on_fail",
		"Whether a failed upgrade deletes the objects that it created. It cannot be used with `replace`.").Default(false)
	s.BoolVar(&spec.Force, "force",
		"Whether to upgrade even if nothing differs, and replace objects instead of patching them. It implies client-side apply.").
		Default(false)
	declareRecreate(s, spec)
	s.BoolVar(&spec.Replace, "replace",
		"Whether to install over a failed release instead of upgrading it. An uninstalled one is always installed over.").Default(false)
	s.BoolVar(&spec.TakeOwnership, "take_ownership", "Whether to adopt objects that exist and do not belong to the release.").Default(false)
	s.StringVar(&spec.ServerSide, "server_side",
		"Whether to use server-side apply. Without it, an install is client-side and an upgrade keeps the release's method; "+
			"`auto` differs only in making an install server-side.").Choices("auto", "true", "false")
	s.BoolVar(&spec.ForceConflicts, "force_conflicts", "Whether to take fields from other managers. It implies server-side apply.").
		Default(false)
	s.BoolVar(&m.purge, "purge", "Whether an uninstall also removes the release's history.").Default(true)
	s.StringVar(&m.drift, "drift",
		"What to do when the release needs no upgrade but its objects were deleted or edited: name the fields in a warning, "+
			"put them back without a new revision, fail, or not look. `fail` also stops an upgrade, which would undo the edits. "+
			"Fields that a controller has taken over are not drift.").Choices("warn", "correct", "fail", "ignore").Default("warn")
	option.ListVar(s, &m.ignores, "drift_ignore",
		"Edits that are meant. They are not drift, and `correct` leaves them alone. An upgrade still undoes them.",
		func(s *option.Set, e *driftIgnore) {
			s.StringVar(&e.kind, "kind", "The object's kind.").Required()
			s.StringVar(&e.name, "name", "Its name. Without one, every object of the kind is meant.")
			s.StringsVar(&e.fields, "fields",
				"The fields, in the syntax of `hidden_fields`. Without any, all edits and a deletion are excused.")
		})
	s.BoolVar(&m.showSecrets, "show_secrets", "Whether the diff, the chart's notes and the logs of hooks show the values of Secrets.").
		Default(false)
	m.connection.declare(s)
	s.RequiredIf("release_state", "present", "chart_ref")
	s.MutuallyExclusive("replace", "history_max")
	s.MutuallyExclusive("wait_timeout", "timeout")
}

func declareRecreate(s *option.Set, spec *release.Spec) {
	s.BoolVar(&spec.Recreate, "recreate",
		"Whether to delete and create an object whose immutable field changes, as the `k8s` module does. "+
			"Claims, volumes, namespaces, CRDs and objects with the `keep` policy are never recreated.").Default(false)
}

func (m *helmModule) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t, m.chart.addresses()...)
	defer home.Close()
	if err := m.buildSpec(t, home); err != nil {
		return nil, err
	}
	t.Secrets().AddFromHelmValues(m.chart.inline)
	outcome, err := m.apply(ctx, t, home)
	t.DisplaySettings.ShowSecrets = m.showSecrets
	if !m.showSecrets && outcome.Notes != "" {
		outcome.Notes = t.DisplaySettings.Redactor.MaskMessage(outcome.Notes)
	}
	t.Notices.Releases = outcome.ReleaseChanges()
	t.Notices.Drift = outcome.Drift
	t.Notices.RedundantWarnings = outcome.DriftWarnings
	if t.Check {
		outcome.Revision = outcome.Previous
		outcome.Changed = outcome.Changed && err == nil
	}
	result, err := m.commandLine().resultWithHeading(m.errorHeading(outcome), stdoutOf(m.name, outcome, t.Check || err != nil), err)
	showHookLogs(t, result, outcome.HookRuns)
	result["changed"] = outcome.Changed
	switch {
	case err != nil && outcome.Revision == nil:
	case err != nil:
		result["status"] = failedStatus(outcome.Revision)
	case t.Check && outcome.Changed:
		result["status"] = checkModeStatus(outcome.Revision)
	default:
		result["status"] = statusOf(outcome.Revision)
	}
	t.AddDiffList(result)
	return result, err
}

// buildSpec converts the options into the release's Spec, without the chart and values, which must be read from files.
func (m *helmModule) buildSpec(t *task.Task, home *home.Home) error {
	spec := &m.spec
	spec.KeepHistory = !m.purge
	spec.Drift = release.DriftPolicy(m.drift)
	for _, e := range m.ignores {
		ignore, err := drift.NewIgnoreRules(e.kind, e.name, e.fields)
		if err != nil {
			return fmt.Errorf("drift_ignore: %w", err)
		}
		spec.DriftIgnore = append(spec.DriftIgnore, ignore)
	}
	// reset_values is true by default, and that default must not cancel an explicit reuse_values.
	reset := m.reset && (t.Options.WasGiven("reset_values") || !m.reuse && !m.resetThenReuseValues)
	spec.Reuse = release.ValuesReuseModeFor(reset, m.reuse, m.resetThenReuseValues)
	return cmp.Or(m.applyTo(spec, home), spec.Validate())
}

func (m *helmModule) apply(ctx context.Context, t *task.Task, home *home.Home) (outcome release.Outcome, err error) {
	if err := m.chart.updateRepositories(ctx, home); err != nil {
		return outcome, err
	}
	manager, err := m.target(t, home, m.namespace, m.name)
	if err != nil {
		return outcome, err
	}
	spec := m.spec
	if m.state == "absent" {
		return manager.Uninstall(ctx, spec)
	}
	if spec.Chart, spec.Values, err = m.chart.load(ctx, home, t.Check); err != nil {
		return outcome, err
	}
	if spec.PostRenderer, err = charts.FindPostRenderer(ctx, home, m.postRenderer); err != nil {
		return outcome, err
	}
	return manager.InstallOrUpgrade(ctx, spec)
}
