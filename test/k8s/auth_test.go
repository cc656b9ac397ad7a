package k8s

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const review = "definition: {apiVersion: authentication.k8s.io/v1, kind: SelfSubjectReview}, "

// authenticatedUser returns the user as whom the server authenticates a task.
func authenticatedUser(l *K8sFixture, env []string, args string, formatArgs ...any) string {
	l.T.Helper()
	engine := l.Engine
	engine.Env = env
	return engine.Run(l.T, "k8s", l.ArgsInNamespace(review+args, formatArgs)).String("result", "status", "userInfo", "username")
}

func certificateFiles(l *K8sFixture, user string) (certificate, key string) {
	certificatePEM, keyPEM, err := l.IssueCertificate(user)
	Must(l.T, err)
	dir := l.T.TempDir()
	return WriteFile(l.T, dir, "user.crt", string(certificatePEM)), WriteFile(l.T, dir, "user.key", string(keyPEM))
}

// kubeconfigOf writes a kubeconfig whose entries are all named after its user, with relative paths.
func kubeconfigOf(l *K8sFixture, user string) string {
	certificate, _ := certificateFiles(l, user)
	return WriteFile(l.T, filepath.Dir(certificate), "config",
		fmt.Sprintf(`clusters: [{name: %[1]s, cluster: {server: %[2]q, certificate-authority: %[3]q}}]
users: [{name: %[1]s, user: {client-certificate: user.crt, client-key: user.key}}]
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]
current-context: %[1]s
`, user, l.Server, l.CAFile))
}

func TestPrecedenceOfCredentials(t *testing.T) {
	l := newLab(t)
	ann, bob := kubeconfigOf(l, "ann"), kubeconfigOf(l, "bob")
	certificate, key := certificateFiles(l, "cy")
	home := t.TempDir()
	content, _ := os.ReadFile(l.KubeconfigFor(t, "", l.NewUserWithRules(t, l.NS, "[]"), ""))
	WriteFile(t, home, ".kube/config", string(content))

	Contains(t, authenticatedUser(l, []string{"KUBECONFIG=", "HOME=" + home}, ""), "precedence")
	for _, c := range []struct {
		env        []string
		args, want string
	}{
		{[]string{"KUBECONFIG=" + ann, "HOME=" + home}, "", "ann"},
		{[]string{"KUBECONFIG=" + ann, "K8S_AUTH_KUBECONFIG=" + bob}, "", "bob"},
		{[]string{"K8S_AUTH_KUBECONFIG=" + bob}, "kubeconfig: " + ann, "ann"},
		{nil, "kubeconfig: '" + ann + ":/none:" + bob + "'", "bob"},
		{[]string{"K8S_AUTH_CONTEXT=ann"}, "kubeconfig: '" + ann + ":" + bob + "'", "ann"},
		{
			nil, "kubeconfig: " + JSON(YAML(t, strings.ReplaceAll(string(content), "current-context: test", ""))) +
				", context: test, api_key: " + l.Token, "admin",
		},
		{nil, "kubeconfig: " + ann + ", api_key: " + l.Token, "admin"},
		{nil, fmt.Sprintf("client_cert: %s, key_file: %s", certificate, key), "cy"},
		{
			[]string{"KUBECONFIG=/none"},
			fmt.Sprintf("kubeconfig: /none, host: %q, api_key: %s, validate_certs: 'no'", l.Server, l.Token), "admin",
		},
		{
			[]string{"KUBECONFIG=/none", "K8S_AUTH_HOST=" + l.Server, "K8S_AUTH_CERT_FILE=" + certificate,
				"K8S_AUTH_KEY_FILE=" + key, "K8S_AUTH_SSL_CA_CERT=" + l.CAFile}, "", "cy",
		},
		{
			[]string{"K8S_AUTH_HOST=" + l.Server, "K8S_AUTH_API_KEY=" + l.Token,
				"K8S_AUTH_VERIFY_SSL=false", "K8S_AUTH_IMPERSONATE_USER=dee"}, "", "dee",
		},
	} {
		Equal(t, fmt.Sprint(c.env, c.args), authenticatedUser(l, c.env, c.args), c.want)
	}
	Contains(t, l.Run(review+"impersonate_user: dee, impersonate_groups: 'a,b'").Get("result", "status", "userInfo", "groups"), `"a","b"`)

	for args, phrase := range map[string]string{
		"kubeconfig: /none": "/none: no such file",
		"context: none":     `has no context "none"`,
		"api_key: wrong":    "did not accept the credentials",
		fmt.Sprintf("host: %q, api_key: %s", l.Server, l.Token): "certificate signed by unknown authority",
		"host: 'https://127.0.0.1:1'":                           "cannot reach the API server at https://127.0.0.1:1",
		"kubeconfig: \"users:\\n- token: leaked\"":              "must be a path or a mapping",
	} {
		r := l.RunExpectingFailure(review + args)
		Contains(t, r["msg"], phrase)
		Lacks(t, r, "leaked", l.Token)
	}
}

func TestInClusterCredentialsWinOverKUBECONFIG(t *testing.T) {
	l := newLab(t)
	if exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", "/run").Run() != nil {
		SkipOrFailInCI(t, "needs unshare and user namespaces, to put a service account's files in place")
	}
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(l.Server, "https://"))
	token := WriteFile(t, t.TempDir(), "token", l.Token)
	for args, want := range map[string]string{"": `"username":"admin"`, "context: ann": `"username":"ann"`} {
		command := ModuleRunner{Kubeconfig: kubeconfigOf(l, "ann"),
			Env: []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}}.Command(t, "k8s",
			l.ArgsInNamespace(review+args, nil))
		command.Args = append([]string{"unshare", "--map-root-user", "--mount", "sh", "-c",
			`d=/var/run/secrets/kubernetes.io/serviceaccount; mount -t tmpfs none /run && mkdir -p $d && ` +
				`cp "$1" $d/token && cp "$2" $d/ca.crt && shift 2 && exec "$@"`, "sh", token, l.CAFile}, command.Args...)
		command.Path, _ = exec.LookPath("unshare")
		output, err := command.CombinedOutput()
		Must(t, err)
		Contains(t, string(output), want)
	}
}

// Kubernetes has no basic authentication of its own, so a gateway in front of it checks it.
func TestBasicAuthentication(t *testing.T) {
	l := newLab(t)
	gateway := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if user, password, _ := r.BasicAuth(); user == "eve" && password == "p:w" {
			r.Header.Set("Authorization", "Bearer "+l.Token)
		}
		next.ServeHTTP(w, r)
	})
	Equal(t, "by options",
		authenticatedUser(l, nil, "host: %q, username: eve, password: 'p:w', ca_cert: %s", gateway.URL, l.CAFile), "admin")
	Equal(t, "by kubeconfig",
		authenticatedUser(l, nil, "kubeconfig: %s", l.KubeconfigFor(t, gateway.URL, "{username: eve, password: 'p:w'}", "")), "admin")
	l.RunExpectingFailure(review+"host: %q, username: eve, password: other, ca_cert: %s", gateway.URL, l.CAFile)
}

func TestCredentialPlugins(t *testing.T) {
	l := newLab(t)
	proxy := l.StartProxy(t, nil)
	plugin := func(script string) string {
		return l.KubeconfigFor(t, proxy.URL, "{exec: {apiVersion: client.authentication.k8s.io/v1, command: "+
			WriteFile(t, t.TempDir(), "plugin", "#!/bin/sh\n"+script)+"}}", "")
	}
	good := plugin(
		`echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$TASK_TOKEN'"}}'`)
	results, _ := Ansible{Tools: Newest}.RunTasks(t, "- k8s: {%skubeconfig: %s}\n  environment: {TASK_TOKEN: %s}\n"+
		"- k8s: {%[1]skubeconfig: %[4]s}\n- helm_info: {name: a, namespace: a, kubeconfig: %[4]s}",
		review, good, l.Token, plugin("echo please log in >&2; exit 1"))
	Equal(t, "user", results[0].Get("result", "status", "userInfo", "username"), "admin")
	Contains(t, results[1]["msg"], "credential plugin", "please log in")
	Contains(t, results[2]["msg"], "credential plugin", "please log in")

	proxy.TakeRequests()
	for _, script := range []string{
		"exit 1", "echo nonsense", `echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {}}'`,
	} {
		Contains(t, l.RunExpectingFailure("state: absent, kind: Secret, name: a, kubeconfig: %s", plugin(script))["msg"],
			"credential plugin")
	}
	Equal(t, "anonymous requests", proxy.TakeRequests(), nil)
}

func TestProxies(t *testing.T) {
	l := newLab(t)
	var seen atomic.Pointer[http.Header]
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen.Store(&r.Header)
		far, err := net.Dial("tcp", strings.TrimPrefix(l.Server, "https://")) // The proxy ignores the requested address.
		if err != nil {
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}))
	defer proxy.Close()
	basic := func(s string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(s)) }

	authenticatedUser(l, nil, "proxy: %q, proxy_headers: {proxy_basic_auth: 'a:b', basic_auth: 'c:d', user_agent: tester/1}", proxy.URL)
	headers := seen.Swap(nil)
	Equal(t, "headers", []string{headers.Get("Proxy-Authorization"), headers.Get("Authorization"), headers.Get("User-Agent")},
		[]string{basic("a:b"), basic("c:d"), "tester/1"})
	authenticatedUser(l, []string{"K8S_AUTH_PROXY=" + proxy.URL, "K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH=e:f"},
		"no_proxy: '.example.com,10.0.0.0/8'")
	Equal(t, "from the environment", seen.Swap(nil).Get("Proxy-Authorization"), basic("e:f"))
	for _, except := range []string{"a.example.com, 127.0.0.1", "127.0.0.0/8", "*"} {
		authenticatedUser(l, nil, "proxy: %q, no_proxy: %q", proxy.URL, except)
		Equal(t, except, seen.Load(), nil)
	}
}

func TestPersistConfig(t *testing.T) {
	l := newLab(t)
	token := func(expiry int64) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, expiry)) + ".x"
	}
	var issuer string
	issuer = l.ServeTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"token_endpoint": %q, "access_token": "a", "id_token": %q}`, issuer+"/token", token(1<<33))
	})).URL
	gateway := l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Authorization") == "Bearer "+token(1<<33) {
			r.Header.Set("Authorization", "Bearer "+l.Token)
		}
		next.ServeHTTP(w, r)
	})
	kubeconfig := l.KubeconfigFor(t, gateway.URL, fmt.Sprintf("{auth-provider: {name: oidc, config: {idp-issuer-url: %q, "+
		"idp-certificate-authority: %s, client-id: c, refresh-token: r, id-token: %s}}}", issuer, l.CAFile, token(1)), "")
	for _, persist := range []bool{false, true} {
		Equal(t, "user", authenticatedUser(l, nil, "kubeconfig: %s, persist_config: %v", kubeconfig, persist), "admin")
		content, _ := os.ReadFile(kubeconfig)
		Equal(t, "the new token is saved", strings.Contains(string(content), token(1<<33)), persist)
	}
}
