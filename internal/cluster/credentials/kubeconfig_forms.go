package credentials

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// The functions in this file rewrite kubeconfig settings that kubernetes.core accepts and client-go rejects.

func normaliseCluster(cluster *api.Cluster) {
	if cluster.InsecureSkipTLSVerify || len(cluster.CertificateAuthorityData) > 0 {
		cluster.CertificateAuthority = ""
	}
}

func normaliseUser(user *api.AuthInfo) error {
	if provider := user.AuthProvider; provider != nil && provider.Name != "oidc" {
		if err := useProviderToken(user); err != nil {
			return err
		}
	}
	if user.AuthProvider != nil {
		user.Exec = nil
	}
	user.Token = strings.TrimSpace(user.Token)
	if user.Token != "" || user.TokenFile != "" || user.Exec != nil {
		user.Username = ""
		user.Password = ""
	}
	if len(user.ClientCertificateData) > 0 {
		user.ClientCertificate = ""
	}
	if len(user.ClientKeyData) > 0 {
		user.ClientKey = ""
	}
	if user.Exec != nil {
		normalisePlugin(user.Exec)
	}
	return nil
}

// useProviderToken takes the token from an auth-provider that client-go has removed, such as gcp or azure, and runs the
// provider's command if the token is missing or has expired.
func useProviderToken(user *api.AuthInfo) error {
	name := user.AuthProvider.Name
	settings := user.AuthProvider.Config
	user.AuthProvider = nil
	token := settings["access-token"]
	expiry, err := time.Parse(time.RFC3339, settings["expiry"])
	expired := err == nil && time.Until(expiry) < time.Minute
	if command := settings["cmd-path"]; command != "" && (token == "" || expired) {
		if token, err = tokenFromCommand(command, settings["cmd-args"], settings["token-key"]); err != nil {
			return fmt.Errorf("its %s auth-provider cannot get a token from %s: %w", name, command, err)
		}
	}
	switch {
	case token != "":
		user.Token = token
		user.TokenFile = ""
		user.Exec = nil
	case user.Token == "" && user.TokenFile == "" && user.Exec == nil:
		return fmt.Errorf("its %s auth-provider has no access-token; log in again, or use the cloud's credential plugin", name)
	}
	return nil
}

// tokenFromCommand runs a command and returns the token from its JSON output, at a key such as
// {.credential.access_token}.
func tokenFromCommand(command, args, key string) (string, error) {
	var stderr strings.Builder
	run := exec.Command(command, strings.Fields(args)...)
	run.Stderr = &stderr
	output, err := run.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	key = cmp.Or(strings.Trim(key, "{.}"), "credential.access_token")
	answer, _ := object.Decode(output) // The decoding error is dropped, because it could quote the token.
	if token := answer.String(strings.Split(key, ".")...); token != "" {
		return token, nil
	}
	return "", fmt.Errorf("it printed no JSON with %s; check cmd-args and token-key", key)
}

// rewriteAlphaToBeta is a shell script that runs an exec plugin and changes v1alpha1 to v1beta1 in its output. client-go no
// longer accepts v1alpha1, and the two versions have the same fields.
const rewriteAlphaToBeta = `answer=$("$0" "$@") || exit
case $answer in *v1alpha1\"*) answer=${answer%%v1alpha1\"*}v1beta1\"${answer#*v1alpha1\"};; esac
printf %s "$answer"`

func normalisePlugin(plugin *api.ExecConfig) {
	// An Ansible task has no terminal, and most plugins that are configured to require a terminal work without it.
	if plugin.InteractiveMode != api.NeverExecInteractiveMode {
		plugin.InteractiveMode = api.IfAvailableExecInteractiveMode
	}
	if group, isAlpha := strings.CutSuffix(plugin.APIVersion, "/v1alpha1"); isAlpha {
		plugin.APIVersion = group + "/v1beta1"
		plugin.Args = append([]string{"-c", rewriteAlphaToBeta, plugin.Command}, plugin.Args...)
		plugin.Command = "/bin/sh"
	}
}
