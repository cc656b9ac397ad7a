package credentials

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

// ErrNoKubeconfig means that no kubeconfig file exists in any of the places that were searched.
var ErrNoKubeconfig = errors.New("no kubeconfig was found")

// Error means that no client can be created from the given credentials.
type Error struct{ Err error }

// Error opens with the words of kubernetes.core, because playbooks match them.
func (e *Error) Error() string { return "Could not create API client: " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// MissingFile returns the path of a file that the credentials name and that does not exist, or "".
func (e *Error) MissingFile() string {
	causes := []error{e.Err}
	// client-go reports the problems of a kubeconfig as an Aggregate, into which errors.As does not look.
	if aggregate, ok := errors.AsType[utilerrors.Aggregate](e.Err); ok {
		causes = aggregate.Errors()
	}
	var path string
	for _, cause := range causes {
		if failure, ok := errors.AsType[*fs.PathError](cause); ok && errors.Is(failure, fs.ErrNotExist) {
			path = failure.Path
		}
	}
	return path
}

// KubeconfigReadError means that a kubeconfig file cannot be opened or parsed.
type KubeconfigReadError struct{ Err error }

func (e *KubeconfigReadError) Error() string { return "cannot read the kubeconfig: " + e.Err.Error() }
func (e *KubeconfigReadError) Unwrap() error { return e.Err }

// MissingContextError means that a kubeconfig does not have the context that was asked for.
type MissingContextError struct {
	Kubeconfig string   // its path, or a description of where it came from
	Name       string   // empty if no context was asked for and the kubeconfig has no current-context
	Contexts   []string // the contexts that it has
}

func (e *MissingContextError) Error() string {
	known := strings.Join(e.Contexts, ", ")
	if e.Name == "" {
		return fmt.Sprintf("%s has no current-context; name one of its contexts: %s", e.Kubeconfig, known)
	}
	return fmt.Sprintf("%s has no context %q; its contexts are: %s", e.Kubeconfig, e.Name, known)
}

// MissingClusterOrUserError means that a kubeconfig's context refers to a cluster or user that the kubeconfig does not
// have.
type MissingClusterOrUserError struct {
	Kubeconfig, Context string
	Kind                string // "cluster" or "user"
	Name                string
}

func (e *MissingClusterOrUserError) Error() string {
	return fmt.Sprintf("%s: context %q names the %s %q, which is not there", e.Kubeconfig, e.Context, e.Kind, e.Name)
}

// ExecPluginError means that an exec credential plugin gave no usable credentials.
type ExecPluginError struct{ Err error }

func (e *ExecPluginError) Error() string { return "getting credentials: " + e.Err.Error() }
func (e *ExecPluginError) Unwrap() error { return e.Err }
