package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/cluster"
)

// benchUser gives the benchmark's user a FlowSchema of its own. The API server counts requests for each FlowSchema, so
// they can be counted without a proxy that would slow them down. Like an administrator's, they are never queued.
const benchUser = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: bench}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: User, name: bench}, {kind: ServiceAccount, name: default, namespace: default}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: bench}
spec:
  matchingPrecedence: 2
  priorityLevelConfiguration: {name: exempt}
  rules:
    - subjects: [{kind: User, user: {name: bench}}, {kind: ServiceAccount, serviceAccount: {name: default, namespace: default}}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: ["*"]}]
      resourceRules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}]
`

// kubeconfigFor writes a kubeconfig for the benchmark's user and the given server URL, and returns its path.
func (l *fixture) kubeconfigFor(server string) string {
	certificate, key, err := l.plane.IssueCertificate("bench")
	check(err)
	return l.kubeconfigAs(server, fmt.Sprintf("{client-certificate: %q, client-key: %q}",
		l.writeFile(string(certificate)), l.writeFile(string(key))))
}

func (l *fixture) kubeconfigAs(server, user string) string {
	return l.writeFile(fmt.Sprintf(`apiVersion: v1
kind: Config
clusters: [{name: bench, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: bench, user: %s}]
contexts: [{name: bench, context: {cluster: bench, user: bench}}]
current-context: bench
`, server, l.plane.CAFile, user))
}

// requests returns the number of requests that the benchmark's user has made so far.
func (l *fixture) requests() int64 {
	metrics := must(l.admin.GetRaw(l.ctx, cluster.Request{Path: "/metrics", Accept: "text/plain"}))
	match := regexp.MustCompile(`apiserver_flowcontrol_dispatched_requests_total\{flow_schema="bench".*\} (\S+)`).FindSubmatch(metrics)
	if match == nil {
		check(errors.New("the API server does not count the benchmark's requests"))
	}
	return int64(must(strconv.ParseFloat(string(match[1]), 64)))
}
