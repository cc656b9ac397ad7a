package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

const (
	defaultRequestTimeout = 75 * time.Second // longer than the API server's own limit of 60 seconds
	defaultRetryWindow    = 30 * time.Second
	firstContactWindow    = time.Second // a server that has never answered is more likely a wrong address than restarting
	firstDelay            = 20 * time.Millisecond
	longestDelay          = time.Second
)

type failureKind int

const (
	permanent    failureKind = iota // a success, or a failure that a retry would repeat
	notApplied                      // the request was not applied, and may succeed later
	mayBeApplied                    // the request may or may not have been applied
)

func classify(err error) failureKind {
	if failure, ok := errors.AsType[*ConnectionError](err); ok {
		return classifyTransport(failure.Err)
	}
	status := StatusOfError(err)
	switch {
	case servertext.IsBlockedByDisruptionBudget(err): // This 429 comes from a PodDisruptionBudget, not from an overloaded server.
		return permanent
	case status.Code == http.StatusTooManyRequests, servertext.IsTransientRejection(err):
		return notApplied
	case status.Code < http.StatusInternalServerError, status.Code == http.StatusNotImplemented, servertext.IsPermanentServerError(err):
		return permanent
	}
	return mayBeApplied
}

func classifyTransport(err error) failureKind {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return permanent
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		switch operation.Op {
		case "dial", "proxyconnect":
			return notApplied
		case "remote error": // The server sent a TLS alert.
			return permanent
		}
		return mayBeApplied
	}
	_, timedOut := errors.AsType[*timeoutError](err)
	if timedOut || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || isBrokenConnection(err) {
		return mayBeApplied
	}
	return permanent
}

type noRetryKey struct{}

// WithoutRetriesIf returns a context in which a request is not retried after a fault for which isFinal returns true.
func WithoutRetriesIf(ctx context.Context, isFinal func(error) bool) context.Context {
	return context.WithValue(ctx, noRetryKey{}, isFinal)
}

func isNotWorthRetrying(ctx context.Context, err error) bool {
	isFinal, isSet := ctx.Value(noRetryKey{}).(func(error) bool)
	return isSet && isFinal(err)
}

// outage records when reads, and separately writes, began to fail. All requests share one retry window, so that a
// lasting fault delays a task once and not once for each object.
type outage struct {
	window    time.Duration
	contacted atomic.Bool
	gaveUp    atomic.Int64
	since     sync.Map // the time of the first failure; the key is true for writes and false for reads
}

func (o *outage) currentWindow() time.Duration {
	if !o.contacted.Load() {
		return min(o.window, firstContactWindow)
	}
	return o.window
}

func (o *outage) end(writes bool) { o.since.Delete(writes) }

func (o *outage) start(writes bool) time.Time {
	since, _ := o.since.LoadOrStore(writes, time.Now())
	start, _ := since.(time.Time)
	return start
}

// RetryWithBackoff calls attempt, with back-off, until it succeeds, attempt returns again == false, the retry window
// has passed, or ctx ends. It returns the last error. All retries in Hawser go through this loop.
func (c *Client) RetryWithBackoff(ctx context.Context, attempt func() (again bool, err error)) error {
	return c.retry(ctx, true, attempt)
}

func (c *Client) retry(ctx context.Context, writes bool, attempt func() (again bool, err error)) error {
	var firstFailure time.Time
	for failures := 1; ; failures++ {
		again, err := attempt()
		if err == nil || !again {
			return err
		}
		if failures == 1 {
			firstFailure = time.Now()
		}
		window := c.outage.currentWindow()
		lasted := time.Since(firstFailure)
		if shared := time.Since(c.outage.start(writes)); failures > 1 {
			lasted = max(lasted, shared)
		}
		delay, worthIt := backOff(err, failures, lasted, window)
		if !worthIt {
			c.outage.gaveUp.Add(1)
		}
		if !worthIt || !Sleep(ctx, delay) {
			return err
		}
	}
}

// AbandonedRequestCount returns the number of requests that were still failing when their retries ran out.
func (c *Client) AbandonedRequestCount() int64 { return c.outage.gaveUp.Load() }

// backOff returns how long to wait after a number of consecutive failures, or false if it is time to give up.
func backOff(err error, failures int, lasted, window time.Duration) (delay time.Duration, worthIt bool) {
	_, timedOut := errors.AsType[*timeoutError](err)
	if lasted >= window || timedOut && failures > 1 {
		return 0, false
	}
	delay = min(firstDelay<<min(failures-1, 10), longestDelay)
	if apierrors.IsConflict(err) {
		delay = min(delay, 5*firstDelay) // A longer wait does not make a conflict with another writer less likely.
	}
	delay = delay/2 + rand.N(delay/2)
	if details := StatusOfError(err).Details; details != nil && details.RetryAfterSeconds > 0 {
		delay += min(time.Duration(details.RetryAfterSeconds)*time.Second, window)
	}
	return delay, true
}

// Sleep waits for the duration, and returns false if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// RequestTimeout returns how long a server may take to answer one request.
func RequestTimeout() (time.Duration, error) {
	return secondsFromEnv("HAWSER_REQUEST_TIMEOUT", defaultRequestTimeout)
}

func secondsFromEnv(name string, fallback time.Duration) (time.Duration, error) {
	value := os.Getenv(name)
	if value == "" {
		return fallback, nil
	}
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || !(seconds > 0 && seconds < 1e9) {
		return 0, fmt.Errorf("%s is %q; set it to a positive number of seconds", name, value)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
