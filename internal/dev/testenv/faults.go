package testenv

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// RespondWithStatus writes the Status response with which an API server rejects a request.
func RespondWithStatus(w http.ResponseWriter, code int, reason string) {
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q,"message":"injected fault"}`,
		code, reason)
}

// ForwardAndDropResponse passes a request to the API server, and discards the response so that the client never sees it.
func ForwardAndDropResponse(r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r.WithContext(context.Background()))
}

// ResetConnection closes the client's connection with a TCP reset.
func ResetConnection(w http.ResponseWriter) {
	if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		if tcp, ok := connection.(interface{ NetConn() net.Conn }).NetConn().(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
			_ = tcp.Close()
		}
	}
}

// TransientFaults are transient failures of a request, by name. A client that retries must get past each of them.
var TransientFaults = map[string]ProxyHandler{
	"reset": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { ResetConnection(w) },
	"lost answer": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		ForwardAndDropResponse(r, next)
		ResetConnection(w)
	},
	"500": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		RespondWithStatus(w, 500, "InternalError")
	},
	"500 after the write": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		ForwardAndDropResponse(r, next)
		RespondWithStatus(w, 500, "InternalError")
	},
	"server timeout": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		ForwardAndDropResponse(r, next)
		RespondWithStatus(w, 504, "Timeout")
	},
	"429": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "1")
		RespondWithStatus(w, 429, "TooManyRequests")
	},
}

// FaultAtNthRequest returns a ProxyHandler that applies a fault to a single request: among the requests that match
// which, the first after skip of them. The function struck reports whether the fault has been applied.
func FaultAtNthRequest(skip int, which func(*http.Request) bool, fault ProxyHandler) (_ ProxyHandler, struck func() bool) {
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

// BeforeRequest returns a ProxyHandler that calls happen just before a request reaches the API server, to simulate a race.
func BeforeRequest(happen func()) ProxyHandler {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		happen()
		next.ServeHTTP(w, r)
	}
}
