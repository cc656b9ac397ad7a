package change

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

var containerLists = []string{"initContainers", "containers", "ephemeralContainers"}

// exposedByPods returns the host access of every pod spec at or below a path. It recognises a pod spec by its list of
// containers, so it also works for custom resources. place is the path with list items named and not numbered, which
// distinguishes several pod templates in one object.
func exposedByPods(o object.Object, path object.Path, place string) (found []exposed) {
	switch value := o.Get(path...).(type) {
	case []any:
		for _, item := range itemPaths(o, path...) {
			found = append(found, exposedByPods(o, item, place+"/"+o.String(item.Child("name")...))...)
		}
	case map[string]any:
		if slices.ContainsFunc(containerLists, func(list string) bool { return object.Object(value).List(list) != nil }) {
			for _, one := range exposedByPodSpec(o, path) {
				one.identity = place + " " + one.identity
				found = append(found, one)
			}
			return found
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, exposedByPods(o, path.Child(key), place+"/"+key)...)
		}
	}
	return found
}

func exposedByPodSpec(o object.Object, spec object.Path) (found []exposed) {
	for _, list := range containerLists {
		for _, container := range itemPaths(o, spec.Child(list)...) {
			if o.Bool(container.Child("securityContext").Child("privileged")...) {
				found = append(found, exposedAt("privileged", o, container.Child("name")...))
			}
			for _, port := range itemPaths(o, container.Child("ports")...) {
				// With hostNetwork, the server sets a hostPort on every port, so those are not reported separately.
				if o.Int(port.Child("hostPort")...) != 0 && !o.Bool(spec.Child("hostNetwork")...) {
					found = append(found, exposedAt("hostPort", o, port.Child("hostPort")...))
				}
			}
			for _, added := range itemPaths(o, container.Child("securityContext").Child("capabilities").Child("add")...) {
				// These capabilities give nearly as much access as a privileged container has.
				if slices.Contains([]string{"ALL", "SYS_ADMIN", "CAP_SYS_ADMIN"}, o.String(added...)) {
					found = append(found, exposedAt("capability", o, added...))
				}
			}
		}
	}
	for _, volume := range itemPaths(o, spec.Child("volumes")...) {
		if hostPath := volume.Child("hostPath"); o.Map(hostPath...) != nil {
			found = append(found, exposedAt("hostPath", o, hostPath.Child("path")...))
		}
	}
	for _, field := range []string{"hostNetwork", "hostPID", "hostIPC"} {
		if o.Bool(spec.Child(field)...) {
			found = append(found, exposed{exposureType: field})
		}
	}
	return found
}
