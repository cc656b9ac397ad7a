package k8s

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/table"
)

// tableExamples are objects in which NS is the namespace. A status is written after its object, and an object
// with a finalizer is then deleted.
const tableExamples = `
{kind: Namespace, metadata: {name: NS-other}}
{kind: Node, metadata: {name: NS-bare}}
{kind: Node, spec: {unschedulable: true},
  metadata: {name: NS-full, labels: {node-role.kubernetes.io/worker: "", node-role.kubernetes.io/etcd: a, kubernetes.io/role: edge}},
  status: {conditions: [{type: Ready, status: "True"}],
    addresses: [{type: InternalIP, address: 192.0.2.1}, {type: InternalIP, address: 192.0.2.2}, {type: ExternalIP, address: 192.0.2.3}],
    nodeInfo: {kubeletVersion: v1.2.3, osImage: Lab, kernelVersion: "6.1", containerRuntimeVersion: "lab://1", architecture: amd64}}}
{kind: Node, metadata: {name: NS-down}, status: {conditions: [{type: Ready, status: "False"}]}}
{kind: ServiceAccount, metadata: {name: default}}
{kind: ServiceAccount, metadata: {name: full}, secrets: [{name: a}, {name: b}]}
{kind: Pod, metadata: {name: bare}, spec: {CONTAINERS}}
{kind: Pod, metadata: {name: running}, spec: {CONTAINERS, nodeName: NS-full, readinessGates: [{conditionType: a}, {conditionType: b}]},
  status: {phase: Running, podIP: 192.0.2.4, podIPs: [{ip: 192.0.2.4}], conditions: [{type: a, status: "True"}], containerStatuses: [
    {name: a, ready: true, restartCount: 1, state: {running: {}}}, {name: b, ready: false, restartCount: 2, state: {running: {}}}]}}
{kind: Pod, metadata: {name: waiting}, spec: {CONTAINERS},
  status: {nominatedNodeName: a, containerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull}}}]}}
{kind: Pod, metadata: {name: done}, spec: {CONTAINERS, restartPolicy: Never},
  status: {phase: Succeeded, containerStatuses: [{name: a, state: {terminated: {reason: Completed}}}]}}
{kind: Pod, metadata: {name: evicted}, spec: {CONTAINERS}, status: {phase: Failed, reason: Evicted}}
{kind: Pod, metadata: {name: init}, spec: {CONTAINERS, initContainers: [{name: i, image: i}]}}
{kind: Pod, metadata: {name: gated}, spec: {CONTAINERS, schedulingGates: [{name: a}]}}
{kind: Pod, metadata: {name: sidecar}, spec: {CONTAINERS, initContainers: [{name: i, image: i, restartPolicy: Always}]}}
{kind: Pod, metadata: {name: ending, finalizers: [lab.test/a]}, spec: {CONTAINERS}}
{kind: ConfigMap, metadata: {name: bare}}
{kind: ConfigMap, metadata: {name: full}, data: {a: b, c: d}, binaryData: {e: Zg==}}
{kind: Secret, metadata: {name: full}, stringData: {a: b}}
{kind: Service, metadata: {name: bare}, spec: {clusterIP: None}}
{kind: Service, metadata: {name: inner}, spec: {selector: {b: c, a: b}, externalIPs: [192.0.2.5, 192.0.2.6], ports: [{port: 80}]}}
{kind: Service, metadata: {name: node}, spec: {type: NodePort, ports: [{name: a, port: 80}, {name: b, port: 53, protocol: UDP}]}}
{kind: Service, metadata: {name: pending}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
{kind: Service, metadata: {name: balanced}, spec: {type: LoadBalancer, externalIPs: [192.0.2.5], ports: [{port: 80}]},
  status: {loadBalancer: {ingress: [{hostname: lb.test}, {ip: 192.0.2.7}]}}}
{kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: db.test}}
{kind: Endpoints, metadata: {name: empty}}
{kind: Endpoints, metadata: {name: portless}, subsets: [{addresses: [{ip: 192.0.2.1}]}]}
{kind: Endpoints, metadata: {name: unready}, subsets: [{notReadyAddresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]}
{kind: Endpoints, metadata: {name: many},
  subsets: [{addresses: [{ip: 192.0.2.1}, {ip: "2001:db8::1"}], ports: [{name: a, port: 80}, {name: b, port: 81}]}]}
{kind: PersistentVolumeClaim, metadata: {name: bare}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
{kind: PersistentVolumeClaim, metadata: {name: ending, finalizers: [lab.test/a]},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
{kind: PersistentVolumeClaim, metadata: {name: early},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: NS-absent}}
{kind: PersistentVolumeClaim, metadata: {name: bound}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}},
    storageClassName: NS, volumeName: NS-full, volumeAttributesClassName: fast},
  status: {phase: Bound, capacity: {storage: 2Gi}, accessModes: [ReadWriteMany, ReadWriteOnce]}}
{kind: PersistentVolume, metadata: {name: NS-bare, annotations: {volume.beta.kubernetes.io/storage-class: NS-old}},
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /a}}}
{kind: PersistentVolume, metadata: {name: NS-full}, spec: {accessModes: [ReadWriteMany, ReadOnlyMany, ReadWriteOnce],
  capacity: {storage: 2Gi}, hostPath: {path: /a}, storageClassName: NS, claimRef: {namespace: NS, name: bound}}}
{kind: Deployment, metadata: {name: bare}, spec: {SELECTOR, TEMPLATE}}
{kind: Deployment, metadata: {name: full}, spec: {replicas: 4, TEMPLATE,
    selector: {matchExpressions: [{key: app, operator: In, values: [web, a]}, {key: b, operator: DoesNotExist}]}},
  status: {replicas: 4, updatedReplicas: 3, readyReplicas: 2, availableReplicas: 1}}
{kind: StatefulSet, metadata: {name: full}, spec: {replicas: 2, serviceName: a, SELECTOR, TEMPLATE}}
{kind: DaemonSet, metadata: {name: bare}, spec: {SELECTOR, TEMPLATE}}
{kind: DaemonSet, metadata: {name: full},
  spec: {SELECTOR, template: {metadata: {labels: {app: web}}, spec: {CONTAINERS, nodeSelector: {a: b}}}},
  status: {desiredNumberScheduled: 5, currentNumberScheduled: 4, numberReady: 3, updatedNumberScheduled: 2, numberAvailable: 1}}
{kind: ReplicaSet, metadata: {name: full}, spec: {replicas: 3, SELECTOR, TEMPLATE}, status: {replicas: 2, readyReplicas: 1}}
{kind: Job, metadata: {name: bare}, spec: {ONCE}}
{kind: Job, metadata: {name: ending, finalizers: [lab.test/a]}, spec: {ONCE}}
{kind: Job, metadata: {name: queue}, spec: {parallelism: 2, ONCE}}
{kind: Job, metadata: {name: suspended}, spec: {suspend: true, ONCE}, status: {conditions: [{type: Suspended, status: "True"}]}}
{kind: Job, metadata: {name: done}, spec: {managedBy: lab.test/none, completions: 2, ONCE},
  status: {succeeded: 2, startTime: "2020-01-01T00:00:00Z", completionTime: "2020-01-01T00:03:05Z",
    conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}}
{kind: Job, metadata: {name: failed}, spec: {managedBy: lab.test/none, ONCE},
  status: {startTime: "2020-01-01T00:00:00Z", conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]}}
{kind: CronJob, metadata: {name: bare}, spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {ONCE}}}}
{kind: CronJob, metadata: {name: full}, spec: {schedule: "@daily", timeZone: Etc/UTC, suspend: true, jobTemplate: {spec: {ONCE}}},
  status: {lastScheduleTime: "2020-01-01T00:00:00Z"}}
{kind: Ingress, metadata: {name: bare}, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
{kind: Ingress, metadata: {name: mixed}, spec: {rules: [{host: a.test}, {}]}}
{kind: Ingress, metadata: {name: full},
  spec: {ingressClassName: a, tls: [{}], rules: [{host: a.test}, {host: b.test}, {host: c.test}, {host: d.test}, {host: e.test}]},
  status: {loadBalancer: {ingress: [{hostname: lb.test}, {ip: 192.0.2.7}]}}}
{kind: IngressClass, metadata: {name: NS-bare}, spec: {controller: lab.test/a}}
{kind: IngressClass, metadata: {name: NS-full}, spec: {controller: lab.test/a, parameters: {apiGroup: lab.test, kind: Options, name: a}}}
{kind: NetworkPolicy, metadata: {name: bare}, spec: {podSelector: {}}}
{kind: NetworkPolicy, metadata: {name: full}, spec: {podSelector: {matchLabels: {a: b}}}}
{kind: StorageClass, metadata: {name: NS-bare}, provisioner: lab.test/a}
{kind: StorageClass, metadata: {name: NS-full}, provisioner: lab.test/a, allowVolumeExpansion: true, reclaimPolicy: Retain}
{kind: Role, metadata: {name: bare}}
{kind: ClusterRole, metadata: {name: NS}}
{kind: RoleBinding, metadata: {name: full}, roleRef: {kind: Role, name: bare}, subjects: [{kind: User, name: a}, {kind: User, name: b},
  {kind: Group, name: c}, {kind: ServiceAccount, name: d}, {kind: ServiceAccount, namespace: e, name: f}]}
{kind: ClusterRoleBinding, metadata: {name: NS}, roleRef: {kind: ClusterRole, name: NS}}
{kind: PodDisruptionBudget, metadata: {name: min}, spec: {minAvailable: 1}}
{kind: PodDisruptionBudget, metadata: {name: max}, spec: {maxUnavailable: 10%}}
{kind: PriorityClass, metadata: {name: NS}, value: 7}
{kind: MutatingWebhookConfiguration, metadata: {name: NS}}
{kind: ValidatingWebhookConfiguration, metadata: {name: NS},
  webhooks: [{name: a.lab.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: NS, name: a}}}]}
{kind: CustomResourceDefinition, metadata: {name: plains.NS.example.com}, spec: {group: NS.example.com, scope: Cluster,
  names: {kind: Plain, plural: plains}, versions: [{name: v1, served: true, storage: true, SCHEMA}]}}
`

var tableShorthand = strings.NewReplacer(
	"\n{", "\n---\n{",
	"CONTAINERS", tableContainers,
	"SELECTOR", "selector: {matchLabels: {app: web}}",
	"TEMPLATE", "template: {metadata: {labels: {app: web}}, spec: {"+tableContainers+"}}",
	"ONCE", "template: {spec: {restartPolicy: Never, "+tableContainers+"}}",
	"SCHEMA", "schema: {openAPIV3Schema: "+FreeFormSchema+"}",
)

const tableContainers = `containers: [{name: a, image: "lab.test/a:1"}, {name: b, image: "lab.test/b:1"}]`

func TestTableRowsOfBuiltInKinds(t *testing.T) {
	onBoth(t, func(t *testing.T, l *K8sFixture) {
		for _, document := range Documents(t, strings.ReplaceAll(tableShorthand.Replace(tableExamples), "NS", l.NS)) {
			o := document.Object
			status := o["status"]
			delete(o, "status")
			l.Apply(t, l.NS, JSON(o))
			if !l.Resource(t, o.Kind()).Namespaced {
				t.Cleanup(func() { l.Delete(t, o.Kind(), "", o.Name()) })
			}
			if status != nil {
				l.PatchStatus(t, o.Kind(), l.NS, o.Name(), JSON(status))
			}
			if len(o.List("metadata", "finalizers")) > 0 {
				l.Delete(t, o.Kind(), l.NS, o.Name())
			}
			compareRow(l, httptest.NewRequest(http.MethodGet, tablePath(l, o.Kind(), o.Name()), nil), table.BuiltinRowCells)
		}
	})
}

// These are only dry runs, because a default class would change the claims and Ingresses of other tests.
func TestTableRowsOfDefaultClasses(t *testing.T) {
	onBoth(t, func(t *testing.T, l *K8sFixture) {
		for _, c := range []struct{ kind, prefix, rest string }{
			{"StorageClass", "storageclass", "provisioner: lab.test/a"},
			{"StorageClass", "storageclass.beta", "provisioner: lab.test/a"},
			{"IngressClass", "ingressclass", "spec: {controller: lab.test/a}"},
		} {
			o := YAML(t, `{metadata: {name: %s, annotations: {%s.kubernetes.io/is-default-class: "true"}}, %s}`, l.NS, c.prefix, c.rest)
			request := httptest.NewRequest(http.MethodPost, tablePath(l, c.kind, "")+"&dryRun=All", strings.NewReader(JSON(o)))
			compareRow(l, request, table.BuiltinRowCells)
		}
	})
}

func TestTableRowsOfCustomKinds(t *testing.T) {
	onBoth(t, func(t *testing.T, l *K8sFixture) {
		l.Apply(t, "", tableShorthand.Replace(`{kind: CustomResourceDefinition, metadata: {name: gadgets.%[1]s.example.com},
  spec: {group: %[1]s.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [
    {name: v1, served: true, storage: true, SCHEMA},
    {name: v2, served: true, storage: false, SCHEMA, additionalPrinterColumns: [
      {name: Text, type: string, jsonPath: .spec.value, description: Some text.},
      {name: Integer, type: integer, format: int32, jsonPath: .spec.value, priority: 1},
      {name: Number, type: number, jsonPath: .spec.value},
      {name: Boolean, type: boolean, jsonPath: .spec.value},
      {name: Date, type: date, jsonPath: .spec.value},
      {name: First, type: string, jsonPath: ".spec.list[*].type"},
      {name: Beyond, type: string, jsonPath: ".spec.list[5].type"},
      {name: Ready, type: string, jsonPath: '.spec.list[?(@.type=="Ready")].status'}]},
    {name: v3, served: true, storage: false, SCHEMA, additionalPrinterColumns: [
      {name: Text, type: string, jsonPath: .spec.value}, {name: Broken, type: string, jsonPath: ".spec["},
      {name: After, type: string, jsonPath: .spec.value}]}]}}`), l.NS)
		definition := l.LiveObject("CustomResourceDefinition", "gadgets."+l.NS+".example.com")
		for i, spec := range []string{
			"{}", "{value: a}", `{value: ""}`, "{value: 3}", "{value: 2.5}", "{value: true}", "{value: [a, 1]}", "{value: {a: b}}",
			`{value: "2020-01-01T00:00:00Z"}`, "{list: [{type: Synced, status: a}, {type: Ready, status: b}]}",
		} {
			name := fmt.Sprint("g", i)
			l.Apply(t, l.NS, "{apiVersion: %s.example.com/v1, kind: Gadget, metadata: {name: %s}, spec: %s}", l.NS, name, spec)
			for _, version := range []string{"v1", "v2", "v3"} {
				apiVersion := l.NS + ".example.com/" + version
				request := httptest.NewRequest(http.MethodGet, tablePath(l, apiVersion+" Gadget", name), nil)
				compareRow(l, request, func(o object.Object, columns []metav1.TableColumnDefinition, now time.Time) []any {
					derived := table.CustomResourceColumns(definition, apiVersion)
					derived[0].Description = columns[0].Description // Its link differs between versions of Kubernetes.
					Equal(t, "columns of "+version, derived, columns)
					return table.CustomResourceRowCells(o, definition, now)
				})
			}
		}
	})
}

// tablePath returns a URL path that asks for the object along with its table row, so that a controller cannot write
// between two reads.
func tablePath(l *K8sFixture, kind, name string) string {
	resource := l.Resource(l.T, kind)
	prefix := "/apis/" + resource.APIVersion
	if resource.Group() == "" {
		prefix = "/api/v1"
	}
	if resource.Namespaced {
		prefix += "/namespaces/" + l.NS
	}
	return path.Join(prefix, resource.Plural, name) + "?includeObject=Object"
}

// compareRow checks that the function cells computes the same table row as the server returns for a request.
func compareRow(l *K8sFixture, request *http.Request, cells func(object.Object, []metav1.TableColumnDefinition, time.Time) []any) {
	l.T.Helper()
	request.Header.Set("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io")
	request.Header.Set("Authorization", "Bearer "+l.Token)
	response := httptest.NewRecorder()
	before := time.Now()
	l.ForwardingHandler(l.T).ServeHTTP(response, request)
	after := time.Now()

	var answer metav1.Table
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil || len(answer.Rows) != 1 {
		l.T.Fatalf("%s has no row: %s", request.URL, response.Body)
	}
	o, err := object.Decode(answer.Rows[0].Object.Raw)
	Must(l.T, err)
	want := answer.Rows[0].Cells
	// The server read its clock at some time during the request, and ages count in seconds.
	for now := before; now.Before(after); now = now.Add(time.Second) {
		if JSON(cells(o, answer.ColumnDefinitions, now)) == JSON(want) {
			return
		}
	}
	Equal(l.T, o.Ref().String(), cells(o, answer.ColumnDefinitions, after), want)
}
