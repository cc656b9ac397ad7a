package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// displayFlags holds the flags that control what a diff shows.
type displayFlags struct {
	hiddenFields []string
	showSecrets  bool
	display      change.DisplaySettings
}

func (s *displayFlags) addFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&s.hiddenFields, "hidden-fields", nil,
		"a field to leave out of diffs, such as metadata.annotations[example.com/key]; may be repeated")
	command.Flags().BoolVar(&s.showSecrets, "show-secrets", false, "show the values of Secrets in diffs")
}

// addConcurrencyFlags adds --concurrency and --continue-on-error.
func addConcurrencyFlags(command *cobra.Command, options *reconcile.Options) {
	command.Flags().IntVar(&options.Concurrency, "concurrency", reconcile.DefaultConcurrency,
		"how many objects to work on at once; ten or fewer go one at a time, and 1 keeps the written order")
	command.Flags().BoolVar(&options.ContinueOnError, "continue-on-error", false, "go on after an object fails; the exit code is still 2")
}

func (s *displayFlags) complete(options *reconcile.Options, console *Console) error {
	if options.Concurrency < 1 {
		return errors.New("--concurrency must be 1 or more")
	}
	s.display.Redactor = console.Redactor
	err := s.display.Configure(s.hiddenFields, s.showSecrets)
	options.Hidden = s.display.HiddenFields
	return err
}

// writeFlags holds the flags of diff and apply, which mirror the k8s module's options.
type writeFlags struct {
	inputFlags
	displayFlags
	options           reconcile.Options
	serverSide        bool
	serverSideOptions converge.ServerSideOptions
	validate          string
	prune             bool
	set               prune.Options
}

var validations = map[string]string{"strict": metav1.FieldValidationStrict, "warn": "", "ignore": metav1.FieldValidationIgnore}

func (w *writeFlags) addFlags(command *cobra.Command) {
	w.inputFlags.addFlags(command)
	w.displayFlags.addFlags(command)
	addConcurrencyFlags(command, &w.options)
	flags := command.Flags()
	o := &w.options
	flags.BoolVar(&w.serverSide, "server-side", false, "apply on the server's side")
	flags.StringVar(&w.serverSideOptions.FieldManager, "field-manager", cluster.FieldManager,
		"with --server-side, the name that owns the applied fields")
	flags.BoolVar(&w.serverSideOptions.ForceConflicts, "force-conflicts", false,
		"with --server-side, take over fields that another manager owns")
	flags.BoolVar(&o.Force, "force", false, "replace each object whole, instead of applying")
	flags.BoolVar(&o.TakeOwnership, "take-ownership", false,
		"remove fields that the manifests lack and that Hawser, kubernetes.core or kubectl wrote")
	flags.BoolVar(&o.Recreate, "recreate", false, "delete and create an object when an immutable field changes")
	flags.BoolVar(&o.Preflight, "preflight", false, "dry-run every object first, and write nothing if one would be refused")
	flags.StringVar(&w.validate, "validate", "warn", "what an unknown field does: strict, warn or ignore")
	flags.BoolVar(&w.prune, "prune", false, "delete what an earlier run of the set applied and this one does not")
	flags.StringVar(&w.set.Name, "set-name", "", "the name of the set to prune, and of the ConfigMap that records it")
	addPruneKindsFlag(command, &w.set.Kinds, "kinds that hold data and may be pruned all the same")
	flags.BoolVar(&w.set.TakeOver, "take-over-set", false, "take the set over from a playbook's task, and objects over from another set")
	_ = command.RegisterFlagCompletionFunc("validate",
		cobra.FixedCompletions([]string{"strict", "warn", "ignore"}, cobra.ShellCompDirectiveNoFileComp))
}

// open validates the flags, reads the manifests and connects to the cluster.
func (w *writeFlags) open(command *cobra.Command, p *progress) (*store.Connection, []reconcile.Target, error) {
	if err := w.check(command); err != nil {
		return nil, nil, err
	}
	o := &w.options
	o.State = reconcile.Present
	o.Apply = !o.Force
	o.FieldValidation = validations[w.validate]
	o.Warn = p.warn
	if w.serverSide {
		o.ServerSide = &w.serverSideOptions
	}
	if err := w.complete(o, p.console); err != nil {
		return nil, nil, err
	}
	client, targets, err := w.inputFlags.open(command.Context(), p)
	if err == nil && w.prune && w.joined != nil {
		err = prune.IncompleteManifestsError(w.joined)
	}
	if err == nil && w.prune {
		w.set.Namespace = client.Config().Namespace
		w.set.Owner = "the hawser command"
		o.Prune = &w.set
	}
	return client, targets, err
}

func (w *writeFlags) check(command *cobra.Command) error {
	given := command.Flags().Changed
	for _, pair := range [][2]string{
		{"field-manager", "server-side"}, {"force-conflicts", "server-side"},
		{"prune", "set-name"}, {"set-name", "prune"}, {"prune-kinds", "prune"}, {"take-over-set", "prune"},
	} {
		if given(pair[0]) && !given(pair[1]) {
			return fmt.Errorf("--%s needs --%s", pair[0], pair[1])
		}
	}
	_, validates := validations[w.validate]
	switch {
	case !validates:
		return fmt.Errorf("--validate must be strict, warn or ignore, not %q", w.validate)
	case w.options.Force && (w.serverSide || w.options.TakeOwnership):
		return errors.New("--force replaces objects whole, so it cannot be used with --server-side or --take-ownership")
	case w.prune && given("selector"):
		return errors.New("--prune cannot be used with --selector: it would delete the objects that the selector leaves out")
	}
	return checkPruneKinds(w.set.Kinds)
}

func addPruneKindsFlag(command *cobra.Command, kinds *[]string, usage string) {
	command.Flags().StringSliceVar(kinds, "prune-kinds", nil, usage+": "+strings.Join(prune.DataBearingKinds, ", "))
	_ = command.RegisterFlagCompletionFunc("prune-kinds",
		cobra.FixedCompletions(prune.DataBearingKinds, cobra.ShellCompDirectiveNoFileComp))
}

func checkPruneKinds(kinds []string) error {
	if slices.ContainsFunc(kinds, func(kind string) bool { return !slices.Contains(prune.DataBearingKinds, kind) }) {
		return fmt.Errorf("--prune-kinds takes only %s; other kinds are pruned anyway", strings.Join(prune.DataBearingKinds, ", "))
	}
	return nil
}
