package credentials_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

var idToken = "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":9999999999}`)) + ".x"

// oidcKubeconfig returns a kubeconfig without a valid ID token. Its issuer accepts the refresh token only once.
func oidcKubeconfig(t *testing.T) string {
	var spent atomic.Bool
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && spent.Swap(true) {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"token_endpoint": "http://%s", "access_token": "a", "refresh_token": "second", "id_token": %q}`,
			r.Host, idToken)
	}))
	t.Cleanup(issuer.Close)
	server, authority := echoServer(t)
	user := fmt.Sprintf("auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: 1234, refresh-token: first}}", issuer.URL)
	return kubeconfigFile(t, server, "certificate-authority: "+authority, user)
}

func TestWhenARefreshedTokenIsSaved(t *testing.T) {
	for name, c := range map[string]struct {
		persist   *bool
		encrypted bool
		want      string
	}{
		"by default":     {nil, false, "refresh-token: second"},
		"when asked":     {new(true), false, "refresh-token: second"},
		"when declined":  {new(false), false, `"refresh-token":"first"`},
		"when encrypted": {new(true), true, `"refresh-token":"first"`},
	} {
		t.Run(name, func(t *testing.T) {
			path := oidcKubeconfig(t)
			credentials := credentials.Options{Kubeconfig: path, PersistConfig: c.persist}
			if c.encrypted {
				content, _ := os.ReadFile(path)
				credentials.Files = text.DecryptedFiles{path: content}
			}
			Equal(t, "sent", sent(credentials), "Bearer "+idToken)
			content, _ := os.ReadFile(path)
			Contains(t, string(content), c.want)
		})
	}
}

func TestATokenThatCannotBeSavedIsStillUsed(t *testing.T) {
	path := oidcKubeconfig(t)
	content, _ := os.ReadFile(path)
	Must(t, os.WriteFile(path, append(content, "\n---\nanother: document\n"...), 0o600))
	config, err := credentials.Options{Kubeconfig: path}.Resolve()
	Must(t, err)
	Contains(t, config.Warnings, "cannot save the refreshed OIDC token in "+path)
	Equal(t, "secrets", config.ValuesToMask(), []string{idToken, "second"})
}
