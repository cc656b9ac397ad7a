// Package interrupt turns signals into the end of a context, so that work can stop cleanly.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// ErrInterrupted is the cause of a context that a signal ended.
var ErrInterrupted = errors.New("interrupted; writes in flight were finished and no more were started")

// Context ends at SIGINT, SIGTERM or SIGHUP. Another of them, a second or more later, ends the
// process; one sooner is the same Ctrl-C passed on by a parent.
func Context() context.Context {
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

// WithParent also ends when the parent process does: Ansible may kill a worker outright, and its
// engine must not go on writing with nobody to report to.
func WithParent(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	go func(parent int) {
		for os.Getppid() == parent {
			time.Sleep(200 * time.Millisecond)
		}
		cancel(ErrInterrupted)
	}(os.Getppid())
	return ctx
}
