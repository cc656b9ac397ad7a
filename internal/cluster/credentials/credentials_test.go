package credentials_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// echoServer starts a TLS server that answers with the credentials and the impersonation headers of each request. It
// returns the server's address and the path of its CA certificate.
func echoServer(t *testing.T) (address, authority string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, r.Header.Get("Authorization"), r.Header.Get("Impersonate-User"), r.Header.Get("Impersonate-Group"))
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server.URL, WriteFile(t, t.TempDir(), "ca.crt", string(certificate))
}

// sent makes one request with the options, and returns the echoServer's answer or the error.
func sent(options credentials.Options) string {
	config, err := options.Resolve()
	if err != nil {
		return err.Error()
	}
	return sentWith(config)
}

func sentWith(config *credentials.Config) string {
	client, err := rest.HTTPClientFor(config.REST)
	if err != nil {
		return err.Error()
	}
	response, err := client.Get(config.REST.Host)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return strings.TrimSpace(string(body))
}

func kubeconfigFile(t *testing.T, server, clusterFields, userFields string) string {
	content := kubeconfigWith(t, clusterFields, userFields)
	object.Object(content).MapsAt("clusters")[0].Set(server, "cluster", "server")
	return WriteFile(t, t.TempDir(), "config", JSON(content))
}

func TestUsersThatKubernetesCoreAccepts(t *testing.T) {
	server, authority := echoServer(t)
	plugin := func(declared, answered, more string) string {
		const group = "client.authentication.k8s.io/"
		answer := fmt.Sprintf(`{"kind": "ExecCredential", "apiVersion": %q, "status": {"token": "new"}}`, group+answered)
		return fmt.Sprintf("exec: {apiVersion: %s, command: echo, args: [%q], %s}", group+declared, answer, more)
	}
	gcloud := WriteFile(t, t.TempDir(), "gcloud", "#!/bin/sh\necho '{\"credential\": {\"access_token\": \"'$2'\"}}'")
	gcp := func(fields string) string {
		return fmt.Sprintf("auth-provider: {name: gcp, config: {cmd-path: %s, cmd-args: say new, %s}}", gcloud, fields)
	}
	for name, c := range map[string]struct{ user, token, want string }{
		"a token beside a password": {user: "token: t, username: u, password: p", want: "Bearer t"},
		"gcp":                       {user: "auth-provider: {name: gcp, config: {access-token: t}}", want: "Bearer t"},
		"gcp, current":              {user: gcp("access-token: t, expiry: '2999-01-01T00:00:00Z'"), want: "Bearer t"},
		"gcp, expired":              {user: gcp("access-token: t, expiry: '2020-01-01T00:00:00Z'"), want: "Bearer new"},
		"gcp, with no token yet":    {user: gcp("token-key: '{.credential.access_token}'"), want: "Bearer new"},
		"gcp, with a wrong key":     {user: gcp("token-key: '{.none}'"), want: "printed no JSON with none"},
		"gcp, with nothing":         {user: "auth-provider: {name: gcp}", want: `the user "u": its gcp auth-provider has no access-token`},
		"gcp, left beside a plugin": {user: "auth-provider: {name: gcp}, " + plugin("v1", "v1", ""), want: "Bearer new"},
		"azure":                     {user: "auth-provider: {name: azure, config: {access-token: t}}", want: "Bearer t"},
		"always interactive":        {user: plugin("v1", "v1", "interactiveMode: Always"), want: "Bearer new"},
		"v1alpha1":                  {user: plugin("v1alpha1", "v1alpha1", ""), want: "Bearer new"},
		"v1alpha1, since upgraded":  {user: plugin("v1alpha1", "v1beta1", ""), want: "Bearer new"},
		"v1alpha1, failing": {
			user: "exec: {apiVersion: client.authentication.k8s.io/v1alpha1, command: 'false'}", want: "exit code 1",
		},
		"an odd interactiveMode":     {user: plugin("v1", "v1", "interactiveMode: never"), want: "Bearer new"},
		"a plugin beside a password": {user: "username: u, password: p, " + plugin("v1", "v1", ""), want: "Bearer new"},
		"a file beside a password": {
			user: "username: u, password: p, tokenFile: " + WriteFile(t, t.TempDir(), "token", "t"), want: "Bearer t",
		},
		"an empty plugin":           {user: "token: t, exec: {}", want: "Bearer t"},
		"an empty provider":         {user: "token: t, auth-provider: {}", want: "Bearer t"},
		"an unknown provider":       {user: "token: t, auth-provider: {name: openstack}", want: "Bearer t"},
		"an unknown provider alone": {user: "auth-provider: {name: openstack}", want: "its openstack auth-provider has no access-token"},
		"a number in a provider":    {user: "auth-provider: {name: azure, config: {access-token: t, expires-in: 3599}}", want: "Bearer t"},
		"a number as a token":       {user: "token: 1234", want: "Bearer 1234"},
		"a token with a newline":    {user: `token: "t\n"`, want: "Bearer t"},
		"a key that is not base64":  {user: "token: t, client-key-data: <redacted>", want: `the user "u" is not valid: illegal base64`},
		"api_key keeps as":          {user: "token: t, as: bob, as-groups: [ops]", token: "mine", want: "Bearer mine bob ops"},
		"api_key needs no provider": {user: "auth-provider: {name: gcp}", token: "mine", want: "Bearer mine"},
	} {
		t.Run(name, func(t *testing.T) {
			path := kubeconfigFile(t, server, "certificate-authority: "+authority, c.user)
			options := credentials.Options{Kubeconfig: path, Token: c.token}
			Contains(t, sent(options), c.want)
			if config, err := options.Resolve(); err == nil {
				var saved credentials.SerialisedConfig
				Must(t, json.Unmarshal([]byte(JSON(config.Serialise())), &saved))
				Must(t, os.Remove(path))
				Contains(t, "once saved and restored: "+sentWith(saved.Restore()), c.want)
			}
		})
	}
}

func TestTheFirstEntryOfANameWins(t *testing.T) {
	config, err := credentials.Options{Kubeconfig: YAML(t, `current-context: x
clusters: [{name: c, cluster: {server: "https://first"}}, {name: c, cluster: {server: "https://second"}}]
users: [{name: other}, {name: other}, {name: u, user: {token: first}}, {name: u, user: {token: second}}]
contexts: [{name: x, context: {cluster: c, user: u, namespace: first}}, {name: x, context: {namespace: second}}]`).Map()}.Resolve()
	Must(t, err)
	Equal(t, "chosen", []string{config.REST.Host, config.REST.BearerToken, config.Namespace}, []string{"https://first", "first", "first"})
}

func TestEntriesThatOnlyClientGoRefuses(t *testing.T) {
	config, err := credentials.Options{Kubeconfig: YAML(t, `current-context: 2024
preferences: []
clusters:
- {name: other, cluster: {certificate-authority-data: DATA+OMITTED!}}
- {name: c, cluster: {server: "https://c", certificate-authority-data: "YW J j", extensions: [{name: a}, {name: a}]}}
users:
- {name: other, user: ""}
- {name: another, user: {exec: {args: 1}}}
- {name: u, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: c, args: [123456789012], env: [{name: A, value: true}]}}}
contexts: [{name: 2024, context: {cluster: c, user: u, namespace: 123, extensions: {a: 1}}}]`).Map()}.Resolve()
	Must(t, err)
	plugin := config.REST.ExecProvider
	Equal(t, "read", []string{string(config.REST.CAData), config.Namespace, plugin.Args[0], plugin.Env[0].Value},
		[]string{"abc", "123", "123456789012", "true"})
}

func TestAQuotedInsecureSkipTLSVerify(t *testing.T) {
	server, _ := echoServer(t)
	for value, want := range map[string]string{
		"'true'": "Bearer t", "'False'": "unknown authority", "'maybe'": `the cluster "c" is not valid`,
	} {
		Contains(t, sent(credentials.Options{Kubeconfig: kubeconfigFile(t, server, "insecure-skip-tls-verify: "+value, "token: t")}), want)
	}
}

func TestPrecedence(t *testing.T) {
	file := func(name string) string {
		return WriteFile(t, t.TempDir(), name, fmt.Sprintf(`clusters: [{name: %[1]s, cluster: {server: "https://%[1]s"}}]
users: [{name: %[1]s, user: {token: %[1]s}}]
contexts: [{name: %[1]s, context: {cluster: %[1]s, user: %[1]s}}]
current-context: %[1]s`, name))
	}
	a, b := file("a"), file("b")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", a+":/none:"+b)
	for name, c := range map[string]struct {
		options credentials.Options
		want    string
	}{
		"the last file names the context": {credentials.Options{}, "https://b b "},
		"in kubectl the first does":       {credentials.Options{LikeKubectl: true}, "https://a a default"},
		"a context":                       {credentials.Options{Context: "a"}, "https://a a "},
		"a file":                          {credentials.Options{Kubeconfig: a}, "https://a a "},
		"a token":                         {credentials.Options{Token: "mine\n"}, "https://b mine "},
		"a host is HTTPS":                 {credentials.Options{Host: "c:8001/"}, "https://c:8001 b "},
		"a host and a token need no file": {credentials.Options{Kubeconfig: "/none", Host: "http://c", Token: "mine"}, "http://c mine "},
	} {
		config, err := c.options.Resolve()
		Must(t, err)
		Equal(t, name, config.REST.Host+" "+config.REST.BearerToken+" "+config.Namespace, c.want)
	}
}

func TestAHostAndATokenOverTheDefaultKubeconfig(t *testing.T) {
	server, authority := echoServer(t)
	const elsewhere, accepted, refused = "https://elsewhere", "Bearer mine", "unknown authority"
	trusting, insecure := "certificate-authority: "+authority, "insecure-skip-tls-verify: true"
	for name, c := range map[string]struct {
		kubeconfig  string
		likeKubectl bool
		want        string
	}{
		"its authority counts":           {kubeconfigFile(t, server, trusting, "token: t"), true, accepted},
		"under another name too":         {kubeconfigFile(t, elsewhere, trusting, "token: t"), true, accepted},
		"it may skip the check":          {kubeconfigFile(t, server, insecure, ""), true, accepted},
		"but not for another server":     {kubeconfigFile(t, elsewhere, insecure, ""), true, refused},
		"a broken one is passed over":    {WriteFile(t, t.TempDir(), "config", "{"), true, refused},
		"the k8s modules do not read it": {kubeconfigFile(t, server, trusting, ""), false, refused},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("KUBECONFIG", c.kubeconfig)
			Contains(t, sent(credentials.Options{Host: server, Token: "mine", LikeKubectl: c.likeKubectl}), c.want)
		})
	}
}

func TestAProxysPasswordIsNotQuoted(t *testing.T) {
	for _, address := range []string{"ftp://u:hush@proxy", "http://u:hush%@proxy", "u:hush@proxy:3128", "http://u:1/hush@proxy"} {
		_, inFile := credentials.Options{Kubeconfig: kubeconfigWith(t, fmt.Sprintf("proxy-url: %q", address), "")}.Resolve()
		_, asOption := credentials.Options{Kubeconfig: kubeconfigWith(t, "", ""), Proxy: credentials.ProxyOptions{URL: address}}.Resolve()
		Contains(t, inFile, `the proxy-url of the cluster "c" is not a valid URL`)
		Contains(t, asOption, "proxy is not a valid URL")
		Lacks(t, fmt.Sprint(inFile, asOption), "hush")
	}
	config, err := credentials.Options{Kubeconfig: kubeconfigWith(t, "proxy-url: 'socks5h://u:hush@proxy'", "")}.Resolve()
	Must(t, err)
	Contains(t, config.ValuesToMask(), "hush")
}
