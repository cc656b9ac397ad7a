// Package sandbox starts a throwaway real control plane on loopback, for tests, the demo and
// benchmarks. It needs no root, and never reads or writes the user's kubeconfig.
package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
)

// Options configure a control plane.
type Options struct {
	Bin      string   // holds etcd, kube-apiserver and, optionally, kube-controller-manager
	APIFlags []string // more flags for kube-apiserver
	// NoControllers leaves out kube-controller-manager, so that the start is faster and nothing writes unasked.
	NoControllers bool
}

// ControlPlane is a running etcd, kube-apiserver and kube-controller-manager.
type ControlPlane struct {
	Dir         string
	Server      string // https://127.0.0.1:PORT
	Token       string // of a member of system:masters
	CAFile      string // signs the server's certificate and those of IssueCertificate
	Kubeconfig  string
	Controllers bool // whether kube-controller-manager runs

	authority *authority
	processes []*process
	apiServer *process
}

// Start starts a control plane, and returns when it answers. The caller must call Stop unless there is an error.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	dir, err := os.MkdirTemp("", "hawser-sandbox-")
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Dir: dir, Token: rand.Text(), CAFile: filepath.Join(dir, "ca.crt"), Kubeconfig: filepath.Join(dir, "kubeconfig")}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, fmt.Errorf("cannot start a control plane from %s: %w", options.Bin, err)
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context, options Options) error {
	ports, err := FreePorts(3)
	if err != nil {
		return err
	}
	etcd := "http://127.0.0.1:" + ports[0]
	peer := "http://127.0.0.1:" + ports[1]
	c.Server = "https://127.0.0.1:" + ports[2]
	if err := c.writeCredentials(); err != nil {
		return err
	}
	if _, err := c.launch(options.Bin, "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer); err != nil {
		return err
	}
	c.apiServer, err = c.launch(options.Bin, "kube-apiserver", append([]string{
		"--etcd-servers=" + etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + ports[2],
		"--endpoint-reconciler-type=none", "--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--client-ca-file=ca.crt",
		"--service-account-key-file=server.key", "--service-account-signing-key-file=server.key", "--service-account-issuer=" + c.Server,
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--allow-privileged", "--kubelet-preferred-address-types=InternalIP",
		// Service addresses are on loopback too, so that a webhook or an APIService in a test cannot reach another
		// machine.
		"--service-cluster-ip-range=127.96.0.0/16",
	}, options.APIFlags...)...)
	if err != nil {
		return err
	}
	if err := c.await(ctx, "/readyz"); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(options.Bin, "kube-controller-manager")); err != nil || options.NoControllers {
		return nil // It is optional.
	}
	c.Controllers = true
	if _, err := c.launch(options.Bin, "kube-controller-manager", "--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0",
		"--service-account-private-key-file=server.key", "--root-ca-file=ca.crt", "--flex-volume-plugin-dir=flex",
		"--kube-api-qps=200", "--kube-api-burst=400"); err != nil {
		return err
	}
	return c.await(ctx, "/api/v1/namespaces/default/serviceaccounts/default")
}

func (c *ControlPlane) writeCredentials() (err error) {
	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	certificate, key, err := c.IssueCertificate("kube-apiserver")
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		"ca.crt": c.authority.pem, "server.crt": certificate, "server.key": key,
		"tokens.csv": []byte(c.Token + ",admin,admin,system:masters\n"),
		"kubeconfig": fmt.Appendf(nil, `apiVersion: v1
kind: Config
clusters: [{name: sandbox, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {token: %q}}]
contexts: [{name: sandbox, context: {cluster: sandbox, user: admin}}]
current-context: sandbox
`, c.Server, c.CAFile, c.Token),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.Dir, name), content, 0o600))
	}
	return err
}

// RESTConfig returns the administrator's credentials.
func (c *ControlPlane) RESTConfig() *rest.Config {
	return &rest.Config{Host: c.Server, BearerToken: c.Token, TLSClientConfig: rest.TLSClientConfig{CAFile: c.CAFile}}
}

func (c *ControlPlane) await(ctx context.Context, path string) error {
	client, err := rest.HTTPClientFor(c.RESTConfig())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.Server+path, nil)
		if response, err := client.Do(request); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
		for _, p := range c.processes {
			if err := p.exitError(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", path, context.Cause(ctx))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// RestartAPIServer kills kube-apiserver, starts it again, and waits until it answers.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.apiServer.kill()
	if err := c.apiServer.start(); err != nil {
		return err
	}
	return c.await(ctx, "/readyz")
}

// Stop ends the processes and removes their files.
func (c *ControlPlane) Stop() {
	for _, p := range c.processes {
		p.kill()
	}
	_ = os.RemoveAll(c.Dir)
}

// IsolatedEnviron returns this process's environment without the variables that could select another cluster or change what
// Ansible or Hawser does. In a CI pod, for example, the in-cluster credentials would override KUBECONFIG.
func IsolatedEnviron() []string {
	var kept []string
	prefixes := []string{"K8S_AUTH_", "KUBE", "HELM_", "ANSIBLE_", "HAWSER_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "PYTHON", "GOGC"}
next:
	for _, variable := range os.Environ() {
		for _, prefix := range prefixes {
			if strings.HasPrefix(strings.ToUpper(variable), prefix) {
				continue next
			}
		}
		kept = append(kept, variable)
	}
	return kept
}

// EnvForHomeFolder returns the environment variables that make a program keep its settings, caches and data under home.
func EnvForHomeFolder(home string) []string {
	return []string{"HOME=" + home, "XDG_CACHE_HOME=", "XDG_CONFIG_HOME=", "XDG_DATA_HOME="}
}

// FreePorts returns loopback ports that nothing listens on.
func FreePorts(count int) ([]string, error) {
	var ports []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}
