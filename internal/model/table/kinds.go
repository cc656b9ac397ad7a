package table

import "maps"

// kinds has the columns of each built-in kind, by the server's column name. The formats were taken from the responses
// of Kubernetes 1.24 and 1.34, and test/k8s/table_test.go compares them with both.
var kinds = map[string]map[string]cell{
	"Namespace": {"Status": text("status.phase", "Active")},
	"Node": {
		"Status": nodeStatus, "Roles": nodeRoles, "Version": text("status.nodeInfo.kubeletVersion", ""),
		"Internal-IP": nodeAddress("InternalIP"), "External-IP": nodeAddress("ExternalIP"),
		"OS-Image": text("status.nodeInfo.osImage", unknown), "Kernel-Version": text("status.nodeInfo.kernelVersion", unknown),
		"Container-Runtime": text("status.nodeInfo.containerRuntimeVersion", unknown),
	},
	"Pod": {
		"Ready": podReady, "Status": podStatus, "Restarts": podRestarts, "IP": text("status.podIP", none),
		"Node": text("spec.nodeName", none), "Nominated Node": text("status.nominatedNodeName", none), "Readiness Gates": readinessGates,
	},
	"ConfigMap":      {"Data": keyCount("data", "binaryData")},
	"Secret":         {"Type": text("type", "Opaque"), "Data": keyCount("data", "stringData")},
	"ServiceAccount": {"Secrets": length("secrets")},
	"Service": {
		"Type": text("spec.type", "ClusterIP"), "Cluster-IP": text("spec.clusterIP", none), "External-IP": externalIPs,
		"Port(s)": servicePorts, "Selector": labelMap("spec.selector"),
	},
	"Endpoints": {"Endpoints": endpoints},
	"PersistentVolumeClaim": volume(map[string]cell{
		"Volume": text("spec.volumeName", ""), "Capacity": ifBound(text("status.capacity.storage", "0")),
		"Access Modes": ifBound(accessModes("status")),
	}),
	"PersistentVolume": volume(map[string]cell{
		"Capacity": text("spec.capacity.storage", "0"), "Access Modes": accessModes("spec"), "Claim": volumeClaim,
		"Reclaim Policy": text("spec.persistentVolumeReclaimPolicy", "Retain"), "Reason": text("status.reason", ""),
	}),
	"Deployment.apps": workload("spec", map[string]cell{
		"Ready": readyReplicas, "Up-to-date": number("status.updatedReplicas"), "Available": number("status.availableReplicas"),
	}),
	"StatefulSet.apps": workload("spec", map[string]cell{"Ready": readyReplicas}),
	"DaemonSet.apps": workload("spec", map[string]cell{
		"Desired": number("status.desiredNumberScheduled"), "Current": number("status.currentNumberScheduled"),
		"Ready": number("status.numberReady"), "Up-to-date": number("status.updatedNumberScheduled"),
		"Available": number("status.numberAvailable"), "Node Selector": labelMap("spec.template.spec.nodeSelector"),
	}),
	"ReplicaSet.apps": workload("spec", map[string]cell{
		"Desired": desiredReplicas, "Current": number("status.replicas"), "Ready": number("status.readyReplicas"),
	}),
	"Job.batch": workload("spec", map[string]cell{"Status": jobStatus, "Completions": jobCompletions, "Duration": jobDuration}),
	"CronJob.batch": workload("spec.jobTemplate.spec", map[string]cell{
		"Schedule": text("spec.schedule", ""), "Timezone": text("spec.timeZone", none), "Suspend": cronJobSuspend,
		"Active": length("status.active"), "Last Schedule": lastSchedule,
	}),
	"Ingress.networking.k8s.io": {
		"Class": text("spec.ingressClassName", none), "Hosts": ingressHosts, "Address": ingressAddress, "Ports": ingressPorts,
	},
	"IngressClass.networking.k8s.io":  {"Controller": text("spec.controller", ""), "Parameters": ingressParameters},
	"NetworkPolicy.networking.k8s.io": {"Pod-Selector": selector("spec.podSelector")},
	"StorageClass.storage.k8s.io": {
		"Name": storageClassName, "Provisioner": text("provisioner", ""), "ReclaimPolicy": text("reclaimPolicy", "Delete"),
		"VolumeBindingMode": text("volumeBindingMode", "Immediate"), "AllowVolumeExpansion": flag("allowVolumeExpansion"),
	},
	"RoleBinding.rbac.authorization.k8s.io":        binding,
	"ClusterRoleBinding.rbac.authorization.k8s.io": binding,
	"PodDisruptionBudget.policy": {
		"Min Available": text("spec.minAvailable", "N/A"), "Max Unavailable": text("spec.maxUnavailable", "N/A"),
		"Allowed Disruptions": number("status.disruptionsAllowed"),
	},
	"PriorityClass.scheduling.k8s.io": {
		"Value": number("value"), "Global-Default": flag("globalDefault"),
		"PreemptionPolicy": text("preemptionPolicy", "PreemptLowerPriority"),
	},
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   {"Webhooks": length("webhooks")},
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io": {"Webhooks": length("webhooks")},
}

var binding = map[string]cell{
	"Role":  func(r row) any { return r.String("roleRef", "kind") + "/" + r.String("roleRef", "name") },
	"Users": subjects("User"), "Groups": subjects("Group"), "ServiceAccounts": subjects("ServiceAccount"),
}

// workload adds the "-o wide" columns Containers, Images and Selector. spec is the path of the selector's and the pod
// template's parent.
func workload(spec string, columns map[string]cell) map[string]cell {
	containers := spec + ".template.spec.containers"
	maps.Copy(columns, map[string]cell{
		"Containers": joined(containers, "name"), "Images": joined(containers, "image"), "Selector": selector(spec + ".selector"),
	})
	return columns
}

// volume adds the columns that PersistentVolumes and PersistentVolumeClaims share.
func volume(columns map[string]cell) map[string]cell {
	maps.Copy(columns, map[string]cell{
		"Status": volumeStatus, "StorageClass": volumeClass, "VolumeMode": text("spec.volumeMode", "Filesystem"),
		"VolumeAttributesClass": text("spec.volumeAttributesClassName", "<unset>"),
	})
	return columns
}
