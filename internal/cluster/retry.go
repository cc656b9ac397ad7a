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
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	defaultRequestTimeout = 75 * time.Second // past the API server's own 60
	defaultRetryWindow    = 30 * time.Second
	firstContactWindow    = time.Second // a server that never answered is more likely wrong than restarting
	firstDelay            = 20 * time.Millisecond
	longestDelay          = time.Second
)

type fault int

const (
	final      fault = iota // a success, or a failure that a retry would repeat
	turnedAway              // the request was not carried out, and may be later
	unanswered              // the request may have been carried out
)

// Refusals that pass by themselves, and server errors that never do.
var (
	passingRefusals = []string{
		"failed calling webhook",
		"status unknown for quota",
		`serviceaccount "default" not found`, // it follows a new namespace by a moment
	}
	lastingErrors = []string{"failed to create typed", "request is too large", "larger than max", "denied the request", "failed to create manager"}
)

func classify(err error) fault {
	if failure, ok := errors.AsType[*transportError](err); ok {
		return classifyTransport(failure.err)
	}
	status := Status(err)
	switch {
	case status.Code == http.StatusTooManyRequests, containsAny(status.Message, passingRefusals):
		return turnedAway
	case status.Code < http.StatusInternalServerError, status.Code == http.StatusNotImplemented, containsAny(status.Message, lastingErrors):
		return final
	}
	return unanswered
}

func classifyTransport(err error) fault {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return final
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		switch operation.Op {
		case "dial", "proxyconnect":
			return turnedAway
		case "remote error": // a TLS alert
			return final
		}
		return unanswered
	}
	_, timedOut := errors.AsType[*timeoutError](err)
	if timedOut || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		containsAny(err.Error(), []string{"http2:", "stream error", "closed idle connection", "connection broken", "handshake timeout"}) {
		return unanswered
	}
	return final
}

func containsAny(message string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// outage remembers since when reads, and writes, have been failing. All requests share the one
// window, so that a fault that stays costs a task one window, not one for each object.
type outage struct {
	window    time.Duration
	contacted atomic.Bool
	since     sync.Map // from "is a write" to a time
}

func (o *outage) end(writes bool) { o.since.Delete(writes) }

func (o *outage) start(writes bool) time.Time {
	since, _ := o.since.LoadOrStore(writes, time.Now())
	start, _ := since.(time.Time)
	return start
}

// Retry paces the attempts at one piece of work.
type Retry struct {
	outage   *outage
	start    time.Time
	attempts int
}

// Retry starts pacing one piece of work.
func (c *Client) Retry() *Retry { return &Retry{outage: &c.outage} }

// Again waits and returns true if the work should start over from a fresh read: after a conflict
// or an uncertain write, while the retry window lasts.
func (r *Retry) Again(ctx context.Context, err error) bool {
	return (IsUncertain(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)) && r.wait(ctx, err, true)
}

func (r *Retry) wait(ctx context.Context, err error, writes bool) bool {
	if r.attempts++; r.attempts == 1 {
		r.start = time.Now()
	}
	window := r.outage.window
	if !r.outage.contacted.Load() {
		window = min(window, firstContactWindow)
	}
	if time.Since(r.start) >= window || time.Since(r.outage.start(writes)) >= window && r.attempts > 1 {
		return false
	}
	if _, timedOut := errors.AsType[*timeoutError](err); timedOut && r.attempts > 1 {
		return false
	}
	delay := min(firstDelay<<min(r.attempts-1, 10), longestDelay)
	if apierrors.IsConflict(err) {
		delay = min(delay, 5*firstDelay) // waiting longer does not make a rival writer rest
	}
	delay = delay/2 + rand.N(delay/2)
	if details := Status(err).Details; details != nil && details.RetryAfterSeconds > 0 {
		delay += min(time.Duration(details.RetryAfterSeconds)*time.Second, window)
	}
	return Sleep(ctx, delay)
}

// Sleep waits, and returns false if ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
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
