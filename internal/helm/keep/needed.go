package keep

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// neededBy describes how a kept object or a hook depends on live, or returns "" if none does.
func (r Rules) neededBy(staying []object.Object, live object.Object) string {
	if user := r.mountedBy(staying, live.Ref()); user != "" {
		return user + " still mounts it"
	}
	for _, o := range staying {
		switch {
		case live.IsNamespaceOrCRDOf(o.Ref()):
			return fmt.Sprintf("it holds %s, which stays", o.Ref())
		case o.GroupKind() == object.PersistentVolumeClaim && live.GroupKind() == "PersistentVolume" &&
			o.String("spec", "volumeName") == live.Name():
			return fmt.Sprintf("it is the volume of %s, which stays", o.Ref())
		}
	}
	return ""
}

// keptDependant describes an object that must be kept and would be deleted along with live, or returns "" if there is
// none.
func (r Rules) keptDependant(staying []object.Object, live object.Object) string {
	dependants, err := r.DeletedAlongWith(live)
	if err != nil {
		return fmt.Sprintf("it is not known what would go with it: %v", err)
	}
	for _, dependant := range dependants {
		switch user := r.mountedBy(staying, dependant.Ref); {
		case dependant.HasKeepPolicy:
			return fmt.Sprintf("%s would go with it, and has the annotation %s", dependant.Ref, object.HelmResourcePolicyAnnotation)
		case user != "":
			return fmt.Sprintf("%s would go with it, and %s still mounts that", dependant.Ref, user)
		case slices.ContainsFunc(staying, func(o object.Object) bool { return o.UID() == dependant.UID }):
			return fmt.Sprintf("%s would go with it, and is to stay", dependant.Ref)
		}
	}
	return ""
}

// mountedBy returns the name of a kept object or a hook that mounts the claim. It returns "" if there is none, or if
// the reference is not a claim.
func (r Rules) mountedBy(staying []object.Object, claim object.Ref) string {
	if claim.GroupKind() != object.PersistentVolumeClaim {
		return ""
	}
	if !r.Uninstalls {
		staying = slices.Concat(staying, r.Hooks)
	}
	for _, o := range staying {
		namespace := cmp.Or(o.Namespace(), r.Release.Namespace)
		if namespace == claim.Namespace && (namesClaim(o["spec"], claim.Name) || makesClaim(o, claim.Name)) {
			return o.Ref().String()
		}
	}
	return ""
}

// namesClaim reports whether a spec refers to a claim by name. It searches every field, because custom resources use
// names such as existingClaim or pvcName.
func namesClaim(value any, name string) bool {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			key = strings.ToLower(key)
			if item == name && (strings.Contains(key, "claim") || strings.Contains(key, "pvc")) || namesClaim(item, name) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return namesClaim(item, name) })
	}
	return false
}

// makesClaim reports whether a claim's name comes from one of a StatefulSet's volumeClaimTemplates.
func makesClaim(o object.Object, name string) bool {
	return slices.ContainsFunc(o.MapsAt("spec", "volumeClaimTemplates"), func(template object.Object) bool {
		ordinal, isOfTemplate := strings.CutPrefix(name, template.Name()+"-"+o.Name()+"-")
		_, err := strconv.Atoi(ordinal)
		return isOfTemplate && err == nil
	})
}
