package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/kubeconfig"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

var kubeconfigPlugin = task.Plugin{
	Kind: task.Module, Name: "kubeconfig", Diff: true,
	Summary: "Create and edit a kubeconfig file",
	Description: "Merges clusters, users and contexts into a kubeconfig by name. " +
		"The file is written only if its meaning changes, in one step and with mode 0600; its comments are then lost. " +
		"Tasks that edit one file at the same time take turns. No cluster is contacted.",
	Examples: `- name: Add a cluster, and make it the current one
  hawser.k8s.kubeconfig:
    path: ~/.kube/config
    clusters:
      - name: staging
        cluster: {server: "https://staging.example.com:6443"}
    users:
      - name: deployer
        user: {token: "{{ deployer_token }}"}
    contexts:
      - name: staging
        context: {cluster: staging, user: deployer}
    current_context: staging
`,
	Returns: []task.ReturnValueDoc{
		{
			Name:        "kubeconfig",
			Type:        "dict",
			When:        "success",
			Description: "The content, with credentials masked. To use it in another task, pass `dest`.",
		},
		{Name: "dest", Type: "str", When: "success", Description: "The file's path."},
	},
	New: func() task.Runner { return &kubeconfigFile{} },
}

type kubeconfigFile struct {
	path, dest, currentContext string
	preferences                map[string]any
	entries                    [len(entryKinds)][]kubeconfig.Entry
}

// entryKinds declares the settings of clusters, users and contexts that are validated and documented. Other settings
// are written as given.
var entryKinds = [...]struct {
	name    string
	declare func(*option.Set)
}{
	{"cluster", func(s *option.Set) {
		s.StringVar(new(string), "server", "The API server's URL, unless the entry has it already.").Required()
		s.StringVar(new(string), "certificate-authority", "A file of the authorities that may sign its certificate.")
		s.StringVar(new(string), "certificate-authority-data", "The same, in base64.")
		s.BoolVar(new(bool), "insecure-skip-tls-verify", "Whether to accept any certificate.")
		s.StringVar(new(string), "tls-server-name", "The name that its certificate must have.")
		s.StringVar(new(string), "proxy-url", "The URL of a proxy.")
	}},
	{"user", func(s *option.Set) {
		s.StringVar(new(string), "token", "A bearer token.")
		s.StringVar(new(string), "username", "The user name for basic authentication.")
		s.StringVar(new(string), "password", "The password for basic authentication.")
		s.StringVar(new(string), "client-certificate", "A client certificate file.")
		s.StringVar(new(string), "client-certificate-data", "The same, in base64.")
		s.StringVar(new(string), "client-key", "The certificate's key file.")
		s.StringVar(new(string), "client-key-data", "The same, in base64.")
		s.MapVar(new(map[string]any), "auth-provider", "An authentication provider, such as `oidc`.")
		s.MapVar(new(map[string]any), "exec", "A credential plugin.")
	}},
	{"context", func(s *option.Set) {
		s.StringVar(new(string), "cluster", "The cluster's name, unless the entry has it already.").Required()
		s.StringVar(new(string), "user", "The user's name, unless the entry has it already.").Required()
		s.StringVar(new(string), "namespace", "The default namespace.")
	}},
}

func (m *kubeconfigFile) Declare(s *option.Set) {
	s.StringVar(&m.path, "path", "The kubeconfig to start from. One that is missing counts as empty.").Required()
	s.StringVar(&m.dest, "dest", "The file to write. By default `path`.")
	for i, kind := range entryKinds {
		option.ListVar(s, &m.entries[i], kind.name+"s", "The "+kind.name+"s to add, change or remove.",
			func(s *option.Set, e *kubeconfig.Entry) {
				s.StringVar(&e.Name, "name", "The entry's name.").Required()
				s.StringVar(&e.Behavior, "behavior",
					"What to do with an entry of this name: `merge` into it at every depth, `replace` it, `keep` it as it is, "+
						"or `remove` it.").Default("merge").Choices("merge", "replace", "keep", "remove")
				settings := s.MapVar(&e.Settings, kind.name,
					"Its settings. Keys that are not listed here are written as given, and `null` removes a key.")
				settings.Suboptions = &option.Set{}
				kind.declare(settings.Suboptions)
			}).Default([]any{})
	}
	s.MapVar(&m.preferences, "preferences", "Settings to merge into `preferences`.").Default(map[string]any{})
	s.StringVar(&m.currentContext, "current_context", "The context to make current.")
}

func (m *kubeconfigFile) Run(_ context.Context, t *task.Task) (task.Result, error) {
	if m.path == "" {
		return nil, errors.New("path is empty")
	}
	disk, writes := t.WhereToWriteFiles()
	dest, err := t.Run.Shadow.PathForStat(text.ExpandPath(cmp.Or(m.dest, m.path)), true)
	if err != nil {
		return nil, err
	}
	if writes {
		if dest, err = disk.PathForWriting(text.ExpandPath(cmp.Or(m.dest, m.path)), shadow.File); err != nil {
			return nil, err
		}
		unlock, err := kubeconfig.Lock(dest)
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", dest, err)
		}
		defer unlock()
	}
	path, err := t.Run.Shadow.PathForStat(text.ExpandPath(m.path), true)
	if err != nil {
		return nil, err
	}
	config, err := kubeconfig.Read(path)
	if err != nil {
		return nil, err
	}
	before, err := kubeconfig.Read(dest)
	if err != nil {
		return nil, err
	}
	if config, err = m.edit(t, config); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	changed := before == nil || !object.Equal(before, config)
	if changed && writes {
		if err := kubeconfig.Write(dest, config); err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", dest, err)
		}
	}
	result := task.Result{"changed": changed, "dest": dest, "kubeconfig": redact.MaskKubeconfig(config, nil, "")}
	if changed && t.Diff {
		result["diff"] = map[string]any{
			"before_header": dest, "before": object.YAML(redact.MaskKubeconfig(before, config, " (before)")),
			"after_header": dest, "after": object.YAML(redact.MaskKubeconfig(config, before, " (after)")),
		}
	}
	return result, nil
}

func (m *kubeconfigFile) edit(t *task.Task, config object.Object) (_ object.Object, err error) {
	if config == nil {
		config = object.Object{
			"apiVersion":      "v1",
			"kind":            "Config",
			"clusters":        []any{},
			"users":           []any{},
			"contexts":        []any{},
			"current-context": "",
			"preferences":     map[string]any{},
		}
	}
	for i, kind := range entryKinds {
		for _, entry := range m.entries[i] {
			settings, err := entry.Apply(config, kind.name)
			if err == nil && settings != nil {
				declared := &option.Set{}
				kind.declare(declared)
				err = declared.ValidateAndConvert(settings)
			}
			if err != nil {
				return nil, fmt.Errorf("the %s %q: %w", kind.name, entry.Name, err)
			}
		}
	}
	if len(m.preferences) > 0 {
		if config, err = kubeconfig.Merge(config, object.Object{"preferences": m.preferences}); err != nil {
			return nil, err
		}
	}
	if m.currentContext != "" {
		config["current-context"] = m.currentContext
	}
	current := config.String("current-context")
	if current != "" && !slices.ContainsFunc(config.MapsAt("contexts"), func(c object.Object) bool { return c["name"] == current }) {
		t.Warnf("the current context, %s, is not among the contexts of this kubeconfig", current)
	}
	return config, nil
}
