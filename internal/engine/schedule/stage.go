package schedule

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// A stage is a group of kinds that depend only on kinds in earlier stages.
type stage int

const (
	foundations stage = iota
	prerequisites
	builtinKinds
	customKinds
	webhookKinds // webhooks and APIServices come last, so that they cannot block the objects that their own server needs
)

var (
	creationOrder = []stage{foundations, prerequisites, builtinKinds, customKinds, webhookKinds}
	// Custom resources are deleted first, while their controllers and webhooks still run.
	deletionOrder = []stage{customKinds, webhookKinds, builtinKinds, prerequisites, foundations}

	foundationKinds   = []string{object.Namespace, object.CRD, object.Project, object.ProjectRequest}
	prerequisiteKinds = []string{
		"ServiceAccount", "ResourceQuota", "LimitRange", "ConfigMap", "Secret", "PersistentVolume", "PersistentVolumeClaim",
		"IngressClass.networking.k8s.io", "PodSecurityPolicy.policy", "DeviceClass.resource.k8s.io",
	}
	prerequisiteGroups = []string{"rbac.authorization.k8s.io", "storage.k8s.io", "scheduling.k8s.io", "node.k8s.io"}
	otherBuiltinGroups = []string{
		"networking.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "certificates.k8s.io",
		"authentication.k8s.io", "authorization.k8s.io", "flowcontrol.apiserver.k8s.io", "resource.k8s.io",
	}
)

func stageOf(e Entry) stage {
	groupKind := e.GroupKind()
	group := e.Group()
	switch {
	case !e.Served:
		return customKinds
	case slices.Contains(foundationKinds, groupKind):
		return foundations
	case slices.Contains(prerequisiteKinds, groupKind), slices.Contains(prerequisiteGroups, group):
		return prerequisites
	case object.IsAdmissionConfigOrAPIService(e.Ref):
		return webhookKinds
	case !strings.Contains(group, "."), slices.Contains(otherBuiltinGroups, group):
		return builtinKinds
	}
	return customKinds
}
