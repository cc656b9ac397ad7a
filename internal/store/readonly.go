package store

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store/readonly"
)

// readOnly returns the connection and the lowest layer of a read-only Store. Neither has a client that could write.
func (c *Connection) readOnly(quiet bool) (*Connection, live) {
	reader := *c
	reader.client = c.client.ReadOnly()
	predictor := &readonly.Predictor{Client: reader.client, Warn: c.previewOptions(quiet).Warn, Definition: reader.definition}
	return &reader, live{reader.client, predictor}
}

// definition returns the CRD of a custom resource. For a user who may not read CRDs, it makes one of the server's OpenAPI.
func (c *Connection) definition(ctx context.Context, resource object.Resource) (object.Object, error) {
	if cluster.IsBuiltinGroup(resource.Group()) {
		return nil, nil
	}
	crd, err := c.client.Get(ctx, object.MustBuiltin("CustomResourceDefinition"), cluster.Query{Name: resource.CRDName()})
	if !apierrors.IsForbidden(err) {
		return crd, err
	}
	document, err := openAPI(ctx, c.client, resource)
	if document == nil {
		return nil, err
	}
	custom, err := schema.FromOpenAPI(document, resource)
	version := object.Object{"name": path.Base(resource.APIVersion), "served": true}
	if node := custom.Node(); node != nil {
		node.Set(map[string]any{"type": "object"}, "properties", "metadata") // It refers to another part of the document.
		version.Set(map[string]any(node), "schema", "openAPIV3Schema")
	}
	for _, subresource := range []string{"status", "scale"} {
		if bytes.Contains(document, fmt.Appendf(nil, `/%s/{name}/%s"`, resource.Plural, subresource)) {
			version.Set(map[string]any{}, "subresources", subresource)
		}
	}
	return object.Object{"spec": map[string]any{"group": resource.Group(), "versions": []any{map[string]any(version)}}}, err
}

// withReadOnlyHint names the way out for a user who lacks the right to a preview's dry run.
func (s *Store) withReadOnlyHint(err error) error {
	if s.Mode != Preview || s.ReadOnly || !lacksRightToWrite(err) {
		return err
	}
	return fmt.Errorf("%w; a dry run needs the right to write, so to preview without it use --read-only, "+
		"or HAWSER_READ_ONLY=true with ansible-playbook --check", err)
}

// lacksRightToWrite goes by the words of the server's authorization, since admission answers 403 too.
func lacksRightToWrite(err error) bool {
	_, denied, _ := strings.Cut(cluster.Status(err).Message, `" cannot `)
	verb, _, _ := strings.Cut(denied, " resource ")
	return apierrors.IsForbidden(err) && (verb == "create" || verb == "update" || verb == "patch" || verb == "delete")
}

// SkipIfSecretsForbidden reports whether a read-only preview leaves an object out, because err says that the user may not read
// Secrets. The object is a Secret, or the Helm release that is stored in some. The journal and a warning then name it.
func (s *Store) SkipIfSecretsForbidden(ref object.Ref, err error) bool {
	deniesSecrets := apierrors.IsForbidden(err) && strings.Contains(cluster.Status(err).Message, ` resource "secrets" `)
	if !s.ReadOnly || s.Mode != Preview || !deniesSecrets {
		return false
	}
	e := journal.NewUncompared(ref, s.Secrets.NoLog) // Ansible prints the warnings of a no_log task too.
	e.Cluster, e.Server = s.Cluster, s.server
	if s.Secrets.NoLog || !s.Quiet {
		s.Warn(e.Reason)
	}
	return s.Journal.Append(&e) == nil
}
