// Package drain evicts the pods from a node. kubectl's drain library decides which pods are evicted, which are ignored,
// and which prevent the drain.
package drain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	kubectl "k8s.io/kubectl/pkg/drain"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Drainer holds the settings for draining one node.
type Drainer struct {
	Store    *store.Store
	Node     string
	Selector string // a label selector for the pods to remove
	Warn     func(string)

	Force, IgnoreDaemonSets, DeleteEmptyDirData, DisableEviction bool

	GracePeriod *int64
	Timeout     *time.Duration // nil means no waiting, and zero means no time limit
	Interval    time.Duration
}

// kubernetesCoreWording rewrites kubectl's messages into those of kubernetes.core, which playbooks match, and kubectl's
// flags into module options.
var kubernetesCoreWording = strings.NewReplacer(
	"Pods that declare no controller", "Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet",
	"use --force to override", "use option force set to yes",
	"use --ignore-daemonsets to ignore", "use option ignore_daemonsets set to yes",
	"use --delete-emptydir-data to override", "use option delete_emptydir_data set to yes",
	"deleting ", "Deleting ", "ignoring ", "Ignoring ",
)

// PodsToRemove returns the pods to evict, or an error that names the pods that prevent the drain.
func (d Drainer) PodsToRemove(ctx context.Context) ([]object.Object, error) {
	pods, err := d.Store.Find(ctx, object.MustBuiltinResource("Pod"), cluster.Query{
		LabelSelector: d.Selector,
		FieldSelector: "spec.nodeName=" + d.Node,
	})
	if err != nil {
		return nil, &PodListError{d.Node, err}
	}
	clientset, err := kubernetes.NewForConfigAndClient(&rest.Config{QPS: -1}, &http.Client{Transport: staticTransport(pods)})
	if err != nil {
		return nil, err
	}
	helper := kubectl.Helper{
		Ctx:                 ctx,
		Client:              clientset,
		Force:               d.Force,
		IgnoreAllDaemonSets: d.IgnoreDaemonSets,
		DeleteEmptyDirData:  d.DeleteEmptyDirData,
	}
	verdicts, refusals := helper.GetPodsForDeletion(d.Node)
	if len(refusals) > 0 {
		var reasons []string
		for _, refusal := range refusals {
			reasons = append(reasons, kubernetesCoreWording.Replace(refusal.Error())+".")
		}
		slices.Sort(reasons)
		return nil, fmt.Errorf("Pod deletion errors: %s", strings.Join(reasons, " "))
	}
	for _, warning := range slices.Sorted(strings.SplitSeq(verdicts.Warnings(), "; ")) {
		if warning != "" {
			d.Warn(kubernetesCoreWording.Replace(warning) + ".")
		}
	}
	chosen := verdicts.Pods()
	return slices.DeleteFunc(pods, func(p object.Object) bool {
		return !slices.ContainsFunc(chosen, func(c corev1.Pod) bool { return string(c.UID) == p.UID() })
	}), nil
}

// staticTransport is an HTTP transport that answers the drain library's two requests without the server. The list of
// pods was already read by Hawser's client, which retries. Every DaemonSet is reported to exist: checking would need a
// right that kubernetes.core does not need, and the library would evict a missing DaemonSet's pods, which
// kubernetes.core keeps.
type staticTransport []object.Object

func (pods staticTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := object.Object{"apiVersion": "apps/v1", "kind": "DaemonSet"}
	if request.URL.Path == "/api/v1/pods" {
		var items []object.Object
		for _, pod := range pods {
			items = append(items, withPlainDaemonSet(pod))
		}
		answer = object.Object{"apiVersion": "v1", "kind": "PodList", "items": items}
	}
	body, err := json.Marshal(answer)
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewReader(body)),
	}, err
}

// withPlainDaemonSet makes the library treat an owner of kind DaemonSet in any API group as a DaemonSet, as
// kubernetes.core does.
func withPlainDaemonSet(pod object.Object) object.Object {
	pod = pod.Copy()
	for _, owner := range pod.MapsAt("metadata", "ownerReferences") {
		if owner.String("kind") == "DaemonSet" {
			owner["apiVersion"] = "apps/v1"
		}
	}
	return pod
}
