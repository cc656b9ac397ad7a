// Package endpoint serves a Kubernetes API on loopback, backed by a Store. A program such as kubectl is pointed at it
// for one task. The program's writes are then previewed, checked against the plan and journaled like Hawser's own, and
// the program never sees the real credentials.
package endpoint

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Endpoint is the local API server for the programs of one task. It is safe for concurrent use.
type Endpoint struct {
	// URL is the endpoint's address. It uses TLS, because client-go sends no token over plain HTTP.
	URL string

	server    *http.Server
	authority []byte
	sessions  sync.Map // keyed by the token's hash, so that lookup time reveals nothing about the token
	// writing is locked while a Store is opened or written to, because the Stores of a task share the run's state.
	writing  sync.Mutex
	requests sync.RWMutex // read-locked by each request, so that Close can wait for them all
}

// Start listens on a free port of the loopback address.
func Start() (*Endpoint, error) {
	certificate, err := selfSigned()
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return nil, err
	}
	e := &Endpoint{URL: "https://" + listener.Addr().String()}
	e.authority = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	e.server = &http.Server{Handler: e, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = e.server.Serve(listener) }() // Serve returns when Close is called.
	return e, nil
}

func selfSigned() (tls.Certificate, error) {
	const lifetime = 30 * 24 * time.Hour
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "hawser"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-lifetime), NotAfter: time.Now().Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{encoded}, PrivateKey: key}, err
}

// Close stops the server, and waits until writes that were already sent to the cluster have finished.
func (e *Endpoint) Close() {
	_ = e.server.Close() // The listener is closed even if this fails.
	e.requests.Lock()
	defer e.requests.Unlock()
	e.sessions.Clear()
}

// AddSession registers a Session. It returns a kubeconfig whose token selects that Session, and a function that revokes
// the token. The Session's requests to the cluster are cancelled with ctx.
func (e *Endpoint) AddSession(ctx context.Context, s *Session, namespace string) (kubeconfig []byte, end func()) {
	token := rand.Text()
	s.ctx, s.endpoint = ctx, e
	e.sessions.Store(sha256.Sum256([]byte(token)), s)
	named := func(key string, value map[string]any) []any {
		return []any{map[string]any{"name": "hawser", key: value}}
	}
	kubeconfig, _ = json.Marshal(map[string]any{ // Plain data cannot fail to encode.
		"apiVersion": "v1", "kind": "Config", "current-context": "hawser",
		"clusters": named("cluster", map[string]any{"server": e.URL, "certificate-authority-data": e.authority}),
		"users":    named("user", map[string]any{"token": token}),
		"contexts": named("context", map[string]any{"cluster": "hawser", "user": "hawser", "namespace": namespace}),
	})
	return kubeconfig, func() { e.sessions.Delete(sha256.Sum256([]byte(token))) }
}

func (e *Endpoint) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	e.requests.RLock()
	defer e.requests.RUnlock()
	token, _ := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer ")
	if s, isAdmitted := e.sessions.Load(sha256.Sum256([]byte(token))); isAdmitted {
		s.(*Session).serve(w, request)
	} else {
		respond(w, http.StatusUnauthorized, ErrorToStatus(apierrors.NewUnauthorized("this endpoint serves one task, and needs its token")))
	}
}

func respond(w http.ResponseWriter, code int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(answer) // An error only means that the client has disconnected.
}
