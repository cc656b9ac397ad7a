package module

import (
	"cmp"
	"context"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/run"
)

var k8sPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary: "Create, update and delete Kubernetes objects",
	Description: "Brings objects to the state that their definitions describe. " +
		"In a definition, `null` means that the field is absent.\n\n" +
		"Check mode is the same work with the server's dry run. In diff mode, each object that changes gets a diff with its name.\n\n" +
		"A `TokenRequest` that is named after a service account gives a token in `result.status.token`. " +
		"It stores nothing, so it is `ok`; check mode gives a placeholder.",
	Examples: `- name: Create a namespace
  hawser.k8s.k8s:
    kind: Namespace
    name: shop

- name: Apply a folder of manifests, and wait for the rollouts
  hawser.k8s.k8s:
    src: manifests/
    namespace: shop
    apply: true
    wait: true
    wait_together: true

- name: Render templates, and delete what they no longer define
  hawser.k8s.k8s:
    template: [web.yml.j2, worker.yml.j2]
    namespace: shop
    apply: true
    prune: true
    set_name: shop

- name: Remove a label
  hawser.k8s.k8s:
    state: patched
    kind: Namespace
    name: shop
    definition:
      metadata:
        labels:
          retired: null

- name: Delete by label
  hawser.k8s.k8s:
    state: absent
    kind: Job
    namespace: shop
    label_selectors: [purpose=migration]
`,
	Returns: []task.ReturnValueDoc{
		{
			Name: "result",
			Type: "raw",
			When: "always",
			Description: "The object, or the server's answer to its deletion. With several objects, " +
				"`result.results` holds one entry for each, in input order, with `changed`, `method`, `result` and the other keys below. " +
				"For a delete by selector it is a list.",
		},
		{Name: "method", Type: "str", When: "for one object", Description: "`create`, `update`, `apply`, `replace` or `delete`."},
		{Name: "duration", Type: "int", When: "after a wait", Description: "The seconds spent waiting."},
		{
			Name: "diff",
			Type: "raw",
			When: "in diff mode",
			Description: "For one object, `before` and `after` as mappings of the changed fields. " +
				"For several, a list with YAML text for each object that changes.",
		},
		{
			Name: "leftover_fields",
			Type: "list",
			When: "when an apply first meets an object",
			Description: "Fields that the definition lacks and that Hawser, kubernetes.core or kubectl wrote, " +
				"in the syntax of `hidden_fields`.",
		},
		{
			Name:        "pruned",
			Type:        "list",
			When:        "with `prune`",
			Description: "The `apiVersion`, `kind`, `namespace` and `name` of each object that was pruned.",
		},
		{
			Name:        "error",
			Type:        "raw",
			When:        "on failure",
			Description: "The HTTP status. For an object that failed under `continue_on_error`, a mapping with `msg` and `reason`.",
		},
		{
			Name:        "reason",
			Type:        "str",
			When:        "when the server refused",
			Description: "The HTTP phrase, such as `Unprocessable Entity`; `status` has the code.",
		},
	},
	New:     func() task.Runner { return &k8s{} },
	Phrases: attachedPhrases,
}

type k8s struct {
	auth ConnectionOptions
	identityOptions
	definitionOptions
	waitOptions
	options reconcile.Options

	state          string
	template       any
	generateName   string
	appendHash     bool
	labelSelectors []string
	deleteAll      bool
	deleteOptions  *deleteOptions
	validate       *validate
	hiddenFields   []string
	showSecrets    bool
	concurrency    int64
	waitTogether   bool
	prune          bool
	set            prune.Options
}

type deleteOptions struct {
	gracePeriod   *int64
	propagation   string
	preconditions *preconditions
}

type preconditions struct{ resourceVersion, uid string }

type validate struct {
	failOnError, strict bool
	version             string
}

func (m *k8s) Declare(s *option.Set) {
	o := &m.options
	s.StringVar(&m.state, "state", "`present` creates or updates, `patched` updates but does not create, and `absent` deletes.").
		Default("present").Choices("present", "absent", "patched")
	m.identityOptions.declare(s)
	m.definitionOptions.declare(s)
	s.RawVar(&m.template, "template",
		"Jinja templates of manifests, found on the controller as the template module finds them: a path, a mapping with `path`, "+
			"or a list of those. A mapping may also set `newline_sequence`, `block_start_string`, `block_end_string`, "+
			"`variable_start_string`, `variable_end_string`, `trim_blocks` and `lstrip_blocks`.")
	s.StringVar(&m.generateName, "generate_name",
		"A prefix for a random name, used for an object that has no name. Each run creates a new object.")
	s.BoolVar(&m.appendHash, "append_hash",
		"Whether to add a hash of its content to the name of a ConfigMap or Secret. The hash ignores `stringData` and `binaryData`.").
		Default(false)
	s.StringsVar(&m.labelSelectors, "label_selectors",
		"With `state: absent` and no name, what to delete: in `namespace`, or in every namespace without it. "+
			"With other states, which of the definitions to use.")
	s.BoolVar(&o.Apply, "apply",
		"Whether to apply as `kubectl apply` does, which also removes the fields that an earlier apply set and this one does not. "+
			"It works at any object size. It wins over `force`, and creates even under `state: patched`.").Default(false)
	option.DictVar(s, &o.ServerSide, "server_side_apply", "Makes `apply` a server-side apply.",
		func(s *option.Set, ssa *converge.ServerSideOptions) {
			s.StringVar(&ssa.FieldManager, "field_manager", "The name that owns the applied fields.").Required()
			s.BoolVar(&ssa.ForceConflicts, "force_conflicts",
				"Whether to take over, or with `null` remove, fields that another manager owns.").
				Default(false)
		})
	s.BoolVar(&o.TakeOwnership, "take_ownership",
		"With `apply`, whether to remove the fields that the definition lacks and that Hawser, kubernetes.core or kubectl wrote.").
		Default(false)
	s.BoolVar(&o.Force, "force",
		"Whether to replace an existing object whole. "+
			"What the server assigned is kept, and so are finalizers and owner references unless the definition names them.").Default(false)
	s.BoolVar(&o.Recreate, "recreate",
		"Whether to delete and create an object when an immutable field changes. The new object must be valid first. "+
			"Claims, volumes, namespaces and CRDs are never recreated.").Default(false)
	s.StringsVar(&o.MergeTypes, "merge_type", "The patch types to try, in order. By default a strategic merge, then a JSON merge.").
		Choices("merge", "strategic-merge")
	s.StringVar(&o.Subresource, "subresource",
		"Patch only this part of an object that exists: its `status`, or its replicas, given as `spec.replicas`.").
		Choices("status", "scale")
	s.BoolVar(&m.deleteAll, "delete_all",
		"With `state: absent` and no name or definition, "+
			"whether to delete every object of `kind` in `namespace` that `label_selectors` match.").Default(false).Aliases("all")
	option.DictVar(s, &m.deleteOptions, "delete_options", "Options for `state: absent`.", func(s *option.Set, d *deleteOptions) {
		s.OptionalIntVar(&d.gracePeriod, "gracePeriodSeconds", "How long a pod has to stop.")
		s.StringVar(&d.propagation, "propagationPolicy", "What happens to the object's dependents.").
			Choices("Foreground", "Background", "Orphan")
		option.DictVar(s, &d.preconditions, "preconditions", "What the object must have to be deleted.",
			func(s *option.Set, p *preconditions) {
				s.StringVar(&p.resourceVersion, "resourceVersion", "Its resource version.")
				s.StringVar(&p.uid, "uid", "Its UID.")
			})
	})
	s.BoolVar(&m.prune, "prune", "Whether to delete what an earlier run of `set_name` applied and this one does not.").Default(false)
	s.StringVar(&m.set.Name, "set_name",
		"The name of the set to prune, and of the ConfigMap that records it: in `namespace`, else the context's namespace, else `default`.")
	s.StringsVar(&m.set.Kinds, "prune_kinds", "Kinds that hold data and may be pruned all the same.").Choices(prune.DataBearingKinds...)
	s.BoolVar(&m.set.TakeOver, "take_over_set",
		"Whether this task takes the set over from another task or host, and objects over from another set.").Default(false)
	option.DictVar(s, &m.validate, "validate",
		"How the server treats unknown fields. That needs Kubernetes 1.25 or newer.", func(s *option.Set, v *validate) {
			s.BoolVar(&v.failOnError, "fail_on_error",
				"Whether an unknown field fails the task, even under `continue_on_error`. Otherwise it is a warning.")
			s.BoolVar(&v.strict, "strict", "Whether to look for unknown fields at all.").Default(true)
			s.StringVar(&v.version, "version", "Not used: the server validates against its own version.")
		})
	s.BoolVar(&o.Preflight, "preflight", "Whether to dry-run every object first, and write nothing if one would be refused.").Default(false)
	s.BoolVar(&o.ContinueOnError, "continue_on_error",
		"Whether to go on after an object fails. The task then succeeds, and the object's result has an `error`.").Default(false)
	s.IntVar(&m.concurrency, "concurrency",
		"How many objects to work on at once. With 1 they go strictly as written. "+
			"Otherwise ten or fewer go one at a time, and more go in stages, namespaces and CRDs first. "+
			"With a history, 32 becomes 64.").
		Default(reconcile.DefaultConcurrency)
	m.waitOptions.declare(s)
	m.declareWaitFor(s)
	s.BoolVar(&m.waitTogether, "wait_together",
		"Whether to write every object first and then wait for all of them, within one `wait_timeout`. It implies `wait`. "+
			"With `wait` alone, objects go as written and each holds back the next.").Default(false)
	declareHiddenFields(s, &m.hiddenFields)
	s.BoolVar(&m.showSecrets, "show_secrets", "Whether diffs show the values of Secrets.").Default(false)
	m.auth.Declare(s)
	s.MutuallyExclusive("template", "resource_definition")
	s.MutuallyExclusive("template", "src")
	s.MutuallyExclusive("merge_type", "apply")
	s.MutuallyExclusive("name", "generate_name")
}

func (m *k8s) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if err := m.completeOptions(t); err != nil {
		return nil, err
	}
	documents, err := m.documents(ctx, t)
	if err != nil {
		return nil, err
	}
	if m.prune && m.joined != nil {
		return nil, prune.IncompleteManifestsError(m.joined)
	}
	client, err := m.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	if m.prune {
		m.set.Namespace = cmp.Or(m.namespace, client.Config().Namespace, "default")
		m.options.Prune = &m.set
	}
	m.checkValidation(ctx, t, client)
	entries, targets, err := m.selectTargets(ctx, t, client, documents)
	if err != nil {
		return nil, err
	}
	report, err := reconcile.Run(ctx, client, targets, m.options)
	return m.result(t, entries, report, err), err
}
