package store

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/store/readonly"
)

// readOnly returns the connection and the bottom layer for a read-only Store. Both use a client that refuses to write.
func (c *Connection) readOnly(quiet bool) (*Connection, live) {
	reader := *c
	reader.client = c.client.AsReadOnly()
	predictor := &readonly.Predictor{Client: reader.client, Warn: c.previewOptions(quiet).Warn, GetCRD: reader.customResourceDefinition}
	return &reader, live{Client: reader.client, predictor: predictor, pollingSchema: &sync.Mutex{}}
}

// customResourceDefinition returns the CRD of a custom resource. If the user may not read CRDs, it builds an equivalent
// CRD from the server's OpenAPI document.
func (c *Connection) customResourceDefinition(ctx context.Context, resource object.Resource) (object.Object, error) {
	if cluster.IsBuiltinGroup(resource.Group()) {
		return nil, nil
	}
	crd, err := c.client.Get(ctx, object.MustBuiltinResource("CustomResourceDefinition"), cluster.Query{Name: resource.CRDName()})
	if !apierrors.IsForbidden(err) {
		return crd, err
	}
	document, err := openAPI(ctx, c.client, resource)
	if document == nil {
		return nil, err
	}
	custom, err := schema.FromOpenAPI(document, resource)
	version := object.Object{"name": path.Base(resource.APIVersion), "served": true}
	if node := custom.RawSchema(); node != nil {
		// In OpenAPI, metadata is a $ref to another part of the document.
		node.Set(map[string]any{"type": "object"}, "properties", "metadata")
		version.Set(map[string]any(node), "schema", "openAPIV3Schema")
	}
	for _, subresource := range []string{"status", "scale"} {
		if bytes.Contains(document, fmt.Appendf(nil, `/%s/{name}/%s"`, resource.Plural, subresource)) {
			version.Set(map[string]any{}, "subresources", subresource)
		}
	}
	return object.Object{"spec": map[string]any{"group": resource.Group(), "versions": []any{map[string]any(version)}}}, err
}

// withReadOnlyHint adds advice to use --read-only when a preview's dry run failed because the user may not write.
// Kubernetes requires the same rights for a dry run as for the real write. A preview that is recorded is followed by its real run,
// which needs those rights anyway.
func (s *Store) withReadOnlyHint(err error) error {
	if s.Mode != Preview || s.ReadOnly || s.Record != nil || !servertext.IsUnauthorizedWrite(err) {
		return err
	}
	return fmt.Errorf("%w; a dry run needs the right to write, so to preview without it use --read-only, "+
		"or HAWSER_READ_ONLY=true with ansible-playbook --check", err)
}

// SkipIfSecretsForbidden reports whether a read-only preview skips an object because err says that the user may not
// read Secrets. The object is a Secret, or a Helm release, which is stored in Secrets. A skipped object is named in the
// journal and in a warning.
func (s *Store) SkipIfSecretsForbidden(ref object.Ref, err error) bool {
	if !s.ReadOnly || s.Mode != Preview || !servertext.IsUnauthorizedForSecrets(err) {
		return false
	}
	e := journal.NewUncompared(ref, s.Secrets.NoLog) // Ansible prints the warnings of a no_log task too.
	e.Cluster, e.Server = s.Cluster, s.server
	if s.Secrets.NoLog || !s.Quiet {
		s.Warn(e.Reason)
	}
	return s.Journal.Append(&e) == nil
}
