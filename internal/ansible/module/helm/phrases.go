package helm

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/helm/release"
)

// connectionPhrases returns what the Helm modules of kubernetes.core say when they cannot use a cluster.
// Playbooks match these phrases in until and failed_when.
func connectionPhrases(err error) (phrases []string) {
	const unreachable = "Kubernetes cluster unreachable"
	if failure, ok := errors.AsType[*release.Error](err); ok {
		err = failure.Err
	}
	if phrase := task.MissingKubeconfigPhrase(err); phrase != "" {
		phrases = append(phrases, phrase)
	}
	if _, ok := errors.AsType[*credentials.Error](err); ok {
		phrases = append(phrases, unreachable)
	}
	if missing, ok := errors.AsType[*credentials.MissingContextError](err); ok && missing.Name != "" {
		phrases = append(phrases, fmt.Sprintf("context %q does not exist", missing.Name))
	}
	if cluster.StatusOfError(err).Code == http.StatusUnauthorized {
		return append(phrases, unreachable, "the server has asked for the client to provide credentials")
	}
	if failure, ok := errors.AsType[*cluster.ConnectionError](err); ok && !failure.IsFromExecPlugin() {
		phrases = append(phrases, unreachable)
		if failure.IsPlainHTTP() {
			phrases = append(phrases, "http: server gave HTTP response to HTTPS client")
		}
	}
	return phrases
}
