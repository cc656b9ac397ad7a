package defaults_test

import (
	"cmp"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/defaults"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// write is a write to a simulated server. The objects are the insides of YAML flow mappings.
type write struct {
	stored, given string
	minor         int // 0 means a recent release
	// want has the expected value at some paths. A null means that the field must be unset.
	want string
}

// checkWrites passes each write through the same steps as a read-only preview does.
func checkWrites(t *testing.T, kind string, writes map[string]write) {
	for name, w := range writes {
		t.Run(name, func(t *testing.T) {
			server := defaults.SimulatedServer{MinorVersion: func() int { return cmp.Or(w.minor, 34) }}
			store := func(fields string) object.Object {
				o := YAML(t, "{%s, %s}", kind, fields)
				o.Set("a", "metadata", "name")
				o.Set("id", "metadata", "uid")
				o, _, err := server.RoundTripGoType(o)
				Must(t, err)
				server.SetDefaults(o)
				server.SetGeneratedValues(o)
				return o
			}
			if w.stored != "" {
				server.Stored = store(w.stored)
			}
			got := store(w.given)
			for field, want := range YAML(t, "{%s}", w.want) {
				path, err := object.ParsePath(field)
				Must(t, err)
				Equal(t, field, got.Get(path...), want)
			}
		})
	}
}

func TestTheDefaultsOfAService(t *testing.T) {
	checkWrites(t, "apiVersion: v1, kind: Service", map[string]write{
		"a port targets itself, and has no node port": {
			given: "spec: {ports: [{port: 80}]}",
			want:  "spec.type: ClusterIP, spec.ports: [{port: 80, targetPort: 80, protocol: TCP}], spec.ipFamilies: [IPv4]",
		},
		"an update keeps the stored address and node port": {
			stored: "spec: {type: NodePort, clusterIP: 10.0.0.1, ports: [{port: 80, nodePort: 30080}]}",
			given:  "spec: {type: NodePort, ports: [{port: 81}]}",
			want:   "spec.clusterIPs: [10.0.0.1], spec.ports.0.nodePort: 30080, spec.externalTrafficPolicy: Cluster",
		},
		"a change to ClusterIP releases the node ports": {
			stored: "spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}",
			given:  "spec: {type: ClusterIP, externalTrafficPolicy: Cluster, ports: [{port: 80, nodePort: 30080}]}",
			want:   "spec.ports.0.nodePort: null, spec.externalTrafficPolicy: null",
		},
		"a load balancer can do without node ports": {
			given: "spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}",
			want:  "spec.ports.0.nodePort: null",
		},
		"a local load balancer keeps its health check port": {
			stored: "spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 31000}",
			given:  "spec: {type: LoadBalancer, externalTrafficPolicy: Local}",
			want:   "spec.healthCheckNodePort: 31000, spec.allocateLoadBalancerNodePorts: true",
		},
		"an ExternalName has no address": {
			given: "spec: {type: ExternalName}", want: "spec.clusterIP: null, spec.internalTrafficPolicy: null",
		},
		"a headless Service without a selector is dual-stack": {given: "spec: {clusterIP: None}", want: "spec.ipFamilies: [IPv4, IPv6]"},
		"session affinity gets a timeout": {
			given: "spec: {sessionAffinity: ClientIP}", want: "spec.sessionAffinityConfig.clientIP.timeoutSeconds: 10800",
		},
	})
}

func TestTheDefaultsOfAPod(t *testing.T) {
	checkWrites(t, "apiVersion: v1, kind: Pod", map[string]write{
		"requests default to limits, in canonical form": {
			given: "spec: {containers: [{name: a, resources: {limits: {cpu: '0.5'}}}]}",
			want:  "spec.containers.0.resources.requests: {cpu: 500m}",
		},
		"a pod on the host's network gets host ports": {
			given: "spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 53}]}]}",
			want:  "spec.containers.0.ports.0.hostPort: 53",
		},
		"a volume without a source is an emptyDir": {
			given: "spec: {volumes: [{name: a}]}", want: "spec.volumes.0.emptyDir: {}",
		},
		"the old name of the service account sets the new one": {given: "spec: {serviceAccount: ci}", want: "spec.serviceAccountName: ci"},
		"admission adds two tolerations and a priority": {
			given: "spec: {}",
			want:  "spec.tolerations.1.key: node.kubernetes.io/unreachable, spec.priority: 0, spec.serviceAccountName: default",
		},
		"a toleration of everything needs no others": {
			given: "spec: {tolerations: [{operator: Exists}]}", want: "spec.tolerations.1: null",
		},
		"an update keeps the priority": {stored: "spec: {priority: 7}", given: "spec: {}", want: "spec.priority: 7"},
	})
}

func TestTheDefaultsOfWorkloads(t *testing.T) {
	const onHost = "spec: {template: {spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 53}]}]}}}"
	const hostPort = "spec.template.spec.containers.0.ports.0.hostPort"
	checkWrites(t, "apiVersion: apps/v1, kind: Deployment", map[string]write{
		"a Deployment rolls by a quarter":        {given: "spec: {}", want: "spec.replicas: 1, spec.strategy.rollingUpdate.maxSurge: 25%"},
		"Recreate has no rolling update":         {given: "spec: {strategy: {type: Recreate}}", want: "spec.strategy.rollingUpdate: null"},
		"a template gets host ports before 1.28": {given: onHost, minor: 27, want: hostPort + ": 53"},
		"a template gets no host ports since":    {given: onHost, minor: 28, want: hostPort + ": null"},
	})
	checkWrites(t, "apiVersion: apps/v1, kind: StatefulSet", map[string]write{
		"a StatefulSet retains its claims": {
			given: "spec: {}",
			want:  "spec.updateStrategy.rollingUpdate.partition: 0, spec.persistentVolumeClaimRetentionPolicy.whenScaled: Retain",
		},
	})
	const generation = "'metadata.annotations[deprecated.daemonset.template.generation]'"
	checkWrites(t, "apiVersion: apps/v1, kind: DaemonSet", map[string]write{
		"a new template raises a DaemonSet's template generation": {stored: "spec: {}", given: onHost, want: generation + ": '2'"},
		"the same template does not":                              {stored: onHost, given: onHost, want: generation + ": '1'"},
	})
	checkWrites(t, "apiVersion: batch/v1, kind: Job", map[string]write{
		"a Job selects its pods by its UID": {
			given: "spec: {}", want: "spec.selector.matchLabels: {batch.kubernetes.io/controller-uid: id}, metadata.labels.job-name: a",
		},
		"before 1.27 the label has no prefix": {given: "spec: {}", minor: 26, want: "spec.selector.matchLabels: {controller-uid: id}"},
		"a manual selector is not generated": {
			given: "spec: {manualSelector: true}", want: "spec.selector: null, spec.completions: 1",
		},
		"parallelism alone leaves completions out": {given: "spec: {parallelism: 2}", want: "spec.completions: null, spec.backoffLimit: 6"},
		"a failure policy replaces only failed pods": {
			given: "spec: {podFailurePolicy: {rules: [{onPodConditions: [{type: DisruptionTarget}]}]}}",
			want:  "spec.podReplacementPolicy: Failed, spec.podFailurePolicy.rules.0.onPodConditions.0.status: 'True'",
		},
	})
	checkWrites(t, "apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler", map[string]write{
		"an autoscaler aims at 80% CPU": {
			given: "spec: {}", want: "spec.metrics.0.resource.target.averageUtilization: 80, spec.behavior: null",
		},
		"a partial behavior is completed": {given: "spec: {behavior: {}}", want: "spec.behavior.scaleDown.selectPolicy: Max"},
	})
}

func TestTheDefaultsOfOtherKinds(t *testing.T) {
	checkWrites(t, "apiVersion: v1, kind: Namespace", map[string]write{
		"a Namespace gets a label and a finalizer": {
			want: "metadata.labels: {kubernetes.io/metadata.name: a}, spec.finalizers: [kubernetes]",
		},
		"an update cannot change its finalizers": {
			stored: "spec: {}", given: "spec: {finalizers: [mine]}", want: "spec.finalizers: [kubernetes]",
		},
	})
	checkWrites(t, "apiVersion: v1, kind: PersistentVolumeClaim", map[string]write{
		"a claim is protected": {want: "metadata.finalizers: [kubernetes.io/pvc-protection], spec.volumeMode: Filesystem"},
	})
	checkWrites(t, "apiVersion: v1, kind: LimitRange", map[string]write{
		"a container's default request comes from the maximum before the minimum": {
			given: "spec: {limits: [{type: Container, max: {cpu: '2'}, min: {cpu: '1', memory: 1Mi}}]}",
			want:  "spec.limits.0.defaultRequest: {cpu: '2', memory: 1Mi}",
		},
	})
	checkWrites(t, "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy", map[string]write{
		"a policy is for ingress":         {want: "spec.policyTypes: [Ingress]"},
		"egress rules add the other type": {given: "spec: {egress: [{}]}", want: "spec.policyTypes: [Ingress, Egress]"},
	})
	checkWrites(t, "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding", map[string]write{
		"a user gets the RBAC group, and a service account does not": {
			given: "subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: b}]",
			want:  "subjects.0.apiGroup: rbac.authorization.k8s.io, subjects.1.apiGroup: null",
		},
	})
	checkWrites(t, "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition", map[string]write{
		"a CRD gets its names and loses empty fields": {
			given: "spec: {names: {kind: Widget, shortNames: []}, versions: [{name: v1}]}",
			want:  "spec.names: {kind: Widget, listKind: WidgetList, singular: widget}, spec.versions.0.served: false",
		},
		"a schema keeps a zero bound and a false default": {
			given: "spec: {versions: [{schema: {openAPIV3Schema: {properties: {a: {minimum: 0, default: false, nullable: false}}}}}]}",
			want:  "spec.versions.0.schema.openAPIV3Schema.properties.a: {minimum: 0, default: false}",
		},
	})
	checkWrites(t, "apiVersion: apiregistration.k8s.io/v1, kind: APIService", map[string]write{
		"an APIService uses port 443": {given: "spec: {service: {name: a}, caBundle: ''}", want: "spec: {service: {name: a, port: 443}}"},
	})
}
