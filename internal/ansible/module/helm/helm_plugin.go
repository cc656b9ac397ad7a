package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/plugin"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

var pluginPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_plugin", Group: "helm",
	Summary: "Install, update or remove a Helm plugin",
	Description: "Manages the same plugins as the `helm` command. The `helm` module uses downloader and post-renderer plugins; " +
		"it has no need of helm-diff.",
	Examples: `- name: Install a plugin from its Git repository
  hawser.k8s.helm_plugin:
    plugin_path: https://git.example.com/tools/helm-secrets
    plugin_version: v4.6.0
    verify: false
`,
	Returns: append([]task.ReturnValueDoc{rcReturn, {Name: "msg", Type: "str", When: "always", Description: "What happened."}},
		commandReturns...),
	New: func() task.Runner { return &pluginModule{} },
}

type pluginModule struct {
	name, path, version, state, keyring string
	verify                              bool
}

func (m *pluginModule) Declare(s *option.Set) {
	s.StringVar(&m.state, "state",
		"`present` installs `plugin_path` unless it is installed, `latest` updates `plugin_name`, and `absent` removes it.").
		Choices("absent", "present", "latest").Default("present")
	s.StringVar(&m.name, "plugin_name", "The name of an installed plugin.")
	s.StringVar(&m.path, "plugin_path", "A folder, an archive, or the URL of an archive, a Git repository or an OCI artifact.")
	s.StringVar(&m.version, "plugin_version", "The version to install from a Git repository. The default is the newest.")
	s.BoolVar(&m.verify, "verify",
		"Whether to verify the signature of an archive or OCI artifact. "+
			"A Git repository has none: it is refused if this is given as `true`, and otherwise installed with a warning.").Default(true)
	s.InputPathVar(&m.keyring, "keyring", "The public keys to verify with; by default `~/.gnupg/pubring.gpg`.")
	declareUnusedConnection(s)
	s.RequiredIf("state", "present", "plugin_path")
	s.RequiredIf("state", "absent", "plugin_name")
	s.RequiredIf("state", "latest", "plugin_name")
	s.MutuallyExclusive("plugin_name", "plugin_path")
}

func (m *pluginModule) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t, m.path)
	defer home.Close()
	if m.state == "present" {
		return m.install(ctx, t, home)
	}
	verb := "uninstall"
	done := "Plugin uninstalled successfully"
	missing := "Plugin not found or is already uninstalled"
	if m.state == "latest" {
		verb = "update"
		done = "Plugin updated successfully"
		missing = "Plugin not found"
	}
	installed := plugin.ListInstalled(home)
	if !slices.ContainsFunc(installed, func(p plugin.Plugin) bool { return p.Name == m.name }) {
		result := pluginList(installed)
		result["msg"] = missing
		return result, nil
	}
	return runPluginCommand(ctx, t, home, command{verb}, m.name, done)
}

func (m *pluginModule) install(ctx context.Context, t *task.Task, home *home.Home) (task.Result, error) {
	const done = "Plugin installed successfully"
	c := command{"install"}
	c.value("--version", m.version)
	c.value("--keyring", m.keyring)
	c.flag("--verify=false", !m.verify)
	path, err := t.Run.Shadow.PathForReading(text.ExpandPath(m.path))
	if err != nil {
		return nil, err
	}
	if !plugin.IsInstalledFrom(home, path) {
		result, err := runPluginCommand(ctx, t, home, c, path, done)
		if helmtext.IsUnverifiablePlugin(err) && !t.Options.WasGiven("verify") {
			t.Warnf("the plugin at %s has no signature to verify; set verify: false to accept that", m.path)
			result, err = runPluginCommand(ctx, t, home, append(c, "--verify=false"), path, done)
		}
		if !helmtext.IsPluginAlreadyInstalled(err) {
			return result, err
		}
	}
	result, _ := slices.Concat(command{"helm", "plugin"}, c, command{path}).resultWithCode("", errors.New("plugin already exists"))
	result["msg"] = "Plugin already exists"
	result["failed"] = false // Without this, Ansible would fail the task because rc is not zero.
	return result, nil
}

func runPluginCommand(ctx context.Context, t *task.Task, home *home.Home, c command, subject, done string) (task.Result, error) {
	var stdout, stderr string
	var err error
	if !t.Check {
		stdout, stderr, err = plugin.RunCommand(ctx, home, slices.Concat(c, command{"--", subject})...)
	}
	result, err := slices.Concat(command{"helm", "plugin"}, c, command{subject}).resultWithCode(stdout, err)
	result["stderr"] = stderr
	result["msg"] = done
	if err != nil {
		// Playbooks match the opening words, which are those of kubernetes.core.
		return result, fmt.Errorf("Failed to get Helm plugin %s: %s: %w", c[0], subject, err)
	}
	return result, nil
}
