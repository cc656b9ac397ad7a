// Package assume simulates what Kubernetes' built-in controllers will create for previewed objects: the pods of a
// workload, the claims of a StatefulSet, and the addresses of pods and load balancers. Later tasks of the preview can
// then read those "assumed" objects. What an operator would create is never simulated.
package assume

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Seed is the random seed from which a preview invents pod names, UIDs and addresses. Each preview has its own seed, so
// all its tasks read the same values, and a second preview reads different ones.
type Seed string

// Derive derives a separate seed for one object or field.
func (s Seed) Derive(parts ...any) Seed {
	sum := sha256.Sum256(object.CanonicalJSON(append([]any{string(s)}, parts...)))
	return Seed(fmt.Sprintf("%x", sum))
}

func (s Seed) bytes() [sha256.Size]byte { return sha256.Sum256([]byte(s)) }

// word returns a string of the given length, made of the characters that Kubernetes uses in generated names.
func (s Seed) word(length int) string {
	sum := s.bytes()
	letters := make([]rune, length)
	for i := range letters {
		letters[i] = rune(sum[i] & 0x7f)
	}
	return rand.SafeEncodeString(string(letters))
}

func (s Seed) uid() string {
	b := s.Derive("uid").bytes()
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// address returns an address in 198.18.0.0/15, which RFC 2544 reserves for benchmarks.
func (s Seed) address() string {
	b := s.Derive("address").bytes()
	return fmt.Sprintf("198.%d.%d.%d", 18+b[0]%2, b[1], 1+b[2]%254)
}

// SimulatedFieldManager is the field manager name that marks an object which the preview simulated. The mark is in
// managedFields because a label or an annotation would end up in the plan if a playbook copied it.
const SimulatedFieldManager = "assumed-by-preview"

// markSimulated adds the managedFields entry that identifies a simulated object. With the subresource "status", it
// means that only the status is simulated.
func markSimulated(o object.Object, subresource string) {
	entry := map[string]any{
		"manager": SimulatedFieldManager, "operation": "Update", "apiVersion": o.APIVersion(),
		"fieldsType": "FieldsV1", "fieldsV1": map[string]any{},
	}
	if subresource != "" {
		entry["subresource"] = subresource
	}
	o.Set(append(o.List("metadata", "managedFields"), entry), "metadata", "managedFields")
}

// IsAssumed reports whether an object is one that the preview simulated on behalf of a controller, such as the pod of a
// new Deployment.
func IsAssumed(o object.Object) bool {
	return slices.ContainsFunc(o.MapsAt("metadata", "managedFields"), func(entry object.Object) bool {
		return entry["manager"] == SimulatedFieldManager && entry["subresource"] == nil
	})
}

// newSimulated returns a new simulated object with the labels, annotations and spec of a template.
func newSimulated(kind, namespace, name string, template object.Object, seed Seed, created string) object.Object {
	o := object.Object{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{
		"namespace": namespace, "name": name, "uid": seed.uid(), "resourceVersion": "1", "creationTimestamp": created,
	}}
	for _, path := range [][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"spec"}} {
		if value := template.Map(path...); value != nil {
			o.Set(object.CopyValue(value), path...)
		}
	}
	markSimulated(o, "")
	return o
}

func setController(o object.Object, apiVersion, kind, name, uid string) {
	o.Set([]any{map[string]any{
		"apiVersion": apiVersion, "kind": kind, "name": name, "uid": uid, "controller": true, "blockOwnerDeletion": true,
	}}, "metadata", "ownerReferences")
}

func setDefault(o object.Object, value any, path ...string) {
	if held := o.Get(path...); held == nil || held == "" {
		o.Set(value, path...)
	}
}
