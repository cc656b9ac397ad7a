package k8s

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestConnectionErrorsKeepThePhrasesOfKubernetesCore(t *testing.T) {
	l := newLab(t)
	plain, closed := httptest.NewServer(http.NotFoundHandler()), httptest.NewServer(nil)
	defer plain.Close()
	closed.Close()
	const unreachable = "Kubernetes cluster unreachable"
	host := func(address string) string {
		return fmt.Sprintf("host: %q, api_key: wrong-token", strings.Replace(address, "http:", "https:", 1))
	}
	cases := []struct {
		args, ours string
		k8s, helm  []string
	}{
		{"kubeconfig: /none", "cannot read the kubeconfig",
			[]string{"Could not find or access '/none'"}, []string{"Could not find or access '/none'"}},
		{"kubeconfig: " + l.Kubeconfig + ", context: none", `has no context "none"`,
			[]string{"Could not create API client", "Invalid kube-config file. Expected object with name none in ", "/contexts list"},
			[]string{unreachable + `: context "none" does not exist`}},
		{host(l.Server) + ", ca_cert: " + l.CAFile, "Unauthorized",
			[]string{"401\nReason: Unauthorized"}, []string{unreachable + ": the server has asked for the client to provide credentials"}},
		{host(l.Server) + ", ca_cert: /none", "/none: no such file",
			[]string{"[Errno 2] No such file or directory: '/none'"}, []string{unreachable, "no such file or directory"}},
		{host(l.Server), "unknown authority",
			[]string{"Max retries exceeded", "SSLError", "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed"},
			[]string{unreachable, "x509: certificate signed by unknown authority"}},
		{host(closed.URL), "cannot reach the API server",
			[]string{"HTTPSConnectionPool(host='127.0.0.1', port=", "Max retries exceeded with url", "[Errno 111] Connection refused"},
			[]string{unreachable, "connect: connection refused"}},
		{host(plain.URL), "write the address as " + plain.URL,
			[]string{"[SSL: WRONG_VERSION_NUMBER] wrong version number"},
			[]string{unreachable, "server gave HTTP response to HTTPS client"}},
		{"", "no kubeconfig was found", []string{"Invalid kube-config file. No configuration found."}, nil},
	}
	var tasks string
	for _, c := range cases {
		tasks += fmt.Sprintf("- k8s_info: {kind: Secret, namespace: none, %s}\n", c.args)
		tasks += fmt.Sprintf("- helm_info: {name: a, namespace: none, %s}\n  when: %v\n", c.args, c.helm != nil)
	}
	for _, tools := range []string{Incumbent, Newest} {
		results, _ := Ansible{Tools: tools, Kubeconfig: "/none"}.RunTasks(t, tasks)
		for i, c := range cases {
			for j, phrases := range [][]string{c.k8s, c.helm} {
				message := results[2*i+j].String("msg")
				Contains(t, message, phrases...)
				if first, _, _ := strings.Cut(message, "\n"); tools == Newest && phrases != nil {
					Contains(t, first, c.ours)
				}
			}
		}
	}
}

func TestAHostWithNoSchemeIsHTTPS(t *testing.T) {
	l := newLab(t)
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	Equal(t, "user", authenticatedUser(l, nil, "host: %q", strings.TrimPrefix(l.Server, "https://")), "admin")
	Contains(t, l.RunExpectingFailure(review+"host: %q", plain.Listener.Addr())["msg"], "write the address as "+plain.URL)
}

func TestAnAPIKeyKeepsTheKubeconfigsImpersonation(t *testing.T) {
	l := newLab(t)
	Equal(t, "user", authenticatedUser(l, nil, "kubeconfig: %s, api_key: %s", l.KubeconfigFor(t, "", "{as: bob}", ""), l.Token), "bob")
}

func TestHelmCombinesAHostAndATokenWithTheKubeconfig(t *testing.T) {
	l := newLab(t)
	helm := ModuleRunner{Binary: "hawser-helm", Kubeconfig: l.KubeconfigFor(t, "", "{token: wrong}", "")}
	Equal(t, "status",
		helm.Run(t, "helm_info", "{name: none, namespace: %s, host: %q, api_key: %s}", l.NS, l.Server, l.Token)["status"], nil)
}

func TestParallelTasksSpendARefreshTokenOnce(t *testing.T) {
	l := newLab(t)
	idToken := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":9999999999}`)) + ".x"
	var refreshes atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			refreshes.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"token_endpoint": "http://%s", "access_token": "a", "refresh_token": "next", "id_token": %q}`,
			r.Host, idToken)
	}))
	defer issuer.Close()
	gateway := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("Authorization", strings.Replace(r.Header.Get("Authorization"), idToken, l.Token, 1))
		next.ServeHTTP(w, r)
	})
	user := fmt.Sprintf("{auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: c, refresh-token: first}}}", issuer.URL)
	kubeconfig := l.KubeconfigFor(t, gateway.URL, user, "")
	var tasks sync.WaitGroup
	for range 3 {
		for _, command := range []*exec.Cmd{
			ModuleRunner{Binary: "hawser-helm", Kubeconfig: kubeconfig}.Command(t, "helm_info", "{name: a, namespace: %s}", l.NS),
			ModuleRunner{Kubeconfig: kubeconfig}.Command(t, "k8s_info", "{kind: Secret, namespace: %s}", l.NS),
		} {
			tasks.Go(func() {
				output, _ := command.Output()
				Contains(t, string(output), `"changed":false`)
				Lacks(t, string(output), `"failed"`)
			})
		}
	}
	tasks.Wait()
	Equal(t, "refreshes", refreshes.Load(), 1)
}
