package helm

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
)

// connection holds the options with which the Helm modules select a cluster.
type connection struct {
	credentials credentials.Options
	verify      bool
}

func (c *connection) declare(s *option.Set) {
	s.RawVar(&c.credentials.Kubeconfig, "kubeconfig",
		"A kubeconfig: a path, or the content as a mapping. On a local connection a file may be encrypted with Ansible Vault. "+
			"Without it, as in helm, `KUBECONFIG` is used, then `~/.kube/config`, then in-cluster credentials.").
		Aliases("kubeconfig_path").EnvFallback("K8S_AUTH_KUBECONFIG")
	s.StringVar(&c.credentials.Context, "context", "The kubeconfig context to use; by default `HELM_KUBECONTEXT`.").
		Aliases("kube_context").EnvFallback("K8S_AUTH_CONTEXT")
	s.StringVar(&c.credentials.Host, "host", "The API server's URL; by default `HELM_KUBEAPISERVER`.").EnvFallback("K8S_AUTH_HOST")
	s.StringVar(&c.credentials.Token, "api_key", "A bearer token; by default `HELM_KUBETOKEN`.").EnvFallback("K8S_AUTH_API_KEY").NoLog()
	s.InputPathVar(&c.credentials.CACert, "ca_cert",
		"A file of the certificate authorities that may sign the API server's certificate; by default `HELM_KUBECAFILE`.").
		Aliases("ssl_ca_cert").EnvFallback("K8S_AUTH_SSL_CA_CERT")
	s.BoolVar(&c.verify, "validate_certs", "Whether to verify the API server's certificate.").
		Aliases("verify_ssl").EnvFallback("K8S_AUTH_VERIFY_SSL").Default(true)
	declareBinaryPath(s)
}

// declareUnusedConnection declares the connection options for a module that accepts them, as in kubernetes.core, but
// contacts no cluster.
func declareUnusedConnection(s *option.Set) {
	first := len(s.Options)
	(&connection{}).declare(s)
	for _, o := range s.Options[first : len(s.Options)-1] {
		o.Description = "Accepted and unused: this module contacts no cluster."
	}
}

func declareBinaryPath(s *option.Set) {
	s.PathVar(new(string), "binary_path", "Accepted and unused: Helm is built in.")
}

func (c *connection) target(t *task.Task, home *home.Home, namespace, name string) (*release.Manager, error) {
	options := c.credentials
	if !c.verify { // Only false is passed on, so that the default does not override a kubeconfig's insecure-skip-tls-verify.
		options.VerifyTLS = &c.verify
	}
	return release.NewManager(home, options, t.OpenStore, namespace, name)
}

// openHome opens Helm's configuration for a task. It masks the credentials in the given URLs and in Helm's settings.
func openHome(t *task.Task, addresses ...string) *home.Home {
	home := home.Open(t.Files, t.Warn)
	// helm_plugin is exempt, because a plugin's own install hooks cannot be redirected to the shadow. There check_mode:
	// false still installs.
	if home.Shadow = t.Run.Shadow; home.Shadow != nil && t.Name != pluginPlugin.Name {
		t.ForceCheckModeInPlan()
	}
	if t.Check {
		state, err := t.PreviewState()
		home.StartPreview(state)
		if err = cmp.Or(err, home.UseShadow(false)); err != nil {
			t.Warnf("the repositories of earlier tasks are not known: %v", err)
		}
	}
	t.MaskInResult(append(append(download.CredentialsInURLs(addresses...), repository.StoredCredentials(home)...),
		home.Settings.KubeToken)...)
	return home
}

// writeHomeInShadow redirects a task's changes to Helm's repositories and logins into the shadow. Outside a plan's
// preview it does nothing.
func writeHomeInShadow(t *task.Task, home *home.Home) error {
	if shadow, _ := t.WhereToWriteFiles(); shadow == nil {
		return nil
	}
	return home.UseShadow(true)
}
