package bridge

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// mapper implements RESTMapping, the only method of a RESTMapper that Helm uses. The other methods know no kinds.
type mapper struct {
	meta.RESTMapper
	bridge *Bridge
}

func (m mapper) RESTMapping(kind kschema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	noMatch := &meta.NoKindMatchError{GroupKind: kind, SearchedVersions: versions}
	if len(versions) == 0 || versions[0] == "" {
		return nil, noMatch
	}
	b := m.bridge
	versioned := kind.WithVersion(versions[0])
	ref := object.Ref{APIVersion: versioned.GroupVersion().String(), Kind: kind.Kind, Namespace: b.namespace}
	resource, err := b.store.ResolveOrAssumeCRD(b.ctx, ref)
	if cluster.IsNotServed(err) || err == nil && (resource.APIVersion != ref.APIVersion || resource.Kind != ref.Kind) {
		if item, isList := strings.CutSuffix(kind.Kind, "List"); isList {
			return m.listMapping(versioned, item)
		}
		return nil, noMatch
	} else if err != nil {
		return nil, err
	}
	b.resources.Store(resource.APIVersion+"/"+resource.Plural, resource)
	mapping := &meta.RESTMapping{
		Resource:         versioned.GroupVersion().WithResource(resource.Plural),
		GroupVersionKind: versioned,
		Scope:            meta.RESTScopeRoot,
	}
	if resource.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	return mapping, nil
}

// listMapping returns a mapping for a List or a typed list such as ConfigMapList, which Helm needs before it unpacks
// the items.
func (m mapper) listMapping(list kschema.GroupVersionKind, item string) (*meta.RESTMapping, error) {
	if item != "" {
		if _, err := m.RESTMapping(kschema.GroupKind{Group: list.Group, Kind: item}, list.Version); err != nil {
			return nil, err
		}
	}
	resource, _ := meta.UnsafeGuessKindToResource(list)
	return &meta.RESTMapping{Resource: resource, GroupVersionKind: list, Scope: meta.RESTScopeRoot}, nil
}

func (b *Bridge) resourceAt(apiVersion, plural string) (object.Resource, error) {
	if told, found := b.resources.Load(apiVersion + "/" + plural); found {
		resource, _ := told.(object.Resource)
		return resource, nil
	}
	if resource, builtin := object.BuiltinResourceByPlural(apiVersion, plural); builtin {
		return resource, nil
	}
	return b.store.Resolve(b.ctx, apiVersion, plural)
}
