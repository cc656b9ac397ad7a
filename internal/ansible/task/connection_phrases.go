package task

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"syscall"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
)

// connectionPhrases returns what the k8s modules of kubernetes.core say when they cannot use a cluster.
func connectionPhrases(err error) []string {
	if failure, ok := errors.AsType[*credentials.Error](err); ok {
		if phrase := credentialsPhrase(failure); phrase != "" {
			return []string{phrase}
		}
	}
	if cluster.StatusOfError(err).Code == http.StatusUnauthorized {
		return []string{"401\nReason: Unauthorized"}
	}
	if failure, ok := errors.AsType[*cluster.ConnectionError](err); ok && !failure.IsFromExecPlugin() {
		return urllib3Phrases(failure)
	}
	return nil
}

// MissingKubeconfigPhrase returns what kubernetes.core says if the kubeconfig option names a file that does not exist.
// It returns "" for any other error.
func MissingKubeconfigPhrase(err error) string {
	if unread, ok := errors.AsType[*credentials.KubeconfigReadError](err); ok {
		if file, ok := errors.AsType[*fs.PathError](unread); ok && errors.Is(file, fs.ErrNotExist) {
			return fmt.Sprintf("Could not find or access '%s' on the Ansible Controller", file.Path)
		}
	}
	return ""
}

func credentialsPhrase(err *credentials.Error) string {
	const invalid = "Invalid kube-config file. "
	if phrase := MissingKubeconfigPhrase(err); phrase != "" {
		return phrase
	}
	if errors.Is(err, credentials.ErrNoKubeconfig) {
		return invalid + "No configuration found."
	}
	if missing, ok := errors.AsType[*credentials.MissingContextError](err); ok && missing.Name == "" {
		return invalid + "Expected key current-context in " + missing.Kubeconfig
	} else if ok {
		return fmt.Sprintf("%sExpected object with name %s in %s/contexts list", invalid, missing.Name, missing.Kubeconfig)
	}
	if missing, ok := errors.AsType[*credentials.MissingClusterOrUserError](err); ok {
		return fmt.Sprintf("%sExpected object with name %s in %s/%ss list", invalid, missing.Name, missing.Kubeconfig, missing.Kind)
	}
	if path := err.MissingFile(); path != "" {
		return fmt.Sprintf("[Errno 2] No such file or directory: '%s'", path)
	}
	return ""
}

// urllib3Phrases returns what Python's HTTP library, which kubernetes.core uses, says about a failed connection.
func urllib3Phrases(err *cluster.ConnectionError) (phrases []string) {
	if server, invalid := url.Parse(err.Host); invalid == nil && server.Scheme == "https" && server.Port() != "" {
		phrases = append(phrases, fmt.Sprintf("HTTPSConnectionPool(host='%s', port=%s)", server.Hostname(), server.Port()))
	}
	phrases = append(phrases, "Max retries exceeded with url")
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		phrases = append(phrases, "Failed to establish a new connection: [Errno 111] Connection refused")
	case isUntrusted:
		phrases = append(phrases, "SSLError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed")
	case err.IsPlainHTTP():
		phrases = append(phrases, "SSLError: [SSL: WRONG_VERSION_NUMBER] wrong version number")
	}
	return phrases
}
