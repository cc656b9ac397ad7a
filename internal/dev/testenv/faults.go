package testenv

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// Refuse writes the Status response with which an API server rejects a request.
func Refuse(w http.ResponseWriter, code int, reason string) {
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q,"message":"injected fault"}`,
		code, reason)
}

// Swallow passes a request to the API server, and discards the response so that the client never sees it.
func Swallow(r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r.WithContext(context.Background()))
}

// Reset closes the client's connection with a TCP reset.
func Reset(w http.ResponseWriter) {
	if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		if tcp, ok := connection.(interface{ NetConn() net.Conn }).NetConn().(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
			_ = tcp.Close()
		}
	}
}

// Faults are transient failures of a request, by name. A client that retries must get past each of them.
var Faults = map[string]Intercept{
	"reset":       func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { Reset(w) },
	"lost answer": func(w http.ResponseWriter, r *http.Request, next http.Handler) { Swallow(r, next); Reset(w) },
	"500":         func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { Refuse(w, 500, "InternalError") },
	"500 after the write": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		Swallow(r, next)
		Refuse(w, 500, "InternalError")
	},
	"server timeout": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		Swallow(r, next)
		Refuse(w, 504, "Timeout")
	},
	"429": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "1")
		Refuse(w, 429, "TooManyRequests")
	},
}

// FaultAt returns an Intercept that applies a fault to a single request: among the requests that match which, the first
// after skip of them. The function struck reports whether the fault has been applied.
func FaultAt(skip int, which func(*http.Request) bool, fault Intercept) (_ Intercept, struck func() bool) {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if which(r) && seen.Add(1) == int64(skip)+1 {
			fault(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}, func() bool { return seen.Load() > int64(skip) }
}

// IsWrite reports whether a request changes something, which a GET or a dry run does not.
func IsWrite(r *http.Request) bool { return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") }

// Meanwhile returns an Intercept that calls happen just before a request reaches the API server, to simulate a race.
func Meanwhile(happen func()) Intercept {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		happen()
		next.ServeHTTP(w, r)
	}
}
