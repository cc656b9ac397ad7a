package merge

import "github.com/hawser-k8s/hawser/internal/model/object"

// WithStringDataAsWritten returns a Secret in which the keys that the author wrote under stringData are moved back
// there from data.
//
// A server-side apply of stringData makes the field manager own stringData, which is never stored, and not data. Hawser
// still sends it as written. Owning data would cause conflicts that kubectl and kubernetes.core do not have, and would
// show a change whenever one of those tools takes over.
func WithStringDataAsWritten(o, written object.Object) object.Object {
	if o.GroupKind() != object.Secret || len(written.Map("stringData")) == 0 {
		return o
	}
	o = o.Copy()
	for key, value := range written.Map("stringData") {
		if value == nil {
			continue
		}
		o.Set(value, "stringData", key)
		if written.Get("data", key) == nil {
			o.DeleteWithEmptyParents("data", key)
		}
	}
	return o
}
