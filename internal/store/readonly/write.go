package readonly

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/defaults"
	"github.com/hawser-k8s/hawser/internal/model/fieldmanager"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// write is one create or update, with everything that its result depends on.
type write struct {
	mutation.Mutation
	stored object.Object // the live object, or nil for a create
	crd    object.Object // the CRD, or nil for a built-in kind
	server defaults.SimulatedServer

	warnings []string
}

// outcome returns the object that the server would store, or the error that it would return.
func (w *write) outcome() (object.Object, error) {
	if err := w.checkRequest(); err != nil {
		return nil, err
	}
	o, err := w.merged()
	if err != nil {
		return nil, err
	}
	if o, err = w.decoded(w.limitToSubresource(o)); err != nil {
		return nil, err
	}
	w.setServerMetadata(o)
	if w.server.SetDefaults(o); w.crd != nil {
		unknown, err := predict.AdmitCustomResource(o, w.stored, w.crd, w.Mutation)
		if w.warnings = append(w.warnings, unknown...); err != nil {
			return nil, err
		}
	}
	if !w.IsApply() {
		w.manager().Update(w.stored, o)
	}
	if w.server.SetGeneratedValues(o); w.crd == nil {
		defaults.AlignNullsWithStored(map[string]any(o), map[string]any(w.stored))
	}
	w.incrementGeneration(o)
	return o, validate(w.stored, o)
}

func (w *write) checkRequest() error {
	resource := cluster.GroupResource(w.Resource)
	body, _ := w.Body.(object.Object)
	if patch, isMapping := w.Body.(map[string]any); isMapping {
		body = patch
	}
	version := object.VersionOfCRD(w.crd, w.Ref.APIVersion)
	switch {
	case w.Resource.Namespaced && w.Ref.Namespace == "":
		_, err := cluster.ObjectURLPath(w.Resource, "", w.Ref.Name)
		return err
	case w.crd != nil && w.Subresource != "" && version.Get("subresources", w.Subresource) == nil:
		return cluster.NewNotFoundError(w.Resource, w.Ref.Name)
	case w.crd != nil && w.PatchType == types.StrategicMergePatchType:
		return apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, http.MethodPatch, resource, w.Ref.Name, "", 0, false)
	case w.stored != nil && body.ResourceVersion() != "" && body.ResourceVersion() != w.stored.ResourceVersion():
		return cluster.NewConflictError(w.Resource, w.Ref.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	return nil
}

// merged returns the stored object with the request merged in.
func (w *write) merged() (object.Object, error) {
	m := w.Mutation
	if m.IsApply() {
		encoded, err := json.Marshal(m.Body)
		body, undecoded := object.Decode(encoded)
		if err = cmp.Or(err, undecoded); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		return w.manager().Apply(w.stored, body, m.ForceConflicts)
	}
	if m.Verb == mutation.Patch && m.Subresource != "scale" && m.PatchType == types.MergePatchType && m.Target != nil {
		// A target that was built from an earlier response contains that response's managedFields, but the patch does
		// not send them.
		m.Target = m.Target.Copy()
		m.Target.Delete("metadata", "managedFields")
	}
	o, err := predict.ObjectAfterWrite(w.stored, m)
	if err != nil {
		resource := cluster.GroupResource(m.Resource) // The server does not say why a patch failed either.
		return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", resource, "", "", 0, false)
	}
	return o, nil
}

func (w *write) manager() fieldmanager.Writer {
	return fieldmanager.Writer{
		Manager: cmp.Or(w.FieldManager, cluster.FieldManager), Subresource: w.Subresource,
		Custom: schema.FromCRD(w.crd, w.Ref.APIVersion), IgnoresStatus: w.ignoresStatus(),
	}
}

// ignoresStatus reports whether the server ignores the status in this write, as it does when status is a subresource.
// The exception is a new Node, which is created with its status.
func (w *write) ignoresStatus() bool {
	if w.crd != nil {
		return w.Subresource != "status" && object.VersionOfCRD(w.crd, w.Ref.APIVersion).Get("subresources", "status") != nil
	}
	return w.Subresource != "status" && (w.stored != nil || w.Ref.GroupKind() != "Node")
}

// limitToSubresource drops the part of a write that belongs to another subresource: the status in a write to the object, or
// everything else in a write to its status.
func (w *write) limitToSubresource(o object.Object) object.Object {
	from := w.stored
	if w.Subresource == "status" {
		from, o = o, w.stored.Copy()
	} else if !w.ignoresStatus() {
		return o
	}
	if delete(o, "status"); from["status"] != nil {
		o["status"] = object.CopyValue(from["status"])
	}
	return o
}

func (w *write) decoded(o object.Object) (object.Object, error) {
	o.MergeStringDataIntoData()
	o["apiVersion"], o["kind"] = w.Resource.APIVersion, w.Resource.Kind
	if o.Delete("metadata", "namespace"); w.Resource.Namespaced {
		o.Set(w.Ref.Namespace, "metadata", "namespace")
	}
	decoded, unknown, err := w.server.RoundTripGoType(o)
	switch {
	case err != nil:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("it cannot be handled as a %s: %v", w.Ref.Kind, err))
	case len(unknown) > 0 && (w.IsApply() || w.FieldValidation == metav1.FieldValidationStrict):
		return nil, apierrors.NewBadRequest("strict decoding error: " + strings.Join(unknown, ", "))
	case w.FieldValidation != metav1.FieldValidationIgnore:
		w.warnings = unknown
	}
	return decoded, nil
}

// setServerMetadata sets the metadata that only the server may set, such as the UID and a generated name.
func (w *write) setServerMetadata(o object.Object) {
	if named := o.WithGeneratedName(); named != nil {
		o.Set(named.Name(), "metadata", "name")
	}
	keys := []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"}
	for _, key := range keys {
		if o.Delete("metadata", key); w.stored.Get("metadata", key) != nil {
			o.Set(w.stored.Get("metadata", key), "metadata", key)
		}
	}
	if w.stored == nil {
		o.Set(string(uuid.NewUUID()), "metadata", "uid")
		o.Set(time.Now().UTC().Format(time.RFC3339), "metadata", "creationTimestamp")
	}
}

// incrementGeneration increments metadata.generation if the spec has changed, which is the server's rule for most kinds.
func (w *write) incrementGeneration(o object.Object) {
	generation := w.stored.Int("metadata", "generation")
	hasOne := generation > 0 || w.stored == nil && (w.crd != nil || o.Ref().Group() != "" && o["spec"] != nil)
	if hasOne && (w.stored == nil || !object.Equal(w.stored["spec"], o["spec"])) {
		o.Set(generation+1, "metadata", "generation")
	}
}
