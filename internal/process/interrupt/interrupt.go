// Package interrupt cancels a context when the process receives a signal, so that work can stop cleanly.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// ErrInterrupted is the cause of a context that was cancelled by a signal.
var ErrInterrupted = errors.New("interrupted; writes in flight were finished and no more were started")

// SignalContext returns a context that is cancelled on SIGINT, SIGTERM or SIGHUP. A second signal kills the process, unless
// it arrives within a second, when it is probably the same Ctrl-C forwarded by a parent process.
func SignalContext() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		cancel(ErrInterrupted)
		time.Sleep(time.Second)
		signal.Stop(signals)
	}()
	return ctx
}

// WithParentExit returns a context that is also cancelled when the parent process exits. Ansible may kill a worker
// outright, and the worker's engine must not keep writing unobserved. A worker can outlive Ansible itself, so the
// process ID ansible is watched too, unless it is 0.
func WithParentExit(ctx context.Context, ansible int) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	go func(parent int) {
		for os.Getppid() == parent && !errors.Is(syscall.Kill(ansible, 0), syscall.ESRCH) {
			time.Sleep(50 * time.Millisecond)
		}
		cancel(ErrInterrupted)
	}(os.Getppid())
	return ctx
}

// AwaitOrCancel returns the result of read, or returns early if ctx is cancelled. It is for reads that may block
// forever, as from a terminal or a pipe.
func AwaitOrCancel[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// IgnoreSIGPIPE makes a write to a closed standard output return an error. By default, Go would exit on SIGPIPE.
func IgnoreSIGPIPE() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
