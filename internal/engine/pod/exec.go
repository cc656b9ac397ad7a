package pod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
)

// ExecOutput is the exit code and output of a command.
type ExecOutput struct {
	Code           int
	Stdout, Stderr []byte
}

// ExecError means that a command could not be started in a container, or that its result was lost.
type ExecError struct {
	Container Container
	Err       error
}

func (e *ExecError) Error() string {
	return fmt.Sprintf("cannot run a command in %s: %v", e.Container, e.Err)
}
func (e *ExecError) Unwrap() error { return e.Err }

// Run runs a command in the container and waits for it. A non-zero exit code is not an error. stdin may be nil.
func (c Container) Run(ctx context.Context, command []string, stdin io.Reader) (ExecOutput, error) {
	var stdout bytes.Buffer
	output, err := c.stream(ctx, command, stdin, &stdout)
	if err == nil {
		output.Stdout = stdout.Bytes()
	}
	return output, err
}

// script runs a shell script, and fails if its exit code is not zero. args are passed as $1, $2 and so on, so they need
// no quoting.
func (c Container) script(ctx context.Context, script string, stdin io.Reader, stdout io.Writer, args ...string) error {
	return c.runChecked(ctx, append([]string{"sh", "-c", script, "sh"}, args...), stdin, stdout)
}

// runChecked runs a command, and fails if its exit code is not zero.
func (c Container) runChecked(ctx context.Context, command []string, stdin io.Reader, stdout io.Writer) error {
	output, err := c.stream(ctx, command, stdin, stdout)
	if err == nil && output.Code != 0 {
		return fmt.Errorf("in %s: %s (exit code %d)", c, strings.TrimSpace(string(output.Stderr)), output.Code)
	}
	return err
}

func (c Container) stream(ctx context.Context, command []string, stdin io.Reader, stdout io.Writer) (ExecOutput, error) {
	execute := c.negotiate
	if c.execute != nil {
		execute = c.execute
	}
	var stderr bytes.Buffer
	streams := remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: &stderr}
	// client-go ignores ctx while it waits for the protocol upgrade, and while it closes a stream that the other side
	// does not read.
	_, err := interrupt.AwaitOrCancel(ctx, func() (any, error) { return nil, execute(ctx, command, streams) })
	if exit, ok := errors.AsType[exec.CodeExitError](err); ok || err == nil {
		return ExecOutput{Code: exit.Code, Stderr: stderr.Bytes()}, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // The URL is dropped because it contains the command, which may contain a secret.
	}
	return ExecOutput{}, &ExecError{c, err}
}

// negotiate runs the command over SPDY, and falls back to WebSocket only if a proxy does not allow SPDY. SPDY is
// preferred because, over WebSocket, the API server reports success when it loses the kubelet. The fallback is used
// only if the command cannot have started.
func (c Container) negotiate(ctx context.Context, command []string, streams remotecommand.StreamOptions) error {
	path, err := cluster.ObjectURLPath(object.MustBuiltinResource("Pod"), c.Namespace, c.Pod)
	if err != nil {
		return err
	}
	query := url.Values{
		"command":   command,
		"container": {c.Name},
		"stdin":     {strconv.FormatBool(streams.Stdin != nil)},
		"stdout":    {"true"},
		"stderr":    {"true"},
	}
	config, err := c.Store.ConfigForExecStream(ctx)
	if err != nil {
		return err
	}
	address, err := url.Parse(config.Host + path + "/exec?" + query.Encode())
	if err != nil {
		return err
	}
	// Roles written for kubectl allow "create" on pods/exec, and roles written for kubernetes.core allow "get", so both
	// methods are tried.
	err = streamSPDY(ctx, config, http.MethodPost, address, streams)
	if refusal, ok := errors.AsType[*upgradeError](err); ok && refusal.code == http.StatusForbidden {
		err = streamSPDY(ctx, config, http.MethodGet, address, streams)
	}
	refusal, ok := errors.AsType[*upgradeError](err)
	if !ok {
		return err
	}
	webSocket, second := remotecommand.NewWebSocketExecutor(config, http.MethodGet, address.String())
	if second == nil {
		second = webSocket.StreamWithContext(ctx, streams)
	}
	switch {
	case !httpstream.IsUpgradeFailure(second) && !httpstream.IsHTTPSProxyError(second):
		return second
	case refusal.hasReason:
		return refusal
	}
	return fmt.Errorf("over SPDY: %s; over WebSocket: %s", refusal.Error(), second.Error())
}
