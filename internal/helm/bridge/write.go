package bridge

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

func (b *Bridge) write(target store.ResourceAndRef, request *http.Request, body []byte) (object.Object, error) {
	c := endpoint.DecodeWriteRequest(target, request, body)
	// Helm 3 does not ask for strict field validation, so only a server-side apply keeps it.
	if c.PatchType != types.ApplyPatchType {
		c.Options.FieldValidation = ""
	}

	generated := c.Body.WithGeneratedName()
	// With the name generated here, retrying after a lost response cannot create two objects.
	if c.Method == http.MethodPost && generated != nil {
		c.Body = generated
	}
	if c.Method == http.MethodPost {
		c.Name = c.Body.Name()
	}
	if c.Method == http.MethodPost && (generated != nil || c.Name == "" || helmrecord.Is(c.Body)) {
		b.cache.put(c.Ref, nil, nil)
	}

	// A conflict is retried, because Helm means to replace whatever is there. It sends a resourceVersion only because
	// some kinds require it.
	overwrites := func(err error) bool { return c.Method == http.MethodPut && store.IsWriteConflict(err) }
	var answer object.Object
	err := b.store.Retry(b.ctx, overwrites, func(bool) (err error) {
		answer, err = b.send(c)
		return err
	})
	return answer, err
}

func (b *Bridge) send(c endpoint.WriteRequest) (object.Object, error) {
	live, err := b.Read(c.ResourceAndRef)
	if apierrors.IsForbidden(err) { // Helm can write a hook without the right to read it.
		live = c.PlaceholderLiveObject()
		err = nil
	}
	if err != nil {
		return nil, err
	}
	if c.Method == http.MethodPut && live != nil && c.Body.ResourceVersion() != "" {
		c.Body.Set(live.ResourceVersion(), "metadata", "resourceVersion")
	}
	m, err := c.ToMutation(live)
	if err != nil {
		return nil, err
	}
	entry, err := b.Write(b.ctx, m)
	switch {
	case err != nil:
		return nil, err
	case m.IsDeletion():
		return object.Object{"apiVersion": "v1", "kind": "Status", "status": metav1.StatusSuccess}, nil
	}
	return entry.Response, nil
}

// Write carries out a Mutation as part of the release, and updates the cache.
func (b *Bridge) Write(ctx context.Context, m mutation.Mutation) (journal.Entry, error) {
	m.IsRollback = b.Undoing.Load() || b.Restoring
	m.KeepsRecordElsewhere = b.KeepsRecordsElsewhere
	if b.Display != nil && !m.IsBookkeeping {
		m.ReportDetails = b.Display(m)
	}
	entry, err := b.store.Write(ctx, m)
	b.recordError(err)
	if b.OnWrite != nil {
		b.OnWrite(entry, err)
	}
	if err == nil && !m.IsDeletion() {
		b.cache.put(m.Ref, entry.Response, nil)
	} else {
		b.cache.drop(func(ref object.Ref, _ cachedRead) bool { return ref == m.Ref })
	}
	return entry, err
}
