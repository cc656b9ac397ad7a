package change

import "github.com/hawser-k8s/hawser/internal/model/object"

// Configure sets the DisplaySettings from the module options hidden_fields and show_secrets.
func (v *DisplaySettings) Configure(hiddenFields []string, showSecrets bool) error {
	v.ShowSecrets = showSecrets
	for _, field := range hiddenFields {
		path, err := object.ParsePath(field)
		if err != nil {
			return err
		}
		v.HiddenFields = append(v.HiddenFields, path)
	}
	return nil
}

// WithoutHiddenFields returns an object without the paths in hidden_fields, which it also removes from the last-applied
// annotation. It returns a copy, or the object itself if no fields are hidden.
func (v DisplaySettings) WithoutHiddenFields(o object.Object) object.Object {
	if len(v.HiddenFields) == 0 || o == nil {
		return o
	}
	o = o.Copy()
	v.hideInLastApplied(o)
	v.hide(o)
	return o
}

func (v DisplaySettings) hide(o object.Object) {
	for _, path := range v.HiddenFields {
		o.DeleteWithEmptyParents(path...)
	}
}

func (v DisplaySettings) hideInLastApplied(o object.Object) {
	annotation := o.Annotation(object.LastAppliedAnnotation)
	if annotation == "" {
		return
	}
	record, err := object.Decode([]byte(annotation))
	if err != nil { // An annotation that cannot be parsed may contain a hidden field, so all of it is removed.
		o.DeleteWithEmptyParents("metadata", "annotations", object.LastAppliedAnnotation)
		return
	}
	whole := record.Copy()
	for _, path := range v.HiddenFields {
		record.DeleteWithEmptyParents(pathInLastApplied(path, o, whole)...)
		if o.GroupKind() == object.Secret && path[0] == "data" {
			record.DeleteWithEmptyParents(append(object.Path{"stringData"}, path[1:]...)...)
		}
	}
	if !object.Equal(record, whole) {
		o.Set(string(object.CanonicalJSON(record)), "metadata", "annotations", object.LastAppliedAnnotation)
	}
}

// pathInLastApplied returns the path to hide in the last-applied annotation. If a list on the path has another length
// there than in the live object, an index could refer to a different item, so the whole list is hidden.
func pathInLastApplied(path object.Path, live, record object.Object) object.Path {
	for end := 1; end < len(path); end++ {
		if len(live.List(path[:end]...)) != len(record.List(path[:end]...)) {
			return path[:end]
		}
	}
	return path
}
