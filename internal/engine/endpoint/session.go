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
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Session serves the requests of one run of one program, such as one kubectl command.
type Session struct {
	// Open returns the Store. It is not called before the first request, because some commands, such as helm template,
	// need no cluster. Its argument passes the server's warnings on to the program.
	Open func(warn func(string)) (*store.Store, error)
	// MayWrite is false for a command that only reads, such as kubectl get. Writes are then refused, so its Store may
	// be the real cluster even in a preview.
	MayWrite bool
	// IsHelm is set if the program is helm, so that its writes belong to a release.
	IsHelm bool
	// Position is the index of the program within its task, which orders its changes in the report.
	Position int
	// OnWrite, if set, is called after each successful write.
	OnWrite func(mutation.Mutation, journal.Entry)

	ctx             context.Context
	endpoint        *Endpoint
	opening         sync.Once
	store           *store.Store
	connectError    error
	createdRevision bool // Helm has created a revision
	undoing         bool // Helm has marked that revision as failed or uninstalling, so its next writes are a rollback

	mu       sync.Mutex
	outcome  SessionOutcome
	warnings []string
}

// SessionOutcome summarises what happened to a program's requests. The caller uses it to decide whether the program's
// failure is real, or is caused by the preview.
type SessionOutcome struct {
	// Unsupported describes a request that the endpoint refused to serve, such as an exec into a container.
	Unsupported string
	// HadError is set if the cluster was unreachable, or if it rejected the user or a write.
	HadError bool
	// Invalid is set if the server rejected an object as invalid (422).
	Invalid bool
	// ConnectError is the error from connecting to the cluster. It is kept because a program does not print an error that
	// it gets during discovery.
	ConnectError error
	// ReadDeletedObject is set if the program asked for an object that the preview has deleted.
	ReadDeletedObject bool
	// ReadPreviewed is set if the program read an object that the preview has written.
	ReadPreviewed bool
	// SawPreview is set if the preview had any writes when the program ran.
	SawPreview bool
}

// Outcome returns what happened to the program's requests. It is final once the program has exited.
func (s *Session) Outcome() SessionOutcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome.ConnectError = s.connectError
	s.outcome.SawPreview = s.store != nil && s.store.HasPreviewedWrites()
	return s.outcome
}

func (s *Session) note(change func(*SessionOutcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.outcome)
}

// Store returns the Session's Store, opening it on the first call.
func (s *Session) Store() (*store.Store, error) {
	s.opening.Do(func() {
		s.endpoint.writing.Lock()
		defer s.endpoint.writing.Unlock()
		s.store, s.connectError = s.Open(func(warning string) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.warnings = append(s.warnings, warning)
		})
	})
	return s.store, s.connectError
}

// unsupportedError refuses a request whose effect the Store could neither preview nor check against a plan.
type unsupportedError struct{ what string }

func (e *unsupportedError) Error() string { return "Hawser's endpoint does not serve " + e.what }

// The subresources that the endpoint serves. Others, such as exec and proxy, would let a program change things without
// the Store seeing it.
var (
	readSubresources    = []string{"", "status", "scale", "log"}
	writtenSubresources = []string{"", "status", "scale", "eviction", "token"}
)

func (s *Session) serve(w http.ResponseWriter, request *http.Request) {
	err := s.answer(w, request)
	if err == nil {
		return
	}
	status := ErrorToStatus(err)
	if cluster.IsNotServed(err) {
		status.Code, status.Reason = http.StatusNotFound, metav1.StatusReasonNotFound
		status.Message = "the server could not find the requested resource"
	}
	if unsupported, is := errors.AsType[*unsupportedError](err); is {
		status.Code, status.Reason = http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed
		s.note(func(o *SessionOutcome) { o.Unsupported = unsupported.what })
	}
	isExpected := apierrors.IsAlreadyExists(err) || servertext.IsBlockedByDisruptionBudget(err) || request.Context().Err() != nil
	s.noteCode(int(status.Code), isExpected)
	respond(w, int(status.Code), status)
}

func (s *Session) noteCode(code int, isExpected bool) {
	if code >= http.StatusBadRequest && code != http.StatusNotFound && !isExpected {
		s.note(func(o *SessionOutcome) {
			o.HadError, o.Invalid = true, o.Invalid || code == http.StatusUnprocessableEntity
		})
	}
}

func (s *Session) answer(w http.ResponseWriter, request *http.Request) error {
	p, namesObjects := ParseAPIPath(request.URL.Path)
	reads := request.Method == http.MethodGet
	served := writtenSubresources
	if reads {
		served = readSubresources
	}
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

func (s *Session) address(ctx context.Context, p APIPath) (store.ResourceAndRef, error) {
	resource, isBuiltin := object.BuiltinResourceByPlural(p.APIVersion, p.Plural)
	var err error
	if !isBuiltin {
		resource, err = s.store.Resolve(ctx, p.APIVersion, p.Plural)
	}
	if err == nil && (resource.APIVersion != p.APIVersion || resource.Plural != p.Plural) {
		err = &cluster.NotServedError{APIVersion: p.APIVersion, Kind: p.Plural}
	}
	return store.ResourceAndRef{Resource: resource, Ref: resource.RefTo(p.Namespace, p.Name)}, err
}
