package store

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// schemas caches the results of Store.CRDSchema by API version and kind.
type schemas struct {
	sync.Mutex
	read map[object.Ref]schema.CRDSchema
}

// CRDSchema returns a custom resource's schema from its CRD or, if the user may not read CRDs, from the server's OpenAPI
// document. The CRD is preferred because the OpenAPI document is large and is updated later.
func (s *Store) CRDSchema(ctx context.Context, resource object.Resource) (schema.CRDSchema, error) {
	if resource.GroupKind() == object.CRD || !strings.Contains(resource.Group(), ".") {
		return schema.CRDSchema{}, nil
	}
	s.schemas.Lock()
	defer s.schemas.Unlock()
	key := resource.RefTo("", "")
	if custom, known := s.schemas.read[key]; known {
		return custom, nil
	}
	custom, err := s.readSchema(ctx, resource)
	if err != nil {
		return custom, err
	}
	if s.schemas.read == nil {
		s.schemas.read = map[object.Ref]schema.CRDSchema{}
	}
	s.schemas.read[key] = custom
	return custom, nil
}

func (s *schemas) forget() {
	s.Lock()
	defer s.Unlock()
	s.read = nil
}

func (s *Store) readSchema(ctx context.Context, resource object.Resource) (schema.CRDSchema, error) {
	crd, err := s.Get(ctx, object.MustBuiltinResource("CustomResourceDefinition"), "", resource.CRDName())
	if !apierrors.IsForbidden(err) {
		return schema.FromCRD(crd, resource.APIVersion), err
	}
	return publishedSchema(ctx, s.client, resource)
}

// publishedSchema returns a kind's schema from the server's OpenAPI document, or an empty schema if the document is missing
// or forbidden.
func publishedSchema(ctx context.Context, client *cluster.Client, resource object.Resource) (schema.CRDSchema, error) {
	document, err := openAPI(ctx, client, resource)
	if document == nil {
		return schema.CRDSchema{}, err
	}
	return schema.FromOpenAPI(document, resource)
}

// openAPI returns the OpenAPI v3 document of a resource's API version, or nil if it is missing or forbidden.
func openAPI(ctx context.Context, client *cluster.Client, resource object.Resource) ([]byte, error) {
	document, err := client.Do(ctx, cluster.Request{Path: "/openapi/v3/apis/" + resource.APIVersion})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the schema of %s: %w", resource.Kind, err)
	}
	return document, nil
}

// awaitSchema waits until the server uses the new schema of a CRD that was just updated. Until then, the server
// silently prunes the new fields from custom resources. No CRD condition shows the switch, but the OpenAPI document
// changes after it, so that is polled. A timeout is not an error, because the CRD has been written.
func (l live) awaitSchema(ctx context.Context, before, after object.Object) {
	const pause, patience = 100 * time.Millisecond, 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	l.pollingSchema.Lock()
	defer l.pollingSchema.Unlock()
	for _, resource := range object.ResourcesServedBy(after) {
		old, current := schema.FromCRD(before, resource.APIVersion), schema.FromCRD(after, resource.APIVersion)
		if old.Equal(current) {
			continue
		}
		lags := func() bool {
			now, err := publishedSchema(ctx, l.Client, resource)
			return err == nil && now.IsOlderSchema(old, current)
		}
		for lags() {
			if !cluster.Sleep(ctx, pause) {
				return
			}
		}
	}
}
