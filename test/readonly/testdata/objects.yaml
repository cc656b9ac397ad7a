# Objects as charts and people write them. <<a|b>> is a at first, and b after the edit. NS is the test's namespace.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web<<, old: label|>>}, annotations: {}}
spec:
  replicas: <<2|3>>
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, creationTimestamp: null}
    spec:
      <<serviceAccountName: web|>>
      nodeSelector: {<<disk: ssd|zone: a>>}
      tolerations: [{key: a, operator: Exists}<<|, {key: b, value: c, effect: NoSchedule}>>]
      imagePullSecrets: []
      securityContext: {}
      topologySpreadConstraints: [{maxSkew: <<1|2>>, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      initContainers: [{name: init, image: lab.test/init, command: [sh]}]
      containers:
        - name: app
          image: lab.test:5000/app:<<1|2>>
          args: []
          ports: [{name: http, containerPort: 8080}, {name: dns, containerPort: 53, protocol: UDP}<<|, {containerPort: 9090}>>]
          env:
            <<|- {name: FIRST, value: "1"}>>
            - {name: EMPTY, value: ""}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            <<- {name: GOES, value: x}|>>
          resources: {requests: {cpu: 0.5, memory: <<1024Mi|0.5Gi>>}, limits: {cpu: 1, memory: 2Gi}}
          readinessProbe: {httpGet: {port: http}, initialDelaySeconds: 0<<, periodSeconds: 3|>>}
          livenessProbe: {grpc: {port: 8080}}
          lifecycle: {preStop: {httpGet: {port: 8080}}}
          volumeMounts: [{name: config, mountPath: /config, readOnly: false}]
        <<|- {name: sidecar, image: "lab.test/sidecar:latest"}>>
      volumes:
        - {name: config, configMap: {name: settings, items: [{key: a, path: a}]}}
        - {name: secret, secret: {secretName: password}}
        - {name: scratch, emptyDir: {sizeLimit: 1000M}}
        - {name: bare}
        - {name: host, hostPath: {path: /tmp}}
        - name: token
          projected: {sources: [{serviceAccountToken: {path: t}}, {downwardAPI: {items: [{path: n, fieldRef: {fieldPath: metadata.name}}]}}]}
        - {name: own, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: switches}
spec:
  strategy: {<<|type: Recreate>>}
  selector: {matchLabels: {app: switches}}
  template:
    metadata: {labels: {app: switches}}
    spec:
      containers:
        - name: app
          image: lab.test/app@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
          ports: [{name: http, containerPort: <<80|8080>>}]
          env: [{name: A, <<value: a|valueFrom: {secretKeyRef: {name: password, key: a}}>>}]
          readinessProbe: {<<tcpSocket|httpGet>>: {port: 80}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: selector}
spec:
  selector: {matchLabels: {app: <<a|b>>}}
  template: {metadata: {labels: {app: <<a|b>>}}, spec: {containers: [{name: app, image: "lab.test/app:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  <<|updateStrategy: {type: OnDelete}>>
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "lab.test/db:<<1|2>>"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: grows}
spec:
  serviceName: grows
  updateStrategy: {type: RollingUpdate}
  selector: {matchLabels: {app: grows}}
  template: {metadata: {labels: {app: grows}}, spec: {containers: [{name: db, image: "lab.test/db:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: <<1|2>>Gi}}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {<<rollingUpdate: {maxUnavailable: 10%}|>>}
  template:
    metadata: {labels: {app: agent}}
    spec: {hostNetwork: true, hostPID: false, containers: [{name: agent, image: "lab.test/agent:<<1|2>>", ports: [{containerPort: 9100}]}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: manual}
spec:
  selector: {matchLabels: {app: manual}}
  updateStrategy: {<<|type: OnDelete>>}
  template: {metadata: {labels: {app: manual}}, spec: {containers: [{name: agent, image: "lab.test/agent:1"}]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: repeats}
template: {spec: {containers: [{name: a, image: "lab.test/a:1", env: [{name: A, value: a}<<|, {name: A, value: b}>>]}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec: {template: {metadata: {labels: {a: b}}, spec: {restartPolicy: Never, containers: [{name: job, image: "lab.test/job:<<1|2>>"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: held, labels: {tier: <<a|b>>}}
spec:
  suspend: true
  parallelism: 2
  template: {spec: {nodeSelector: {zone: <<a|b>>}, restartPolicy: Never, containers: [{name: job, image: "lab.test/job:1"}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: "0 <<1|2>> 29 2 *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: job, image: lab.test/job}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: tool}
spec: {automountServiceAccountToken: false, containers: [{name: a, image: "lab.test/a:<<1|2>>", resources: {limits: {cpu: 0.1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: fixed}
spec: {automountServiceAccountToken: false, containers: [{name: a, image: "lab.test/a:1", args: [<<a|b>>]}]}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec: {replicas: 0, template: {metadata: {labels: {app: old}}, spec: {containers: [{name: a, image: "lab.test/a:<<1|2>>"}]}}}
---
{apiVersion: v1, kind: Service, metadata: {name: renumbered}, spec: {selector: {app: web}, ports: [{port: <<80|8080>>}]}}
---
apiVersion: v1
kind: Service
metadata: {name: exposed}
spec:
  type: <<ClusterIP|LoadBalancer>>
  selector: {app: web<<, tier: a|>>}
  ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP, targetPort: dns}]
---
apiVersion: v1
kind: Service
metadata: {name: withdrawn}
spec: {type: <<NodePort|ClusterIP>>, sessionAffinity: <<ClientIP|None>>, ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: local}
spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: http, port: 80}<<|, {name: https, port: 443}>>]}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, selector: {app: db}, publishNotReadyAddresses: <<false|true>>}}
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {<<|clusterIP: None, >>selector: {app: db}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: <<a|b>>.example.com}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: outside}, subsets: [{addresses: [{ip: 192.0.2.<<1|2>>}], ports: [{port: 80}]}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {}}, data: {a: "<<1|2>>"<<, goes: x|>>}, binaryData: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {a: "<<1|2>>"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: emptied}, data: {<<a: b|>>}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: mislabelled, labels: {a: <<b|"not valid">>}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {a: <<first|second>><<, goes: x|>>}, data: {b: Yg==}}
---
{apiVersion: v1, kind: Secret, metadata: {name: typed}, type: example.com/<<a|b>>}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, automountServiceAccountToken: <<true|false>>, imagePullSecrets: []}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, labels: {a: <<a|b>>}}
spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: 0.5Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: unbound}
spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: <<1|2>>Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NS}
spec: {accessModes: [ReadOnlyMany], storageClassName: NS, capacity: {storage: <<1024|2048>>Mi}, hostPath: {path: /tmp/none}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: NS-other, labels: {team: <<a|b>>}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota, namespace: NS-limits}, spec: {hard: {cpu: <<0.5|1.5>>, pods: 10}}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits, namespace: NS-limits}
spec: {limits: [{type: Container, max: {cpu: <<1|2>>}, min: {memory: 1024Ki}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], resourceNames: [], verbs: [get<<|, list>>]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: web, apiGroup: ""}<<|, {kind: Group, name: b}>>]
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "NS:empty", labels: {a: <<a|b>>}}, rules: []}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NS}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "NS:<<empty|other>>"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  tls: []
  defaultBackend: {service: {name: web, port: {<<name: http|number: 80>>}}}
  rules: [{host: <<a|b>>.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: NS}, spec: {controller: example.com/<<a|b>>}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {}, ingress: [{ports: [{port: <<80|443>>}]}], egress: [{}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {<<minAvailable|maxUnavailable>>: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: second}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}
  maxReplicas: <<3|5>>
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: <<50|60>>}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: bare}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: nothing}, maxReplicas: <<3|5>>}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: first}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: neither}, maxReplicas: <<3|5>>}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: NS}, provisioner: example.com/a, parameters: {a: <<a|b>>}}
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: NS.example.com}, spec: {requiresRepublish: <<false|true>>}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: NS}, value: 10, globalDefault: false, description: <<a|b>>}
---
# No request matches these webhooks, so the server never calls them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NS}
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    <<timeoutSeconds: 5|>>
    clientConfig: {service: {namespace: NS, name: none}}
    rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE<<|, UPDATE>>], resources: [none]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: NS}
webhooks:
  - name: a.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {<<service: {namespace: NS, name: none}|url: "https://127.0.0.1:1/">>}
    rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [none]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.NS.example.com, creationTimestamp: null}
spec:
  group: NS.example.com
  scope: Cluster
  preserveUnknownFields: false
  names: {kind: Gadget, plural: gadgets, shortNames: []}
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: false
      subresources: {}
      additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .size, priority: 0, description: ""}]
      schema:
        openAPIV3Schema:
          type: object
          required: []
          properties:
            size: {type: integer, minimum: 0, nullable: false, default: 0, maximum: <<5|6>>}
            nullable: {type: object, properties: {}, description: ""}
status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
---
apiVersion: NS.example.com/v1
kind: Widget
metadata: {name: first, labels: {}}
spec:
  <<shape: square|>>
  parts: [{name: a}, {name: b, size: <<2|3>>}<<, {name: goes}|>>]
  steps: [{run: a}<<|, {run: b}>>]
  tags: [a, <<b|c>>]
  free: {a: {b: <<1|2>>}<<, goes: [1]|>>}
status: {phase: ignored}
---
{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: invalid}, spec: {shape: <<round|flat>>}}
---
{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: typo}, spec: {<<|shap: round>>}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: typo}<<|, dat: {a: b}>>}
