apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  greeting: {{ .Values.greeting | quote }}
  cluster: {{ (lookup "v1" "Namespace" "" "kube-system").metadata.uid | quote }}
  kubernetes: {{ .Capabilities.KubeVersion.Minor | quote }}
  widgets: {{ .Capabilities.APIVersions.Has "GROUP/v1/Widget" | quote }}
  page: |
    the last line of a document
---
apiVersion: GROUP/v1
kind: Widget
metadata: {name: gear}
spec: {greeting: {{ .Values.greeting | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  paused: true
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "lab.test/web:1", ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}]
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
{{- end }}
