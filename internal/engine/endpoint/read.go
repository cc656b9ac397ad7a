package endpoint

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// anyVersion is the resourceVersion of a previewed list. Its value does not matter, because a preview does not change
// while a program watches it.
const anyVersion = "1"

// read answers a GET. If no previewed write affects the result, the request is relayed to the real server.
func (s *Session) read(w http.ResponseWriter, request *http.Request, p APIPath) error {
	if p.Subresource == "log" && s.store.IsPodChangedByPreview(request.Context(), p.Namespace, p.Name) {
		return &unsupportedError{"the log of a pod that does not run yet"}
	}
	if !s.store.HasPreviewedWrites() || p.Subresource == "log" {
		return s.relay(w, request, p.Plural == "secrets")
	}
	target, err := s.address(request.Context(), p)
	switch query := request.URL.Query(); {
	case err != nil:
		return err
	case !s.store.PreviewAffectsList(target.Resource, target.Namespace):
		return s.relay(w, request, p.Plural == "secrets")
	case query.Get("watch") == "true" || query.Get("watch") == "1":
		return s.watch(w, request, target)
	}
	found, err := s.find(request, target)
	if err != nil {
		return err
	}
	if target.Name != "" && len(found) == 0 {
		s.note(func(o *SessionOutcome) { o.ReadDeletedObject = o.ReadDeletedObject || s.store.IsSimulated(target.Ref) })
		return cluster.NewNotFoundError(target.Resource, target.Name)
	}
	var answer any
	switch accept := request.Header.Get("Accept"); {
	case p.Subresource == "scale":
		answer = scaleOf(found[0])
	case strings.Contains(accept, "as=Table"):
		answer, err = s.table(request, target, found)
	case target.Name != "":
		answer = asAccepted(found[0], accept)
	default:
		answer = listOf(target, found, accept)
	}
	if err == nil {
		respond(w, http.StatusOK, answer)
	}
	return err
}

func (s *Session) find(request *http.Request, target store.ResourceAndRef) ([]object.Object, error) {
	query := request.URL.Query()
	found, err := s.store.Find(request.Context(), target.Resource, cluster.Query{
		Namespace: target.Namespace, Name: target.Name,
		LabelSelector: query.Get("labelSelector"), FieldSelector: query.Get("fieldSelector"),
	})
	for _, o := range found {
		if s.store.IsSimulated(o.Ref()) {
			s.assumeReady(o)
			s.note(func(o *SessionOutcome) { o.ReadPreviewed = true })
		}
	}
	return found, err
}

// assumeReady makes a previewed object look ready, so that commands such as kubectl wait finish. A Helm hook's pod is
// shown as Succeeded, which is what Helm waits for.
func (s *Session) assumeReady(o object.Object) {
	if o.Int("metadata", "generation") == 0 && o["spec"] != nil {
		o.Set(int64(1), "metadata", "generation") // kubectl rollout status waits until a generation is set.
	}
	s.store.AssumeReady(s.ctx, o)
	if o.GroupKind() == "Pod" && o.Annotation(object.HelmHookAnnotation) != "" {
		o.Set("Succeeded", "status", "phase")
	}
}

func asAccepted(o object.Object, accept string) object.Object {
	if !strings.Contains(accept, "as=PartialObjectMetadata") {
		return o
	}
	return object.Object{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": o["metadata"]}
}

func listOf(target store.ResourceAndRef, found []object.Object, accept string) object.Object {
	items := make([]object.Object, len(found))
	for i, o := range found {
		items[i] = asAccepted(o, accept)
	}
	of := asAccepted(object.Object{"apiVersion": target.APIVersion, "kind": target.Kind}, accept)
	return object.Object{
		"apiVersion": of["apiVersion"], "kind": of.Kind() + "List", "items": items,
		"metadata": map[string]any{"resourceVersion": anyVersion},
	}
}

func scaleOf(o object.Object) object.Object {
	metadata := map[string]any{"name": o.Name(), "namespace": o.Namespace(), "uid": o.UID(), "resourceVersion": o.ResourceVersion()}
	return object.Object{
		"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata,
		"spec": map[string]any{"replicas": o.Int("spec", "replicas")}, "status": map[string]any{"replicas": o.Int("status", "replicas")},
	}
}

// watch answers a watch of previewed objects. It sends the current objects if the client asks for them, and then sends
// nothing more.
func (s *Session) watch(w http.ResponseWriter, request *http.Request, target store.ResourceAndRef) error {
	query := request.URL.Query()
	var events []any
	wantsEnd := query.Get("sendInitialEvents") == "true"
	if since := query.Get("resourceVersion"); since == "" || since == "0" || wantsEnd {
		found, err := s.find(request, target)
		if err != nil {
			return err
		}
		for _, o := range found {
			events = append(events, map[string]any{"type": "ADDED", "object": asAccepted(o, request.Header.Get("Accept"))})
		}
	}
	if wantsEnd {
		metadata := map[string]any{"resourceVersion": anyVersion, "annotations": map[string]any{"k8s.io/initial-events-end": "true"}}
		end := object.Object{"apiVersion": target.APIVersion, "kind": target.Kind, "metadata": metadata}
		events = append(events, map[string]any{"type": "BOOKMARK", "object": asAccepted(end, request.Header.Get("Accept"))})
	}
	w.Header().Set("Content-Type", "application/json")
	for _, event := range events {
		_ = json.NewEncoder(w).Encode(event) // An error only means that the client has disconnected.
	}
	_ = http.NewResponseController(w).Flush()
	var timeout <-chan time.Time
	if seconds, _ := strconv.Atoi(query.Get("timeoutSeconds")); seconds > 0 {
		timeout = time.After(time.Duration(seconds) * time.Second)
	}
	select {
	case <-timeout:
	case <-request.Context().Done():
	}
	return nil
}

// fetch sends the program's read to the real server, with the same path and query.
func (s *Session) fetch(request *http.Request, accept string) (*http.Response, error) {
	return s.store.ForwardRead(request.Context(),
		cluster.Request{Path: request.URL.EscapedPath(), Query: request.URL.Query(), Accept: accept})
}

// relay streams the real server's response to the program. Secrets in the response are registered, so that the report
// masks their values wherever they are copied.
func (s *Session) relay(w http.ResponseWriter, request *http.Request, hasSecrets bool) error {
	accept := request.Header.Get("Accept")
	if hasSecrets && strings.HasPrefix(accept, protobufType) {
		accept = "application/json"
	}
	response, err := s.fetch(request, accept)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	// Errors on paths that name no object are expected: kubectl tries several forms of OpenAPI, and carries on when an
	// aggregated API is down.
	_, namesObjects := ParseAPIPath(request.URL.Path)
	s.noteCode(response.StatusCode, !namesObjects && response.StatusCode != http.StatusUnauthorized)
	for _, name := range []string{"Content-Type", "Warning", "Retry-After", "Location"} {
		w.Header()[name] = response.Header[name]
	}
	if location := response.Header.Get("Location"); !strings.HasPrefix(location, "/") || strings.HasPrefix(location, "//") {
		w.Header().Del("Location") // The program would follow the redirect and send its token to another server.
	}
	w.WriteHeader(response.StatusCode)
	_ = http.NewResponseController(w).Flush() // A client waits for the headers even if a watch has no events.
	var secrets bytes.Buffer
	var body io.Reader = response.Body
	if hasSecrets && request.URL.Query().Get("watch") == "" {
		_, err = secrets.ReadFrom(body)
		s.collectSecrets(secrets.Bytes())
		body = &secrets
	}
	if _, broken := io.Copy(flushingWriter{w}, body); broken != nil || err != nil {
		panic(http.ErrAbortHandler) // This is how net/http aborts a response, so that the client sees that it is incomplete.
	}
	return nil
}

func (s *Session) collectSecrets(answer []byte) {
	decoded, _ := object.Decode(answer) // A response that is not a JSON object contains no Secret.
	s.store.Secrets.AddFromObjects(decoded)
	for _, item := range decoded.MapsAt("items") {
		item["apiVersion"], item["kind"] = "v1", object.Secret
		if !helmrecord.Is(item) {
			s.store.Secrets.AddFromObjects(item)
		}
	}
}

// flushingWriter is a ResponseWriter that flushes after every write, so that watch events and log lines arrive at once.
type flushingWriter struct{ http.ResponseWriter }

func (f flushingWriter) Write(part []byte) (int, error) {
	written, err := f.ResponseWriter.Write(part)
	if err == nil {
		err = http.NewResponseController(f.ResponseWriter).Flush()
	}
	return written, err
}
