package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Session is one run of one program.
type Session struct {
	// Open is called at the first request, since helm template, for one, may need no cluster. It takes a function
	// that passes the server's warnings on to the program.
	Open func(warn func(string)) (*store.Store, error)
	// MayWrite is false for a verb that only reads. Its Store may then be the live cluster even in a preview.
	MayWrite bool
	// IsHelm says that the writes are those of a release.
	IsHelm bool
	// Position is the program's place among those of its task.
	Position int
	// Wrote, if set, hears of each write that has been made.
	Wrote func(mutation.Mutation, journal.Entry)

	ctx      context.Context
	endpoint *Endpoint
	opening  sync.Once
	store    *store.Store
	unopened error
	revised  bool // Helm has created a revision.
	undoing  bool // It has marked that as failed, or as being uninstalled, so what it writes now takes it back.

	mu       sync.Mutex
	outcome  Outcome
	warnings []string
}

// Outcome is what a program's requests have met, by which its caller judges a failure.
type Outcome struct {
	// Unsupported names a request that the endpoint does not pass on, such as one for a stream to a container.
	Unsupported string
	// Fault says that the cluster could not be asked, or that it refused the user or a write.
	Fault bool
	// Invalid says that the server refused an object for what it holds.
	Invalid bool
	// Unopened is why the cluster could not be reached at all. A program that meets it in discovery does not print it.
	Unopened error
	// MissedRemoved says that the program asked for an object that the preview has deleted.
	MissedRemoved bool
	// ReadPreviewed says that the program was given an object as the preview has written it.
	ReadPreviewed bool
	// SawPreview says that the cluster, as the program saw it, had previewed writes.
	SawPreview bool
}

// Outcome is final once the program has ended.
func (s *Session) Outcome() Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome.Unopened = s.unopened
	s.outcome.SawPreview = s.store != nil && s.store.HasPreviewedWrites()
	return s.outcome
}

func (s *Session) note(change func(*Outcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.outcome)
}

// Store opens the Session's Store, unless it is open.
func (s *Session) Store() (*store.Store, error) {
	s.opening.Do(func() {
		s.endpoint.writing.Lock()
		defer s.endpoint.writing.Unlock()
		s.store, s.unopened = s.Open(func(warning string) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.warnings = append(s.warnings, warning)
		})
	})
	return s.store, s.unopened
}

// unsupportedError refuses a request whose effect the Store could neither preview nor guard.
type unsupportedError struct{ what string }

func (e *unsupportedError) Error() string { return "Hawser's endpoint does not serve " + e.what }

// The subresources that are served. The others, such as exec and proxy, open a way past the Store.
var (
	readSubresources    = []string{"", "status", "scale", "log"}
	writtenSubresources = []string{"", "status", "scale", "eviction", "token"}
)

func (s *Session) serve(w http.ResponseWriter, request *http.Request) {
	err := s.answer(w, request)
	if err == nil {
		return
	}
	status := StatusOf(err)
	if cluster.IsNotServed(err) {
		status.Code, status.Reason = http.StatusNotFound, metav1.StatusReasonNotFound
		status.Message = "the server could not find the requested resource"
	}
	if unsupported, is := errors.AsType[*unsupportedError](err); is {
		status.Code, status.Reason = http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed
		s.note(func(o *Outcome) { o.Unsupported = unsupported.what })
	}
	s.noteCode(int(status.Code), apierrors.IsAlreadyExists(err) || cluster.IsOverBudget(err) || request.Context().Err() != nil)
	respond(w, int(status.Code), status)
}

func (s *Session) noteCode(code int, isExpected bool) {
	if code >= http.StatusBadRequest && code != http.StatusNotFound && !isExpected {
		s.note(func(o *Outcome) { o.Fault, o.Invalid = true, o.Invalid || code == http.StatusUnprocessableEntity })
	}
}

func (s *Session) answer(w http.ResponseWriter, request *http.Request) error {
	p, namesObjects := ParsePath(request.URL.Path)
	reads := request.Method == http.MethodGet
	served := map[bool][]string{true: readSubresources, false: writtenSubresources}[reads]
	switch {
	case request.Header.Get("Upgrade") != "" || !slices.Contains(served, p.Subresource) || p.Plural == "proxy":
		return &unsupportedError{fmt.Sprintf("%s/%s", p.Plural, strings.Split(p.Subresource, "/")[0])}
	case path.Clean(request.URL.Path) != strings.TrimSuffix(request.URL.Path, "/") && request.URL.Path != "/":
		return &unsupportedError{"a path with a name that is empty, . or .."}
	case !reads && (!namesObjects || p.Name == "" && request.Method != http.MethodPost):
		return &unsupportedError{request.Method + " without the name of an object"}
	}
	if _, err := s.Store(); err != nil {
		return err
	}
	switch {
	case !namesObjects:
		return s.discover(w, request)
	case reads:
		return s.read(w, request, p)
	}
	return s.write(w, request, p)
}

func (s *Session) address(ctx context.Context, p Path) (store.Address, error) {
	resource, isBuiltin := object.BuiltinAt(p.APIVersion, p.Plural)
	var err error
	if !isBuiltin {
		resource, err = s.store.Resolve(ctx, p.APIVersion, p.Plural)
	}
	if err == nil && (resource.APIVersion != p.APIVersion || resource.Plural != p.Plural) {
		err = &cluster.NotServedError{APIVersion: p.APIVersion, Kind: p.Plural}
	}
	return store.Address{Resource: resource, Ref: resource.Ref(p.Namespace, p.Name)}, err
}
