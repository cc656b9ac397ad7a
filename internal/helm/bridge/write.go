package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// call is one of Helm's writes, decoded.
type call struct {
	store.Address
	method    string
	patchType types.PatchType
	options   mutation.Options
	body      object.Object // nil for a JSON patch, which is a list
	raw       json.RawMessage
}

func (b *Bridge) write(address store.Address, request *http.Request, body []byte) (object.Object, error) {
	query := request.URL.Query()
	c := call{Address: address, method: request.Method, patchType: types.PatchType(request.Header.Get("Content-Type")), raw: body}
	c.options = mutation.Options{FieldManager: query.Get("fieldManager"), ForceConflicts: query.Get("force") == "true"}
	if c.patchType == types.ApplyPatchType { // Helm 3 is strict about no other write.
		c.options.FieldValidation = query.Get("fieldValidation")
	}
	c.body, _ = object.Decode(body)

	generated := c.body.WithGeneratedName()
	if c.method == http.MethodPost && generated != nil { // With a name, a lost answer cannot lead to two.
		c.body = generated
	}
	if c.method == http.MethodPost {
		c.Name = c.body.Name()
	}
	if c.method == http.MethodPost && (generated != nil || c.Name == "" || isRecord(c.body)) {
		b.known.keep(c.Ref, nil, nil)
	}

	// Helm replaces whatever is there; it names a resourceVersion only because some kinds need one.
	overwrites := func(err error) bool { return c.method == http.MethodPut && store.IsWriteConflict(err) }
	var answer object.Object
	err := b.store.Retry(b.ctx, overwrites, func(bool) (err error) {
		answer, err = b.send(c)
		return err
	})
	return answer, err
}

func (b *Bridge) send(c call) (object.Object, error) {
	live, err := b.Read(c.Address)
	if apierrors.IsForbidden(err) { // Helm needs no right to read a hook.
		live = c.assumed()
		err = nil
	}
	if err != nil {
		return nil, err
	}
	m, err := c.mutation(live)
	if err != nil {
		return nil, err
	}
	entry, err := b.Write(b.ctx, m)
	switch {
	case err != nil:
		return nil, err
	case m.Removes():
		return object.Object{"apiVersion": "v1", "kind": "Status", "status": metav1.StatusSuccess}, nil
	}
	return entry.Answer, nil
}

// Write carries out a Mutation as one of the release's.
func (b *Bridge) Write(ctx context.Context, m mutation.Mutation) (journal.Entry, error) {
	m.Undoes = b.Undoing.Load() || b.Restoring
	if b.Display != nil && !m.Record {
		m.Display = b.Display(m)
	}
	entry, err := b.store.Write(ctx, m)
	if b.Wrote != nil {
		b.Wrote(entry, err)
	}
	if err == nil && !m.Removes() {
		b.known.keep(m.Ref, entry.Answer, nil)
	} else {
		b.known.drop(func(ref object.Ref, _ answer) bool { return ref == m.Ref })
	}
	return entry, err
}

// assumed is what a write takes an object to be that cannot be read.
func (c call) assumed() object.Object {
	if c.method == http.MethodPost {
		return nil
	}
	return object.Object{"apiVersion": c.APIVersion, "kind": c.Kind, "metadata": map[string]any{"namespace": c.Namespace, "name": c.Name}}
}

// mutation returns the write, or the refusal that the server would give.
func (c call) mutation(live object.Object) (m mutation.Mutation, err error) {
	body := c.body.Copy()
	if body != nil && c.method != http.MethodDelete && (c.method != http.MethodPatch || c.patchType == types.ApplyPatchType) {
		// Typed clients leave these out.
		body["apiVersion"] = c.APIVersion
		body["kind"] = c.Kind
		if c.Resource.Namespaced {
			body.Set(c.Namespace, "metadata", "namespace")
		}
	}
	switch {
	case c.method == http.MethodPost && live != nil:
		return m, cluster.AlreadyExists(c.Resource, c.Name)
	case c.method == http.MethodPost:
		m = mutation.NewCreate(c.Resource, body, c.options)
	case c.patchType == types.ApplyPatchType:
		m = mutation.NewApply(c.Resource, live, body, c.options)
	case live == nil:
		return m, cluster.NotFound(c.Resource, c.Name)
	case c.method == http.MethodPut:
		if body.ResourceVersion() != "" {
			body.Set(live.ResourceVersion(), "metadata", "resourceVersion")
		}
		m = mutation.NewReplace(c.Resource, live, body, c.options)
	case c.method == http.MethodPatch && body != nil:
		m = mutation.NewPatch(c.Resource, live, c.patchType, body, c.options)
	case c.method == http.MethodPatch:
		m = mutation.NewPatch(c.Resource, live, c.patchType, c.raw, c.options)
	case c.method == http.MethodDelete:
		var options metav1.DeleteOptions
		err = json.Unmarshal(c.raw, &options)
		m = mutation.NewDelete(c.Resource, live, options)
	default:
		return m, fmt.Errorf("Helm may not %s %s", c.method, c.Ref)
	}
	m.Record = isRecord(live) || isRecord(body)
	return m, err
}
