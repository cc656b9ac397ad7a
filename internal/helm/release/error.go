package release

import (
	"context"
	"errors"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// Error is a failed operation on a release.
//
// It has no Unwrap method on purpose. The Helm modules of kubernetes.core know only what the helm command prints, so
// an HTTP status inside the error must not end up in the task's result, where "status" is the release.
type Error struct {
	Release revision.Release
	Err     error
	// Interrupt is the signal that stopped the operation, if Err does not mention it.
	Interrupt error
}

func (e *Error) Error() string { return e.Release.String() + ": " + e.Helm3Message() }

// Cause returns the underlying error.
func (e *Error) Cause() error { return e.Err }

// Helm3Message returns the message without the release's name, which Helm does not put in front.
func (e *Error) Helm3Message() string {
	if e.Interrupt != nil {
		return e.Interrupt.Error() + ": " + e.Err.Error()
	}
	return e.Err.Error()
}

// wrapError names the release in an error. It returns nil if err is nil.
func (t *Manager) wrapError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	failure := &Error{Release: t.Release, Err: err}
	if cause := context.Cause(ctx); cause != nil && !helmtext.ErrorQuotesCause(err, cause) {
		failure.Interrupt = cause
	}
	return failure
}

// withHelm3Unreachable attaches Helm 3's message to an error about credentials. Other errors are returned unchanged.
func withHelm3Unreachable(err error) error {
	const unreachable = "Kubernetes cluster unreachable: "
	if missing, ok := errors.AsType[*credentials.MissingContextError](err); ok && missing.Name != "" {
		return helmtext.WithHelm3Message(err, fmt.Sprintf("%scontext %q does not exist", unreachable, missing.Name))
	}
	if failure, ok := errors.AsType[*credentials.Error](err); ok {
		return helmtext.WithHelm3Message(err, unreachable+failure.Err.Error())
	}
	return err
}
