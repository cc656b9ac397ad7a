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
	"strings"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// FieldManager is the name under which Hawser's writes appear in managedFields.
const FieldManager = "hawser"

// Send is the one way to write to a cluster, and only package store may call it. It returns the
// server's answer: the object or, for some deletions, a Status.
func (c *Client) Send(ctx context.Context, m mutation.Mutation, dryRun bool) (object.Object, error) {
	request, err := requestFor(m, dryRun)
	if err != nil {
		return nil, err
	}
	if m.Ref.GroupKind() == object.TokenRequest { // A 404 is about the account.
		m.Resource = object.MustBuiltin("ServiceAccount")
	}
	answer, err := c.object(ctx, m.Resource, m.Ref.Name, request)
	if err == nil && m.Subresource == "scale" {
		return scaled(m, answer), nil
	}
	return answer, err
}

func requestFor(m mutation.Mutation, dryRun bool) (request Request, err error) {
	request = Request{
		Query:       url.Values{},
		about:       cmp.Or(m.For, m.Ref),
		inStandIn:   m.For.Namespace != "" && m.For.Namespace != m.Ref.Namespace,
		dryRun:      dryRun,
		subresource: m.Subresource,
		contentType: string(m.PatchType),
	}
	if request.Path, err = pathFor(m); err != nil {
		return request, err
	}
	request.method = map[mutation.Verb]string{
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
		request.body = safeForYAML(request.body)
	}
	if !m.Removes() {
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

// warningsIn leaves out the warnings of policies that hold only in the namespace which stands in for the object's own.
func (r Request) warningsIn(header http.Header) []string {
	return slices.DeleteFunc(slices.Clone(header["Warning"]), func(warning string) bool {
		return r.inStandIn && (strings.Contains(warning, "violate PodSecurity") || strings.Contains(warning, "ValidatingAdmissionPolicy"))
	})
}

func pathFor(m mutation.Mutation) (string, error) {
	if m.Ref.GroupKind() == object.TokenRequest {
		path, err := Path(object.MustBuiltin("ServiceAccount"), m.Ref.Namespace, m.Ref.Name)
		return path + "/token", err
	}
	if m.Verb == mutation.Post && m.Subresource == "" {
		if m.Resource.Namespaced && m.Ref.Namespace == "" {
			return "", namespaceRequired(m.Resource)
		}
		return collectionPath(m.Resource, m.Ref.Namespace)
	}
	path, err := Path(m.Resource, m.Ref.Namespace, m.Ref.Name)
	if m.Verb == mutation.Evict {
		path += "/eviction"
	} else if m.Subresource != "" {
		path += "/" + m.Subresource
	}
	return path, err
}

func bodyFor(m mutation.Mutation, dryRun bool) any {
	if !m.Removes() {
		return m.Body
	}
	options := m.Deletion
	options.APIVersion = "v1"
	options.Kind = "DeleteOptions"
	if dryRun { // With a body, the server ignores the query's dryRun.
		options.DryRun = []string{metav1.DryRunAll}
	}
	if m.Verb == mutation.Remove {
		return options
	}
	metadata := map[string]any{"namespace": m.Ref.Namespace, "name": m.Ref.Name}
	return map[string]any{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options}
}

// scaled returns the object that a Scale speaks of. A read could show another's write, or none at all.
func scaled(m mutation.Mutation, scale object.Object) object.Object {
	live := m.Live
	written := m.Target.Copy()
	if scale.ResourceVersion() != live.ResourceVersion() { // A dry run stores nothing.
		written.Set(live.Int("metadata", "generation")+1, "metadata", "generation")
	}
	if written.Get("spec", "replicas") != nil { // A custom kind may keep them elsewhere.
		written.Set(scale.Int("spec", "replicas"), "spec", "replicas")
	}
	written.Set(scale.ResourceVersion(), "metadata", "resourceVersion")
	return written
}

// safeForYAML escapes the characters that JSON allows in a string and YAML, as which the server
// reads an apply, refuses or folds.
func safeForYAML(encoded []byte) []byte {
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
