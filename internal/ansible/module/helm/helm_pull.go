package helm

import (
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
)

var pullPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_pull", Group: "helm",
	Summary: "Download a Helm chart",
	Description: "Saves a chart from a repository, a registry or a URL as an archive or a folder. " +
		"With an exact `chart_version` that the destination already holds, it changes nothing.",
	Examples: `- name: Download and unpack a chart
  hawser.k8s.helm_pull:
    chart_ref: oci://registry.example.com/charts/shop
    chart_version: 1.4.2
    destination: /srv/charts
    untar_chart: true
`,
	Returns: append([]task.ReturnValueDoc{rcReturn, {
		Name:        "msg",
		Type:        "str",
		When:        "not changed",
		Description: "That the chart is already there.",
	}}, commandReturns...),
	New: func() task.Runner { return &pull{} },
}

type pull struct {
	charts.Puller
	devel bool
}

func (m *pull) Declare(s *option.Set) {
	s.StringVar(&m.Ref, "chart_ref", "The chart: an `https://` or `oci://` URL, `REPOSITORY/NAME`, or a name in `repo_url`.").Required()
	s.StringVar(&m.Version, "chart_version", "The version, or a constraint such as `^2.1`. The default is the newest.")
	s.BoolVar(&m.devel, "chart_devel", "Whether the newest version may be a prerelease.")
	s.PathVar(&m.Destination, "destination", "The folder to save the chart in. It is created if need be.").Required()
	s.BoolVar(&m.Untar, "untar_chart", "Whether to unpack the chart.").Default(false)
	s.BoolVar(&m.Replace, "force", "Whether to download a chart that is already there, and replace its folder.").Default(false)
	s.StringVar(&m.RepoURL, "repo_url", "The repository in which to find `chart_ref`.").Aliases("url", "chart_repo_url")
	s.StringVar(&m.Username, "repo_username", "The user name for the repository or registry.").Aliases("username", "chart_repo_username")
	s.StringVar(&m.Password, "repo_password", "The password for the repository or registry.").
		Aliases("password", "chart_repo_password").NoLog()
	s.BoolVar(&m.PassCredentials, "pass_credentials", "Whether to send the credentials also to other hosts that the index names.").
		Default(false)
	s.BoolVar(&m.PlainHTTP, "plain_http", "Whether to reach an OCI registry without TLS.").Default(false)
	s.BoolVar(&m.Insecure, "skip_tls_certs_check", "Whether to skip checking the server's certificate.").
		Aliases("insecure_skip_tls_verify").Default(false)
	s.InputPathVar(&m.CAFile, "chart_ca_cert", "A file of the certificate authorities that may sign the server's certificate.")
	s.InputPathVar(&m.CertFile, "chart_ssl_cert_file", "A client certificate file.")
	s.InputPathVar(&m.KeyFile, "chart_ssl_key_file", "The client certificate's key file.")
	s.BoolVar(&m.Provenance, "provenance", "Whether to also save the provenance file, without verifying it.").Default(false)
	s.BoolVar(&m.Verify, "verify_chart", "Whether to verify the chart's signature. A chart that fails is not saved.").Default(false)
	s.InputPathVar(&m.Keyring, "verify_chart_keyring", "The public keys to verify with; by default `~/.gnupg/pubring.gpg`.")
	declareBinaryPath(s)
	s.RequiredTogether("repo_username", "repo_password")
	s.MutuallyExclusive("chart_version", "chart_devel")
}

func (m *pull) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	var writes bool
	m.Shadow, writes = t.WhereToWriteFiles()
	home := openHome(t, m.Ref, m.RepoURL)
	defer home.Close()
	if m.Version != "" && !m.Replace && m.IsAlreadyPresent(home) {
		result, _ := command{}.resultWithCode("", nil)
		result["changed"] = false
		result["msg"] = fmt.Sprintf("Chart %s version %s already exists in destination directory", m.Ref, m.Version)
		return result, nil
	}
	c := m.commandLine()
	if !writes {
		return c.resultWithCode("", nil)
	}
	if m.devel {
		m.Version = charts.AnyVersionConstraint
	}
	return c.resultWithCode(m.Puller.Run(ctx, home))
}

func (m *pull) commandLine() command {
	c := command{"helm", "pull", m.Ref}
	c.value("--version", m.Version)
	c.value("--repo", m.RepoURL)
	c.credentials(m.Username, m.Password)
	c.value("--ca-file", m.CAFile)
	c.value("--cert-file", m.CertFile)
	c.value("--key-file", m.KeyFile)
	c.value("--keyring", m.Keyring)
	c.flag("--devel", m.devel)
	c.flag("--pass-credentials", m.PassCredentials)
	c.flag("--plain-http", m.PlainHTTP)
	c.flag("--insecure-skip-tls-verify", m.Insecure)
	c.flag("--prov", m.Provenance)
	c.flag("--verify", m.Verify)
	c.flag("--untar", m.Untar)
	return append(c, "--destination", m.Destination)
}
