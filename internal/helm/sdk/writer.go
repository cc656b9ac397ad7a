package sdk

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/helm/bridge"
	"github.com/hawser-k8s/hawser/internal/helm/inventory"
	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// writer creates and updates a release's objects, using the same merge code as the k8s module.
type writer struct {
	ctx       context.Context
	client    Client
	bridge    *bridge.Bridge
	inventory *inventory.Inventory
	records   *records
}

// writeFunc writes one object, and reports whether the object did not exist before.
type writeFunc func(target *resource.Info) (missing bool, err error)

// prepare returns the function that writes each of the targets. That function is safe for concurrent use.
func (w *writer) prepare(targets kube.ResourceList, mode converge.WriteMode) (writeFunc, error) {
	written := w.records.earlier()
	// The new revision's hooks count as earlier writes, because a hook may have the same name as an ordinary object.
	if wanted := w.records.wanted(); wanted != nil {
		written = append(written, &revision.Revision{Info: wanted.Info, Hooks: wanted.Hooks})
	}
	earlier, err := w.inventory.DefinitionsLookup(written...)
	if err != nil {
		return nil, err
	}
	all, err := w.inventory.DefinitionsLookup(w.records.revisions()...)
	siblings := objectsOf(targets)
	return func(target *resource.Info) (bool, error) {
		address := addressOf(target)
		live, err := w.bridge.Read(address)
		switch {
		case err != nil:
			return true, fmt.Errorf("could not get information about the resource: %w", err)
		case live == nil && mode.ServerSide == nil:
			if err = create(target); err != nil {
				err = fmt.Errorf("failed to create resource: %w", err)
			}
			return true, err
		}
		definitions := earlier(address.Ref)
		definitions.Kept = all(address.Ref).Kept || keep.HasKeepPolicy(live)
		return live == nil, w.converge(target, live, definitions, mode, siblings)
	}, err
}

func (w *writer) converge(
	target *resource.Info, live object.Object, definitions inventory.DefinitionsByRevision, mode converge.WriteMode,
	siblings []object.Object,
) error {
	address, definition := addressOf(target), objectOf(target)
	mode.Recreate = mode.Recreate && !definitions.Kept
	// A replace must not remove a keep policy that someone added to the live object to protect it.
	if mode.Force && keep.HasKeepPolicy(live) && !slices.ContainsFunc(definitions.Applied, keep.HasKeepPolicy) {
		definition = definition.Copy()
		definition.Set(live.Annotation(object.HelmResourcePolicyAnnotation), "metadata", "annotations", object.HelmResourcePolicyAnnotation)
	}
	writer := &converge.Writer{WriteMode: mode, Store: w.client.Store, Warn: w.client.Warn, Write: w.bridge.Write, Siblings: siblings}
	written, err := writer.Converge(w.ctx, converge.ObjectRequest{
		ResourceAndRef: address, Definition: definition, Prefetched: &converge.ReadResult{Object: live},
		Applied: definitions.Applied, Attempted: definitions.Attempted,
	})
	if err != nil {
		return withHelmPrefix(target, mode, live == nil, withAdvice(err, address.Ref, definitions.Kept, w.client.Store.Advice))
	}
	return target.Refresh(&unstructured.Unstructured{Object: written.Object}, true)
}

// withAdvice adds advice about the recreate option to an error about an immutable field.
func withAdvice(err error, ref object.Ref, isKept bool, syntax advice.OptionSyntax) error {
	_, declined := errors.AsType[*converge.RecreateRefusedError](err)
	switch {
	case !servertext.IsImmutableFieldError(err) || object.IsDataBearingKind(ref) || declined:
		return err
	case isKept:
		return fmt.Errorf("%w; it is never recreated, because it has the annotation %s", err, object.HelmResourcePolicyAnnotation)
	}
	return fmt.Errorf("%w; %s to delete and create it", err, syntax.HowToEnable("recreate"))
}

// withHelmPrefix prefixes an error with the phrase that Helm uses for it, because playbooks match those phrases.
func withHelmPrefix(target *resource.Info, mode converge.WriteMode, creates bool, err error) error {
	kind := target.Mapping.GroupVersionKind
	switch {
	case mode.Force:
		return fmt.Errorf("failed to replace object: %w", err)
	case mode.ServerSide == nil:
		return fmt.Errorf("cannot patch %q with kind %s: %w", target.Name, kind.Kind, err)
	case apierrors.IsConflict(err):
		return fmt.Errorf("conflict occurred while applying object %s/%s %s: %w", target.Namespace, target.Name, kind, err)
	}
	err = fmt.Errorf("server-side apply failed for object %s/%s %s: %w", target.Namespace, target.Name, kind, err)
	if creates {
		return fmt.Errorf("failed to create resource: %w", err)
	}
	return err
}
