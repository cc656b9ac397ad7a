package module

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/engine/pod"
	"github.com/hawser-k8s/hawser/internal/input/shellwords"
)

var kubectlConnectionPlugin = task.Plugin{
	Kind: task.Connection, Name: "kubectl",
	Summary: "Run tasks in a pod",
	Description: "Runs commands in a container, and copies files to and from it, through the API server. " +
		"It needs no kubectl, but finds its credentials as kubectl does. " +
		"The container needs `sh`, `cat` and `wc`, and Python for most modules.",
	Examples: `- hosts: web-0
  gather_facts: false
  vars:
    ansible_connection: hawser.k8s.kubectl
    ansible_kubectl_namespace: shop
  tasks:
    - ansible.builtin.raw: cat /etc/os-release
`,
	New: func() task.Runner { return &kubectlConnection{} },
}

type kubectlConnection struct {
	credentials       credentials.Options
	container         pod.Container
	extraArgs, verify string
	serverName        string
	environment       map[string]any
}

// connectionCall is one operation that collection/plugins/connection/kubectl.py asks for: run a command, put a file or
// fetch a file.
type connectionCall struct {
	Host    string
	Command []string
	Stdin   []byte
	Put     string // the local file to upload
	Fetch   string // the local path to download to
	Remote  string
}

// Declare declares the options. None is marked NoLog: no message here contains a credential, and masking one inside a
// command's base64 output would corrupt that output.
func (m *kubectlConnection) Declare(s *option.Set) {
	c := &m.credentials
	s.StringVar(&m.container.Pod, "kubectl_pod", "The pod. By default the host's address or name.").
		Default("").EnvFallback("K8S_AUTH_POD").AnsibleVars("ansible_kubectl_pod")
	s.StringVar(&m.container.Name, "kubectl_container", "The container. By default the one that kubectl would choose.").
		Default("").EnvFallback("K8S_AUTH_CONTAINER").AnsibleVars("ansible_kubectl_container")
	s.StringVar(&m.container.Namespace, "kubectl_namespace", "The pod's namespace. By default the context's.").
		Default("").EnvFallback("K8S_AUTH_NAMESPACE").AnsibleVars("ansible_kubectl_namespace")
	s.RawVar(&c.Kubeconfig, "kubectl_kubeconfig", "A kubeconfig: a path, or the content as a mapping.").
		Default("").EnvFallback("K8S_AUTH_KUBECONFIG").AnsibleVars("ansible_kubectl_kubeconfig", "ansible_kubectl_config")
	s.StringVar(&c.Context, "kubectl_context", "The kubeconfig context to use.").
		Default("").EnvFallback("K8S_AUTH_CONTEXT").AnsibleVars("ansible_kubectl_context")
	s.StringVar(&c.Host, "kubectl_host", "The API server's URL.").
		Default("").EnvFallback("K8S_AUTH_HOST", "K8S_AUTH_SERVER").AnsibleVars("ansible_kubectl_host", "ansible_kubectl_server")
	s.StringVar(&c.Token, "kubectl_token", "A bearer token.").
		EnvFallback("K8S_AUTH_TOKEN", "K8S_AUTH_API_KEY").AnsibleVars("ansible_kubectl_token", "ansible_kubectl_api_key")
	s.StringVar(&c.Username, "kubectl_username", "The user name for basic authentication.").
		Default("").EnvFallback("K8S_AUTH_USERNAME").AnsibleVars("ansible_kubectl_username", "ansible_kubectl_user")
	s.StringVar(&c.Password, "kubectl_password", "The password for basic authentication.").
		Default("").EnvFallback("K8S_AUTH_PASSWORD").AnsibleVars("ansible_kubectl_password")
	s.StringVar(&c.ClientCert, "client_cert", "A client certificate file.").
		Default("").Aliases("kubectl_cert_file").EnvFallback("K8S_AUTH_CERT_FILE").AnsibleVars("ansible_kubectl_cert_file",
		"ansible_kubectl_client_cert")
	s.StringVar(&c.ClientKey, "client_key", "The client certificate's key file.").
		Default("").Aliases("kubectl_key_file").EnvFallback("K8S_AUTH_KEY_FILE").AnsibleVars("ansible_kubectl_key_file",
		"ansible_kubectl_client_key")
	s.StringVar(&c.CACert, "ca_cert", "A file of the certificate authorities that may sign the server's certificate.").
		Default("").Aliases("kubectl_ssl_ca_cert").EnvFallback("K8S_AUTH_SSL_CA_CERT").AnsibleVars("ansible_kubectl_ssl_ca_cert",
		"ansible_kubectl_ca_cert")
	s.StringVar(&m.verify, "validate_certs", "Whether to verify the server's certificate. By default the kubeconfig decides.").
		Default("").Aliases("kubectl_verify_ssl").EnvFallback("K8S_AUTH_VERIFY_SSL").AnsibleVars("ansible_kubectl_verify_ssl",
		"ansible_kubectl_validate_certs")
	s.StringVar(&m.extraArgs, "kubectl_extra_args",
		"Flags of kubectl, which win over the other options: `--namespace`, `--container`, `--kubeconfig`, `--context`, `--server`, "+
			"`--token`, `--username`, `--password`, `--client-certificate`, `--client-key`, `--certificate-authority`, "+
			"`--insecure-skip-tls-verify`, `--tls-server-name`, `--as` and `--as-group`. "+
			"`--request-timeout`, `--cache-dir`, `--quiet` and `--v` have no effect, and any other is an error.").
		Default("").EnvFallback("K8S_AUTH_EXTRA_ARGS").AnsibleVars("ansible_kubectl_extra_args")
	s.MapVar(&m.environment, "kubectl_local_env_vars",
		"Environment variables on the controller, such as `HTTPS_PROXY` or those of a credential plugin.").
		Default(map[string]any{}).AnsibleVars("ansible_kubectl_local_env_vars")
}

func (m *kubectlConnection) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	var call connectionCall
	if err := json.Unmarshal(t.Call, &call); err != nil {
		return nil, fmt.Errorf("cannot read the request: %w", err)
	}
	container, err := m.connect(ctx, t, call.Host)
	if err != nil {
		return task.Result{"unreachable": true}, err
	}
	switch {
	case call.Put != "":
		return nil, container.UploadFile(ctx, call.Put, call.Remote)
	case call.Fetch != "":
		_, err := container.DownloadFile(ctx, call.Remote, call.Fetch, false)
		return nil, err
	}
	var stdin io.Reader
	if len(call.Stdin) > 0 {
		stdin = bytes.NewReader(call.Stdin)
	}
	output, err := container.Run(ctx, call.Command, stdin)
	return task.Result{"rc": output.Code, "stdout": output.Stdout, "stderr": output.Stderr, "unreachable": err != nil}, err
}

func (m *kubectlConnection) connect(ctx context.Context, t *task.Task, host string) (pod.Container, error) {
	for name, value := range m.environment {
		if err := os.Setenv(name, fmt.Sprint(value)); err != nil {
			return pod.Container{}, fmt.Errorf("kubectl_local_env_vars: %q: %w", name, err)
		}
	}
	if m.verify != "" {
		s := &option.Set{}
		s.OptionalBoolVar(&m.credentials.VerifyTLS, "validate_certs", "")
		if _, err := s.Parse(t.Name, map[string]any{"validate_certs": m.verify}); err != nil {
			return pod.Container{}, err
		}
	}
	if err := m.readExtraArgs(); err != nil {
		return pod.Container{}, fmt.Errorf("kubectl_extra_args: %w; ansible-doc lists the flags that work", err)
	}
	m.credentials.LikeKubectl = true
	config, err := m.credentials.Resolve()
	if err != nil {
		return pod.Container{}, err
	}
	config.REST.ServerName = cmp.Or(m.serverName, config.REST.ServerName)
	c := m.container
	c.Namespace = cmp.Or(c.Namespace, config.Namespace)
	c.Pod = cmp.Or(c.Pod, host)
	if c.Store, err = t.OpenStore(config); err != nil {
		return c, err
	}
	return c.WithDefaultContainer(ctx)
}

func (m *kubectlConnection) readExtraArgs() error {
	words, err := shellwords.Split(m.extraArgs)
	if err != nil {
		return err
	}
	c := &m.credentials
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for names, into := range map[string]*string{
		"namespace n": &m.container.Namespace, "container c": &m.container.Name, "context": &c.Context, "server s": &c.Host,
		"token": &c.Token, "username": &c.Username, "password": &c.Password, "as": &c.ImpersonateUser, "tls-server-name": &m.serverName,
		"client-certificate": &c.ClientCert, "client-key": &c.ClientKey, "certificate-authority": &c.CACert,
		"request-timeout": new(string), "cache-dir": new(string), "v v": new(string),
	} {
		long, short, _ := strings.Cut(names, " ")
		flags.StringVarP(into, long, short, *into, "")
	}
	flags.BoolP("quiet", "q", false, "")
	flags.StringArrayVar(&c.ImpersonateGroups, "as-group", nil, "")
	flags.Func("kubeconfig", "", func(path string) error { c.Kubeconfig = path; return nil })
	flags.BoolFunc("insecure-skip-tls-verify", "", func(value string) error {
		insecure, err := strconv.ParseBool(value)
		c.VerifyTLS = new(!insecure)
		return err
	})
	if err = flags.Parse(words); err == nil && flags.NArg() > 0 {
		return errors.New("it holds a word that is not a flag")
	}
	return err
}
