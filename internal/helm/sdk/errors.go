package sdk

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// withCauses adds causes to an error's tree without changing its message. Helm keeps only the text of most errors
// that it is given, so this is how their types reach the caller. It returns nil if err is nil.
func withCauses(err error, causes ...error) error {
	if err == nil {
		return nil
	}
	return &causedError{err, slices.DeleteFunc(slices.Clone(causes), func(cause error) bool { return cause == nil })}
}

type causedError struct {
	error
	causes []error
}

func (e *causedError) Unwrap() []error { return append([]error{e.error}, e.causes...) }

// historyError means that a release's revisions could not be read.
type historyError struct{ err error }

func (e *historyError) Error() string { return "cannot read its history: " + e.err.Error() }
func (e *historyError) Unwrap() error { return e.err }

// Helm3Message reports a cluster that cannot be used as Helm 3 does, which checks that before it reads the history.
func (e *historyError) Helm3Message() string {
	const unreachable = "Kubernetes cluster unreachable: "
	if failure, ok := errors.AsType[*cluster.ConnectionError](e.err); ok && !failure.IsFromExecPlugin() {
		return unreachable + failure.Error()
	}
	if cluster.StatusOfError(e.err).Code == http.StatusUnauthorized {
		return unreachable + "the server has asked for the client to provide credentials"
	}
	return e.err.Error()
}

// timeoutError means that some objects were not ready, or not deleted, in time.
type timeoutError struct {
	timeout time.Duration
	reasons []string // one for each object, starting with its name
	isHook  bool
}

func (e *timeoutError) details() string {
	return fmt.Sprintf(" after %s: %s", e.timeout, strings.Join(e.reasons, "\n"))
}

func (e *timeoutError) Error() string { return "timed out waiting for the condition" + e.details() }

func (e *timeoutError) Helm3Message() string {
	if e.isHook {
		return helmtext.SingleErrorPrefix + e.Error()
	}
	return "context deadline exceeded" + e.details()
}

// waitError means that a wait for one object ended early, usually because a Job or a Pod failed.
type waitError struct {
	ref    object.Ref
	err    error
	isHook bool
}

func (e *waitError) Error() string { return fmt.Sprintf("%s: %v", e.ref, e.err) }
func (e *waitError) Unwrap() error { return e.err }

func (e *waitError) Helm3Message() string {
	failure, hasFailed := errors.AsType[*wait.Error](e.err)
	switch {
	case hasFailed && e.isHook && e.ref.Kind == "Pod":
		return fmt.Sprintf("%spod %s failed: %v", helmtext.SingleErrorPrefix, e.ref.Name, e.err)
	case hasFailed && e.isHook && e.ref.Kind == "Job":
		return fmt.Sprintf("%sjob %s failed: %s: %v", helmtext.SingleErrorPrefix, e.ref.Name, failureReason(failure.Object), e.err)
	case hasFailed && e.ref.Kind == "Job":
		return fmt.Sprintf("job is failed: %s/%s: %v", e.ref.Namespace, e.ref.Name, e.err)
	}
	return e.Error()
}

// failureReason returns why a Job failed, such as BackoffLimitExceeded.
func failureReason(job object.Object) string {
	for _, condition := range job.MapsAt("status", "conditions") {
		if kind := condition.String("type"); kind == "Failed" || kind == "FailureTarget" {
			return condition.String("reason")
		}
	}
	return "Unknown"
}
