package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

func chart() string { return must(filepath.Abs("examples/shop/greeter")) }

func configMaps(count int) string {
	return strings.Join(repeated(count,
		"---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c-NUMBER\ndata:\n  number: 'NUMBER'\n  mode: fast\n"), "")
}

// application holds the seven manifests of a typical application. Its Deployment has no replicas, so that controllers
// add no load.
const application = `---
apiVersion: v1
kind: ServiceAccount
metadata: {name: app-NUMBER}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: app-NUMBER}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: app-NUMBER}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: app-NUMBER}
subjects: [{kind: ServiceAccount, name: app-NUMBER}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app-NUMBER}
data: {settings: "edition EDITION"}
---
apiVersion: v1
kind: Secret
metadata: {name: app-NUMBER}
stringData: {token: not-a-real-token}
---
apiVersion: v1
kind: Service
metadata: {name: app-NUMBER}
spec: {selector: {app: app-NUMBER}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app-NUMBER, labels: {app: app-NUMBER}}
spec:
  replicas: 0
  selector: {matchLabels: {app: app-NUMBER}}
  template:
    metadata: {labels: {app: app-NUMBER}}
    spec:
      serviceAccountName: app-NUMBER
      containers:
        - name: app
          image: lab.test/app:EDITION
          ports: [{containerPort: 8080}]
          env: [{name: MODE, value: fast}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          envFrom: [{configMapRef: {name: app-NUMBER}}, {secretRef: {name: app-NUMBER}}]
          readinessProbe: {httpGet: {path: /ready, port: 8080}}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
`

const largeCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widget%[1]ds.%[2]s.example.com}
spec:
  group: %[2]s.example.com
  scope: Namespaced
  names: {kind: Widget%[1]d, plural: widget%[1]ds}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: edition %[3]d
          properties:
`

// mixedManifests returns the manifests of 150 objects: twenty applications, and ten CRDs of 500 KB each as JSON. Five of the
// applications and one CRD change with the edition.
func mixedManifests(group string, edition int) string {
	var out strings.Builder
	editionOf := func(changes bool) int {
		if changes {
			return edition
		}
		return 1
	}
	for crd := range 10 {
		fmt.Fprintf(&out, largeCRD, crd, group, editionOf(crd == 0))
		for section := range 40 {
			fmt.Fprintf(&out, "            section%d:\n              type: object\n              properties:\n", section)
			for field := range 50 {
				fmt.Fprintf(&out, "                field%d:\n                  type: string\n"+
					"                  description: Setting %d of section %d.%s\n",
					field, field, section, strings.Repeat(" It is described at the length that operators use for theirs.", 3))
			}
		}
	}
	for i, app := range repeated(20, application) {
		out.WriteString(strings.ReplaceAll(app, "EDITION", fmt.Sprint(editionOf(i < 5))))
	}
	return out.String()
}
