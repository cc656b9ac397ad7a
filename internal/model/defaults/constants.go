package defaults

import "sync"

const rbacGroup = "rbac.authorization.k8s.io"

type fields = map[string]any

// constants lists the defaults that do not depend on other fields, by the name of the Kubernetes Go type.
var constants = sync.OnceValue(func() map[string]fields {
	container := fields{"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
	tcp, fileMode := fields{"protocol": "TCP"}, fields{"defaultMode": int64(0o644)}
	webhook := func(more fields) fields {
		more["matchPolicy"] = "Equivalent"
		more["namespaceSelector"] = fields{}
		more["objectSelector"] = fields{}
		return more
	}
	return map[string]fields{
		"PodSpec": {
			"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
			"securityContext": fields{}, "terminationGracePeriodSeconds": int64(30),
		},
		"Container":           container,
		"EphemeralContainer":  container,
		"ContainerPort":       tcp,
		"ObjectFieldSelector": {"apiVersion": "v1"},
		"FileKeySelector":     {"optional": false},
		"Probe": {
			"timeoutSeconds": int64(1), "periodSeconds": int64(10), "successThreshold": int64(1), "failureThreshold": int64(3),
		},
		"HTTPGetAction": {"path": "/", "scheme": "HTTP"},
		"GRPCAction":    {"service": ""},

		"SecretVolumeSource":            fileMode,
		"ConfigMapVolumeSource":         fileMode,
		"DownwardAPIVolumeSource":       fileMode,
		"ProjectedVolumeSource":         fileMode,
		"ServiceAccountTokenProjection": {"expirationSeconds": int64(3600)},
		"HostPathVolumeSource":          {"type": ""},
		"ISCSIVolumeSource":             {"iscsiInterface": "default"},
		"ISCSIPersistentVolumeSource":   {"iscsiInterface": "default"},
		"PersistentVolumeSpec":          {"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"},
		"PersistentVolumeStatus":        {"phase": "Pending"},
		"PersistentVolumeClaim":         {"apiVersion": "v1", "kind": "PersistentVolumeClaim"},
		"PersistentVolumeClaimSpec":     {"volumeMode": "Filesystem"},
		"PersistentVolumeClaimStatus":   {"phase": "Pending"},
		"StorageClass":                  {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"},
		"CSIDriverSpec": {
			"attachRequired": true, "podInfoOnMount": false, "storageCapacity": false, "requiresRepublish": false,
			"fsGroupPolicy": "ReadWriteOnceWithFSType", "volumeLifecycleModes": []any{"Persistent"},
		},

		"DeploymentSpec":            {"replicas": int64(1), "revisionHistoryLimit": int64(10), "progressDeadlineSeconds": int64(600)},
		"StatefulSetSpec":           {"replicas": int64(1), "revisionHistoryLimit": int64(10), "podManagementPolicy": "OrderedReady"},
		"DaemonSetSpec":             {"revisionHistoryLimit": int64(10)},
		"ReplicaSetSpec":            {"replicas": int64(1)},
		"ReplicationControllerSpec": {"replicas": int64(1)},
		"CronJobSpec": {
			"concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": int64(3), "failedJobsHistoryLimit": int64(1),
		},
		"HorizontalPodAutoscalerSpec": {"minReplicas": int64(1)},
		"PriorityClass":               {"preemptionPolicy": "PreemptLowerPriority"},

		"Secret":                          {"type": "Opaque"},
		"NamespaceStatus":                 {"phase": "Active"},
		"ServicePort":                     tcp,
		"EndpointPort":                    tcp,
		"NetworkPolicyPort":               tcp,
		"IngressClassParametersReference": {"scope": "Cluster"},
		"RoleRef":                         {"apiGroup": rbacGroup},

		"ValidatingWebhook": webhook(fields{"failurePolicy": "Fail", "timeoutSeconds": int64(10)}),
		"MutatingWebhook": webhook(fields{
			"failurePolicy": "Fail", "timeoutSeconds": int64(10), "reinvocationPolicy": "Never",
		}),
		"MatchResources":                webhook(fields{}),
		"RuleWithOperations":            {"scope": "*"},
		"NamedRuleWithOperations":       {"scope": "*"},
		"ServiceReference":              {"port": int64(443)},
		"ValidatingAdmissionPolicySpec": {"failurePolicy": "Fail"},

		"FlowSchemaSpec":                    {"matchingPrecedence": int64(1000)},
		"LimitedPriorityLevelConfiguration": {"nominalConcurrencyShares": int64(30), "lendablePercent": int64(0)},
	}
})
