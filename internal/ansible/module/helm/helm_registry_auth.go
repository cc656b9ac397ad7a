package helm

import (
	"context"
	"errors"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/registry"
)

var registryAuthPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_registry_auth", Group: "helm",
	Summary: "Log in to or out of an OCI registry",
	Description: "Checks credentials against a registry and stores them where the `helm` command does. " +
		"It reports a change when the stored credentials change.",
	Examples: `- name: Log in to a registry
  hawser.k8s.helm_registry_auth:
    host: registry.example.com
    username: deploy
    password: "{{ registry_password }}"
`,
	Returns: commandReturns,
	New:     func() task.Runner { return &registryAuth{} },
}

type registryAuth struct {
	download.TLSAndCredentials
	host, state string
}

func (m *registryAuth) Declare(s *option.Set) {
	s.StringVar(&m.host, "host", "The registry's host, with its port if it has one.").Aliases("registry_url").Required()
	s.StringVar(&m.state, "state", "Whether to log in or out.").Choices("present", "absent").Default("present")
	s.StringVar(&m.Username, "username", "The user name.").Aliases("repo_username")
	s.StringVar(&m.Password, "password", "The password or token.").Aliases("repo_password").NoLog()
	s.BoolVar(&m.Insecure, "insecure", "Whether to skip checking the registry's certificate.").Default(false)
	s.BoolVar(&m.PlainHTTP, "plain_http", "Whether to reach the registry without TLS.").Default(false)
	s.InputPathVar(&m.CAFile, "ca_file", "A file of the certificate authorities that may sign the registry's certificate.")
	s.InputPathVar(&m.CertFile, "cert_file", "A client certificate file.")
	s.InputPathVar(&m.KeyFile, "key_file", "The client certificate's key file.")
	declareBinaryPath(s)
	s.RequiredTogether("username", "password")
	s.RequiredTogether("key_file", "cert_file")
}

func (m *registryAuth) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t, m.host)
	defer home.Close()
	if err := writeHomeInShadow(t, home); err != nil {
		return nil, err
	}
	host := registry.Host(m.host)
	c := command{"helm", "registry", "logout", host}
	said := "Removing login credentials for " + host + "\n"
	var changed bool
	var err error
	switch {
	case m.state == "absent":
		changed, err = registry.Logout(ctx, home, host, t.Check)
	case m.Password == "":
		return nil, errors.New("logging in needs username and password")
	default:
		c = command{"helm", "registry", "login", host, "--username=" + m.Username, "--password-stdin"}
		said = "Login Succeeded\n"
		c.flag("--insecure", m.Insecure)
		c.flag("--plain-http", m.PlainHTTP)
		c.value("--ca-file", m.CAFile)
		c.value("--cert-file", m.CertFile)
		c.value("--key-file", m.KeyFile)
		changed, err = registry.Login(ctx, home, host, m.TLSAndCredentials, t.Check)
	}
	result, err := c.result("", err)
	result["changed"] = changed
	if err == nil && !t.Check {
		result["stderr"] = said
	}
	return result, err
}
