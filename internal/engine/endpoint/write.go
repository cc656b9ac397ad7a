package endpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

const protobufType = "application/vnd.kubernetes.protobuf"

func (s *Session) write(w http.ResponseWriter, request *http.Request, p APIPath) error {
	body, err := jsonBody(request)
	if err != nil {
		return err
	}
	target, err := s.address(s.ctx, p)
	if err != nil {
		return err
	}
	write := DecodeWriteRequest(target, request, body)
	write.Options.Subresource = p.Subresource
	// Without a fieldManager parameter, the API server takes the manager's name from the User-Agent.
	write.Options.FieldManager = cmp.Or(write.Options.FieldManager, strings.Split(request.UserAgent(), "/")[0])
	s.endpoint.writing.Lock()
	defer s.endpoint.writing.Unlock()
	m, err := s.mutation(write, request)
	if err != nil {
		return err
	}
	wasSimulated := s.store.IsSimulated(m.Ref)
	answer, err := s.send(m, request.URL.Query().Has("dryRun") || len(m.DeleteOptions.DryRun) > 0)
	s.passWarnings(w, m.Ref)
	if err != nil {
		return err
	}
	code := http.StatusOK
	switch {
	case m.IsDeletion() && answer == nil, m.Verb == mutation.Evict:
		answer = object.Object{"apiVersion": "v1", "kind": "Status", "status": metav1.StatusSuccess}
	case m.Subresource == "scale":
		answer = scaleOf(answer)
	case m.Action == mutation.Create:
		code = http.StatusCreated
	case wasSimulated && !m.IsDeletion(): // kubectl compares the response with what it read, which was shown as ready.
		answer = answer.Copy()
		s.assumeReady(answer)
	}
	respond(w, code, answer)
	return nil
}

// jsonBody returns a request's body as JSON. It converts YAML, and the protobuf in which client-go's typed clients send
// built-in kinds.
func jsonBody(request *http.Request) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(request.Body, text.MaxSize))
	switch contentType := request.Header.Get("Content-Type"); {
	case err != nil || len(body) == 0 || json.Valid(body):
		return body, err
	case strings.HasPrefix(contentType, protobufType):
		typed, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
		if err != nil {
			return nil, &unsupportedError{"that kind in protobuf"}
		}
		return json.Marshal(typed)
	case strings.Contains(contentType, "yaml"):
		return yaml.YAMLToJSON(body)
	}
	return nil, apierrors.NewBadRequest("the request's body is not JSON")
}

func (s *Session) mutation(w WriteRequest, request *http.Request) (m mutation.Mutation, err error) {
	subresource := w.Options.Subresource
	switch {
	case subresource == "token":
		return s.tokenRequest(w)
	case w.Method == http.MethodPost && subresource == "":
		s.generateName(&w)
	case w.Method != http.MethodDelete && w.Body.Name() != "" && w.Body.Name() != w.Name:
		return m, apierrors.NewBadRequest("the name of the object does not match the name on the URL")
	}
	var live object.Object
	if w.Name != "" && w.Resource.SupportsGet() {
		if live, err = s.store.Get(s.ctx, w.Resource, w.Namespace, w.Name); apierrors.IsForbidden(err) {
			live = w.PlaceholderLiveObject()
		} else if err != nil {
			return m, err
		}
	}
	switch _, isBuiltin := schema.TypeOfKind(w.APIVersion, w.Kind); {
	case live == nil && subresource != "":
		return m, cluster.NewNotFoundError(w.Resource, w.Name)
	case subresource == "scale":
		m, err = scaleMutation(w, live)
	case subresource == "eviction":
		m, err = evictionMutation(w, live)
	case w.PatchType == types.StrategicMergePatchType && !isBuiltin && s.store.IsSimulated(w.Ref) && s.crdOf(request, w.Resource) != nil:
		resource := cluster.GroupResource(w.Resource)
		return m, apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, w.Method, resource, w.Name, "", 0, false)
	default:
		s.restoreLiveStatus(w, live)
		m, err = w.ToMutation(live)
	}
	return s.withRequestDetails(m, request), err
}

// generateName generates the name of an object that has generateName, so that retrying after a lost response cannot
// create two objects. Under a plan, the name comes from the plan.
func (s *Session) generateName(w *WriteRequest) {
	if generated := w.Body.WithGeneratedName(); generated != nil {
		if planned := s.store.GeneratedNames.NameFor(generated.String("metadata", "generateName")); planned != "" && !s.IsHelm {
			generated.Set(planned, "metadata", "name")
		}
		w.Body = generated
	}
	w.Name = w.Body.Name()
}

// restoreLiveStatus replaces the status in a PUT with the live status, if the program is only sending back what it
// read. Controllers change the status between the preview and the real run, and the server ignores it wherever status
// is a subresource.
func (s *Session) restoreLiveStatus(w WriteRequest, live object.Object) {
	if w.Body == nil || w.Method == http.MethodPatch || w.Method == http.MethodDelete || w.Options.Subresource != "" {
		return
	}
	seen := live.Copy()
	if live != nil && s.store.IsSimulated(w.Ref) {
		s.assumeReady(seen)
	}
	if _, isBuiltin := schema.TypeOfKind(w.APIVersion, w.Kind); isBuiltin && w.Kind != "Node" ||
		object.Equal(seen["status"], w.Body["status"]) {
		if delete(w.Body, "status"); live["status"] != nil {
			w.Body["status"] = live["status"]
		}
	}
}

// withRequestDetails adds the details that come from the request's query or from the kind of program, such as the
// propagation policy and whether the write is a Helm hook or a rollback.
func (s *Session) withRequestDetails(m mutation.Mutation, request *http.Request) mutation.Mutation {
	policy := metav1.DeletionPropagation(request.URL.Query().Get("propagationPolicy"))
	if policy != "" && m.DeleteOptions.PropagationPolicy == nil {
		m.DeleteOptions.PropagationPolicy = &policy
	}
	m.Position = s.Position
	// Only Helm's own writes to a revision are hidden from the report. If kubectl deletes a revision's Secret, that is
	// shown.
	if m.IsBookkeeping = m.IsBookkeeping && s.IsHelm; s.IsHelm {
		body, _ := m.Body.(object.Object)
		m.IsHelmWrite = true
		if m.HookEvents = body.Annotation(object.HelmHookAnnotation); m.HookEvents == "" && m.IsDeletion() {
			m.HookEvents = m.Live.Annotation(object.HelmHookAnnotation)
		}
		s.undoing = s.undoing || s.createdRevision && m.IsBookkeeping && body.Label("status") == "uninstalling"
		m.IsRollback = s.undoing
		s.undoing = s.undoing || m.IsBookkeeping && body.Label("status") == "failed"
		s.createdRevision = s.createdRevision || m.IsBookkeeping && m.Action == mutation.Create
	}
	return m
}

func (s *Session) send(m mutation.Mutation, isDryRun bool) (object.Object, error) {
	// A review, as sent by kubectl auth can-i, only asks a question. The server stores nothing, and answers a dry run
	// in the same way.
	isQuestion := !m.Resource.SupportsGet() && strings.HasSuffix(m.Ref.Kind, "Review")
	if isDryRun || isQuestion {
		m.DeleteOptions.DryRun = nil
		result, err := s.store.DryRun(s.ctx, m)
		if err == nil && isQuestion && result.PredictionReason != "" {
			err = &unsupportedError{m.Resource.Plural}
		}
		return result.Response, err
	}
	if !s.MayWrite {
		return nil, &unsupportedError{"a write by a command that should only read"}
	}
	entry, err := s.store.Write(s.ctx, m)
	if refusal, isRefused := errors.AsType[*plan.RefusalError](err); isRefused {
		return nil, apierrors.NewForbidden(cluster.GroupResource(m.Resource), m.Ref.Name, refusal)
	}
	if err == nil && s.OnWrite != nil {
		s.OnWrite(m, entry)
	}
	// Each dry run has a new timestamp in managedFields, which kubectl would report as a change.
	if err == nil && entry.BeforeIsSimulated && m.Subresource == "" && !entry.ChangesObject() {
		return m.Live, nil
	}
	return entry.Response, err
}

// passWarnings sends the server's warnings to the program as Warning headers, without the object's name that Hawser put
// in front.
func (s *Session) passWarnings(w http.ResponseWriter, about object.Ref) {
	const miscellaneous = 299
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range s.warnings {
		if header, err := utilnet.NewWarningHeader(miscellaneous, "-", strings.TrimPrefix(warning, about.String()+": ")); err == nil {
			w.Header().Add("Warning", header)
		}
	}
	s.warnings = nil
}
