package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/store"
)

// inProject makes the test's folder one with some manifests, and a kubeconfig whose server does not listen.
func inProject(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "kubeconfig")
	t.Setenv("HAWSER_RETRY_WINDOW", "0.01")
	t.Setenv("HAWSER_READ_ONLY", "")
	t.Setenv("HAWSER_HISTORY", "")
	for name, content := range map[string]string{
		"kubeconfig": `{current-context: a, contexts: [{name: a, context: {cluster: a, user: a, namespace: shop}}],
  clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}], users: [{name: a, user: {token: a}}]}`,
		"app.yaml":    "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}",
		"empty.yaml":  "# The generator printed nothing.",
		"joined.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\napiVersion: v1\nkind: Secret\nmetadata: {name: b}\n",
	} {
		Must(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func execute(command *cobra.Command, words string) error {
	command.SetArgs(strings.Fields(words))
	command.SetOut(io.Discard)
	command.SetErr(io.Discard)
	return command.Execute()
}

// noHelm keeps the undo commands from handing over to hawser-helm.
func noHelm(context.Context, *store.Store, undo.ReleaseRequest) ([]mutation.ReleaseChange, error) {
	return nil, errors.ErrUnsupported
}

func TestACommandLineIsRefusedBeforeAnyRequest(t *testing.T) {
	inProject(t)
	for name, c := range map[string]struct{ words, want string }{
		"no manifests": {"diff", "name the manifests with -f or -k"},
		"empty input is not the same as no change":   {"diff -f empty.yaml", "the input holds no objects"},
		"a selector that matches nothing":            {"diff -f app.yaml -l a=b", "no object matches the selector a=b"},
		"a namespace that the manifest contradicts":  {"diff -f app.yaml -n other", "is not in the namespace other"},
		"an unknown output format":                   {"diff -f app.yaml -o xml", "it must be one of text"},
		"an unknown validation":                      {"diff -f app.yaml --validate=no", "--validate must be strict, warn or ignore"},
		"a flag that needs another":                  {"diff -f app.yaml --force-conflicts", "--force-conflicts needs --server-side"},
		"a replace that is also an apply":            {"diff -f app.yaml --force --server-side", "--force replaces objects whole"},
		"pruning without a set":                      {"diff -f app.yaml --prune", "--prune needs --set-name"},
		"pruning with a selector":                    {"diff -f app.yaml --prune --set-name s -l a=b", "the selector leaves out"},
		"pruning with manifests that lost an object": {"diff -f joined.yaml --prune --set-name s", "pruning would delete the object"},
		"a kind that is pruned anyway": {
			"diff -f app.yaml --prune --set-name s --prune-kinds Pod", "--prune-kinds takes only",
		},
		"an apply with nobody to ask":              {"apply -f app.yaml", "there is no terminal to ask on"},
		"a read-only apply that skips the preview": {"apply -f app.yaml --yes --read-only", "which --yes skips"},
		"a plan with flags that would change it":   {"apply --plan p --force", "--force cannot be used with --plan"},
		"a timeout without a wait":                 {"apply -f app.yaml -y --wait-timeout 1s", "--wait-timeout needs --wait"},
		"a condition with an unknown status": {
			"apply -f app.yaml -y --wait-condition Ready=maybe", "--wait-condition must be like",
		},
		"a deletion with nobody to ask":        {"delete -f app.yaml", "there is no terminal to ask on"},
		"a deletion with an empty selector":    {"delete -f app.yaml -y --selector=", "would select every object"},
		"an unknown cascade":                   {"delete -f app.yaml -y --cascade all", "--cascade must be"},
		"Ansible's arguments without --":       {"playbook diff site.yml other.yml", "Ansible's own arguments after --"},
		"an unknown subcommand below the root": {"playbook dif", `unknown command "dif"`},

		"a history without a namespace":    {"playbook apply site.yml -y --history site", "write NAMESPACE/NAME"},
		"an empty history":                 {"playbook apply site.yml -y --history=", "write NAMESPACE/NAME"},
		"a limit without a history":        {"playbook apply site.yml -y --history-max 3", "--history-max needs --history"},
		"a negative limit":                 {"playbook apply site.yml -y --history a/b --history-max -1", "must not be negative"},
		"an undo on failure of nothing":    {"playbook apply site.yml -y --undo-on-failure", "--undo-on-failure needs --history"},
		"an undo without a history":        {"playbook undo", "give a history as NAMESPACE/NAME"},
		"a run that is no number":          {"playbook undo a/b latest", `"latest" is not the number of a run`},
		"run 0":                            {"playbook history a/b 0", `"0" is not the number of a run`},
		"a kind that an undo never spares": {"playbook undo a/b --prune-kinds Pod", "--prune-kinds takes only"},
	} {
		t.Run(name, func(t *testing.T) {
			console, root := NewConsole(io.Discard), &cobra.Command{Use: "hawser"}
			root.AddCommand(diffCommand(console), applyCommand(console), deleteCommand(console), PlaybookCommand(console, noHelm))
			refuseUnknownSubcommands(root)
			Contains(t, execute(root, c.words), c.want)
		})
	}
}

func TestFlagsBecomeTheOptionsOfTheModule(t *testing.T) {
	inProject(t)
	for words, want := range map[string]string{
		"":                                 `{"state":"present","apply":true,"concurrency":32}`,
		"--force":                          `{"state":"present","force":true,"concurrency":32}`,
		"--server-side --field-manager ci": `"serverSide":{"fieldManager":"ci"}`,
		"--validate strict":                `"fieldValidation":"Strict"`,
		"--prune --set-name s":             `"prune":{"name":"s","namespace":"shop","owner":"the hawser command"}`,
		"--prune --set-name s --prune-kinds Namespace": `"kinds":["Namespace"]`,
	} {
		var w writeFlags
		command := &cobra.Command{RunE: func(command *cobra.Command, _ []string) error {
			_, _, err := w.open(command, newProgress(NewConsole(io.Discard)))
			return err
		}}
		w.addFlags(command)
		Must(t, execute(command, "-f app.yaml "+words))
		Contains(t, w.options, want)
	}
}

func TestWaitFlags(t *testing.T) {
	waiting := func(together bool, condition *ready.Condition) *wait.Options {
		return &wait.Options{Timeout: 2 * time.Minute, Interval: 2 * time.Second, Together: together, Condition: condition}
	}
	for name, c := range map[string]struct {
		flags confirmation
		want  *wait.Options
	}{
		"nothing waits by default":       {confirmation{}, nil},
		"--wait writes everything first": {confirmation{wait: true}, waiting(true, nil)},
		"--wait-in-order waits for each": {confirmation{inOrder: true}, waiting(false, nil)},
		"a condition is True by default": {
			confirmation{condition: "Ready"}, waiting(true, &ready.Condition{Type: "Ready", Status: "True"}),
		},
		"a condition can have a status and a reason": {
			confirmation{condition: "Ready=false:Paused"},
			waiting(true, &ready.Condition{Type: "Ready", Status: "False", Reason: "Paused"}),
		},
	} {
		var options reconcile.Options
		c.flags.console, c.flags.timeout = NewConsole(io.Discard), 2*time.Minute
		Must(t, c.flags.prepare(&cobra.Command{}, &options))
		Equal(t, name, options.Wait, c.want)
	}
}
