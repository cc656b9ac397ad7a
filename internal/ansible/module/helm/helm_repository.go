package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
)

var repositoryPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_repository", Group: "helm",
	Summary: "Add or remove a Helm chart repository",
	Description: "Edits the same `repositories.yaml` as the `helm` command, and downloads a new repository's index. " +
		"To trust a private certificate authority, set `SSL_CERT_FILE` in the task's environment.",
	Examples: `- name: Add a repository
  hawser.k8s.helm_repository:
    name: example
    url: https://charts.example.com
`,
	Returns: []task.ReturnValueDoc{
		{Name: "command", Type: "str", When: "changed", Description: commandReturns[0].Description},
		{Name: "stdout", Type: "str", When: "changed", Description: commandReturns[1].Description},
		{Name: "stderr", Type: "str", When: "changed", Description: commandReturns[2].Description},
		{Name: "repo_name", Type: "str", When: "not changed", Description: "The name that the task gave."},
		{Name: "repo_url", Type: "str", When: "not changed", Description: "The URL that the task gave."},
	},
	New: func() task.Runner { return &repositoryModule{} },
}

type repositoryModule struct {
	entry repo.Entry
	state string
	force bool
}

func (m *repositoryModule) Declare(s *option.Set) {
	e := &m.entry
	s.StringVar(&e.Name, "repo_name", "The repository's name.").Aliases("name").Required()
	s.StringVar(&e.URL, "repo_url", "The repository's URL.").Aliases("url")
	s.StringVar(&m.state, "repo_state", "Whether the repository should be there.").
		Aliases("state").Choices("present", "absent").Default("present")
	s.StringVar(&e.Username, "repo_username", "The user name for basic authentication.").Aliases("username")
	s.StringVar(&e.Password, "repo_password", "The password for basic authentication. Helm keeps it in `repositories.yaml`.").
		Aliases("password").NoLog()
	s.BoolVar(&e.PassCredentialsAll, "pass_credentials", "Whether to send the credentials also to other hosts that the index names.").
		Default(false)
	s.BoolVar(&e.InsecureSkipTLSVerify, "insecure_skip_tls_verify", "Whether to skip checking the repository's certificate.").
		Aliases("skip_tls_certs_check").Default(false)
	s.BoolVar(&m.force, "force_update",
		"Whether to replace a repository of this name and download its index again. That always counts as a change.").
		Aliases("force").Default(false)
	declareUnusedConnection(s)
	s.RequiredTogether("repo_username", "repo_password")
	s.RequiredIf("repo_state", "present", "repo_url")
}

func (m *repositoryModule) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t, m.entry.URL)
	defer home.Close()
	if err := writeHomeInShadow(t, home); err != nil {
		return nil, err
	}
	existing, err := repository.Get(home, m.entry.Name)
	if err != nil {
		return nil, err
	}
	c := command{"helm", "repo", "rm", m.entry.Name}
	stdout := "%q has been removed from your repositories\n"
	changed := existing != nil
	if m.state == "present" {
		c = m.addCommand()
		stdout = "%q has been added to your repositories\n"
		changed, err = m.add(ctx, t, home, existing)
	} else if changed && !home.MayWriteRepositoryFiles() {
		repository.RecordPreviewedChange(home, m.entry.Name, nil)
	} else if changed {
		changed, err = repository.Remove(ctx, home, m.entry.Name)
	}
	switch {
	case errors.Is(err, repository.ErrExistsWithOtherURL):
		// Playbooks match the opening words, which are those of kubernetes.core.
		return nil, fmt.Errorf("Repository already have a repository named %s, with another URL; set force_update: true to replace it",
			m.entry.Name)
	case err == nil && !changed:
		result := task.Result{"repo_name": m.entry.Name, "repo_url": nil}
		if m.entry.URL != "" {
			result["repo_url"] = m.entry.URL
		}
		return result, nil
	case err != nil || !home.MayWriteRepositoryFiles():
		stdout = ""
	default:
		stdout = fmt.Sprintf(stdout, m.entry.Name)
	}
	result, err := c.result(stdout, err)
	result["changed"] = changed
	return result, err
}

func (m *repositoryModule) add(ctx context.Context, t *task.Task, home *home.Home, existing *repo.Entry) (bool, error) {
	wanted := &m.entry
	switch {
	case wanted.Name == "" || strings.Contains(wanted.Name, "/"):
		return false, fmt.Errorf("the repository name %q is empty or contains '/'; choose another", wanted.Name)
	case strings.HasPrefix(wanted.URL, "oci://"):
		return false, errors.New("an OCI registry is not added as a repository; " +
			"give chart_ref the oci:// URL, after helm_registry_auth if it needs a password")
	case existing == nil || m.force:
		if !home.MayWriteRepositoryFiles() {
			repository.RecordPreviewedChange(home, wanted.Name, wanted)
			return true, nil
		}
		return repository.Add(ctx, home, wanted, m.force)
	case !repository.SameURL(existing.URL, wanted.URL):
		return false, repository.ErrExistsWithOtherURL
	case wanted.Username != "" && (existing.Username != wanted.Username || existing.Password != wanted.Password),
		wanted.InsecureSkipTLSVerify && !existing.InsecureSkipTLSVerify, wanted.PassCredentialsAll && !existing.PassCredentialsAll:
		t.Warnf("the repository %s keeps the other credentials or settings that it has; set force_update: true to replace them",
			wanted.Name)
	}
	return false, nil
}

func (m *repositoryModule) addCommand() command {
	c := command{"helm", "repo", "add", m.entry.Name, m.entry.URL}
	c.credentials(m.entry.Username, m.entry.Password)
	c.flag("--pass-credentials", m.entry.PassCredentialsAll)
	c.flag("--force-update", m.force)
	c.flag("--insecure-skip-tls-verify", m.entry.InsecureSkipTLSVerify)
	return c
}
