package credentials_test

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// kubeconfigWith returns a kubeconfig whose cluster and user have the given YAML fields.
func kubeconfigWith(t *testing.T, clusterFields, userFields string) map[string]any {
	return YAML(t, `clusters: [{name: c, cluster: {server: "https://127.0.0.1:1", %s}}]
users: [{name: u, user: {%s}}]
contexts: [{name: x, context: {cluster: c, user: u}}]
current-context: x`, clusterFields, userFields)
}

func TestSecretsOfAConfig(t *testing.T) {
	file := WriteFile(t, t.TempDir(), "file", "in a file\n")
	user := func(fields string) credentials.Options {
		return credentials.Options{Kubeconfig: kubeconfigWith(t, "", fields)}
	}
	proxied := func(proxy credentials.ProxyOptions) credentials.Options {
		return credentials.Options{Kubeconfig: kubeconfigWith(t, "", ""), Proxy: proxy}
	}
	for name, c := range map[string]struct {
		credentials credentials.Options
		want        []string
	}{
		"none":         {user(""), []string{}},
		"a token":      {user("token: t"), []string{"t"}},
		"a token file": {user("tokenFile: " + file), []string{"in a file"}},
		"a password":   {user("username: u, password: p"), []string{"p", "u:p"}},
		"a key":        {user("client-certificate-data: Yw==, client-key-data: aw=="), []string{"k"}},
		"a key file":   {user("client-certificate-data: Yw==, client-key: " + file), []string{"in a file"}},
		"a login in the URL": {
			credentials.Options{Kubeconfig: kubeconfigWith(t, "", ""), Host: "https://u:p@127.0.0.1:1"}, []string{"p", "u:p"},
		},
		"a provider's": {
			user("auth-provider: {name: oidc, config: {client-id: c, client-secret: s, id-token: i, refresh-token: r}}"),
			[]string{"i", "r", "s"}},
		"a plugin's": {
			user(`exec: {apiVersion: client.authentication.k8s.io/v1, command: login,
  args: [get-token, eks, --client-secret=a, --password, b, --no-token, --region, west],
  env: [{name: AWS_SECRET_ACCESS_KEY, value: c}, {name: AWS_PROFILE, value: prod}]}`),
			[]string{"a", "b", "c"}},
		"proxy-url": {
			credentials.Options{Kubeconfig: kubeconfigWith(t, "proxy-url: 'socks5://u:p@127.0.0.1:2'", "")},
			[]string{"p", "u:p"}},
		"a proxy":           {proxied(credentials.ProxyOptions{URL: "http://u:p@127.0.0.1:2"}), []string{"p", "u:p"}},
		"a proxy's headers": {proxied(credentials.ProxyOptions{ProxyAuth: "u:p", BasicAuth: "v:q"}), []string{"p", "q", "u:p", "v:q"}},
	} {
		t.Run(name, func(t *testing.T) {
			config, err := c.credentials.Resolve()
			Must(t, err)
			Equal(t, "secrets", config.ValuesToMask(), c.want)
		})
	}
}
