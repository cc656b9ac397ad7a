package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// FieldManager is the name under which Hawser's writes appear in managedFields.
const FieldManager = "hawser"

// SendWrite is the only function that writes to a cluster, and only package store may call it. It returns the server's
// response: the object or, for some deletions, a Status.
func (c *Client) SendWrite(ctx context.Context, m mutation.Mutation, dryRun bool) (object.Object, error) {
	request, err := requestFor(m, dryRun)
	if err != nil {
		return nil, err
	}
	if m.Ref.GroupKind() == object.TokenRequest { // A 404 for a token request refers to the ServiceAccount.
		m.Resource = object.MustBuiltinResource("ServiceAccount")
	}
	answer, err := c.requestObject(ctx, m.Resource, m.Ref.Name, request)
	if err == nil && m.Subresource == "scale" {
		return objectFromScale(m, answer), nil
	}
	return answer, err
}

func requestFor(m mutation.Mutation, dryRun bool) (request Request, err error) {
	request = Request{
		Query:                 url.Values{},
		about:                 cmp.Or(m.WarningSubject, m.Ref),
		inSubstituteNamespace: m.WarningSubject.Namespace != "" && m.WarningSubject.Namespace != m.Ref.Namespace,
		dryRun:                dryRun,
		subresource:           m.Subresource,
		contentType:           string(m.PatchType),
	}
	if request.Path, err = pathFor(m); err != nil {
		return request, err
	}
	request.method = map[mutation.RequestVerb]string{
		mutation.Post: http.MethodPost, mutation.Put: http.MethodPut, mutation.Patch: http.MethodPatch,
		mutation.Remove: http.MethodDelete, mutation.Evict: http.MethodPost,
	}[m.Verb]
	if request.method == "" {
		return request, fmt.Errorf("a write cannot have the verb %q", m.Verb)
	}
	if request.body, err = json.Marshal(bodyFor(m, dryRun)); err != nil {
		return request, err
	}
	if m.IsApply() {
		request.body = escapeForYAML(request.body)
	}
	if !m.IsDeletion() {
		request.Query.Set("fieldManager", cmp.Or(m.FieldManager, FieldManager))
	}
	if dryRun {
		request.Query.Set("dryRun", metav1.DryRunAll)
	}
	if m.FieldValidation != "" {
		request.Query.Set("fieldValidation", m.FieldValidation)
	}
	if m.ForceConflicts && m.IsApply() {
		request.Query.Set("force", "true")
	}
	return request, nil
}

// warningsIn returns the response's Warning headers. If the dry run used a substitute namespace, warnings from that
// namespace's admission policies are left out, because they say nothing about the real namespace.
func (r Request) warningsIn(header http.Header) []string {
	return slices.DeleteFunc(slices.Clone(header["Warning"]), func(warning string) bool {
		return r.inSubstituteNamespace && servertext.IsPolicyWarning(warning)
	})
}

func pathFor(m mutation.Mutation) (string, error) {
	if m.Ref.GroupKind() == object.TokenRequest {
		path, err := ObjectURLPath(object.MustBuiltinResource("ServiceAccount"), m.Ref.Namespace, m.Ref.Name)
		return path + "/token", err
	}
	if m.Verb == mutation.Post && m.Subresource == "" {
		if m.Resource.Namespaced && m.Ref.Namespace == "" {
			return "", namespaceRequired(m.Resource)
		}
		return collectionPath(m.Resource, m.Ref.Namespace)
	}
	path, err := ObjectURLPath(m.Resource, m.Ref.Namespace, m.Ref.Name)
	if m.Verb == mutation.Evict {
		path += "/eviction"
	} else if m.Subresource != "" {
		path += "/" + m.Subresource
	}
	return path, err
}

func bodyFor(m mutation.Mutation, dryRun bool) any {
	if !m.IsDeletion() {
		return m.Body
	}
	options := m.DeleteOptions
	options.APIVersion = "v1"
	options.Kind = "DeleteOptions"
	if dryRun { // When a DELETE has a body, the API server ignores dryRun in the query.
		options.DryRun = []string{metav1.DryRunAll}
	}
	if m.Verb == mutation.Remove {
		return options
	}
	metadata := map[string]any{"namespace": m.Ref.Namespace, "name": m.Ref.Name}
	return map[string]any{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options}
}

// objectFromScale builds the scaled object from the Scale that the server returned. Reading the object back could show
// another client's write or, after a dry run, no change at all.
func objectFromScale(m mutation.Mutation, scale object.Object) object.Object {
	live := m.Live
	written := m.Target.Copy()
	// Only a real change raises the generation. A dry run, or a write that changes nothing, keeps the resourceVersion.
	if scale.ResourceVersion() != live.ResourceVersion() {
		written.Set(live.Int("metadata", "generation")+1, "metadata", "generation")
	}
	if written.Get("spec", "replicas") != nil { // A custom resource may keep its replica count in another field.
		written.Set(scale.Int("spec", "replicas"), "spec", "replicas")
	}
	written.Set(scale.ResourceVersion(), "metadata", "resourceVersion")
	return written
}

// escapeForYAML escapes the characters that JSON allows in a string but YAML rejects or folds. The API server parses the
// body of a server-side apply as YAML.
func escapeForYAML(encoded []byte) []byte {
	unsafe := func(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff }
	if !bytes.ContainsFunc(encoded, unsafe) {
		return encoded
	}
	var safe []byte
	for _, r := range string(encoded) {
		if unsafe(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}
