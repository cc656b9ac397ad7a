package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/pod"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

var logPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_log", Group: "k8s",
	Summary: "Read the log of a pod",
	Description: "Reads the log of a pod by name, or of the first pod, in name order, " +
		"that `label_selectors` or a workload's own selector matches. " +
		"A plan's preview skips it, with an empty log, if the pod does not run yet.",
	Examples: `- name: Read the end of a Job's log
  hawser.k8s.k8s_log:
    kind: Job
    namespace: shop
    name: migrate
    tail_lines: 50
  register: migration
`,
	Returns: []task.ReturnValueDoc{
		{Name: "log", Type: "str", When: "success", Description: "The log."},
		{
			Name:        "log_lines",
			Type:        "list",
			When:        "success",
			Description: "The log, split at each line break. After a final line break comes an empty item.",
		},
	},
	New: func() task.Runner { return &logs{} },
}

type logs struct {
	auth ConnectionOptions
	identityOptions
	options        pod.LogOptions
	labelSelectors []string
	container      string
	allContainers  bool
}

func (m *logs) Declare(s *option.Set) {
	m.identityOptions.declare(s).Default("Pod")
	s.StringsVar(&m.labelSelectors, "label_selectors", "Label selectors that the pod must all match, in place of `name`.").Default([]any{})
	s.StringVar(&m.container, "container", "The container, which must be named if the pod has several.")
	s.BoolVar(&m.allContainers, "all_containers",
		"Whether to read every container's log, one after the other. Init containers are left out.")
	s.BoolVar(&m.options.Previous, "previous", "Whether to read the log of the container's previous run.").Default(false)
	s.StringVar(&m.options.SinceSeconds, "since_seconds", "Read only what was written in this many seconds.")
	s.OptionalIntVar(&m.options.TailLines, "tail_lines", "Read only this many lines from the end.")
	m.auth.Declare(s)
	s.MutuallyExclusive("container", "all_containers")
}

func (m *logs) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if _, err := strconv.ParseUint(cmp.Or(m.options.SinceSeconds, "1"), 10, 63); err != nil {
		return nil, fmt.Errorf("since_seconds must be a whole number of seconds, got: %s", m.options.SinceSeconds)
	}
	client, err := m.auth.ConnectForPods(t)
	if err != nil {
		return nil, err
	}
	container := pod.Container{Store: client, Namespace: cmp.Or(m.namespace, client.Config().Namespace), Name: m.container}
	if err := m.findPod(ctx, &container); err != nil {
		return nil, err
	} else if container.IsPodChangedByPreview(ctx) {
		return skipForPod(t, container, logResult("")), nil
	}
	log, err := m.read(ctx, container)
	if status := cluster.StatusOfError(err); apierrors.IsNotFound(err) && status.Details != nil && status.Details.Name == container.Pod {
		// Playbooks match this message of kubernetes.core.
		return nil, fmt.Errorf("Pod %s/%s not found.", container.Namespace, container.Pod)
	} else if err != nil {
		return nil, fmt.Errorf("Unable to retrieve log from Pod due to: %w", err)
	}
	return logResult(log), nil
}

func logResult(log string) task.Result {
	return task.Result{"log": log, "log_lines": strings.Split(log, "\n")}
}

// findPod chooses the pod whose log to read. Its error messages are those of kubernetes.core.
func (m *logs) findPod(ctx context.Context, c *pod.Container) error {
	selector := joinSelectors(m.labelSelectors)
	resource, err := c.Store.Resolve(ctx, m.apiVersion, m.kind)
	switch {
	case err != nil:
		return err
	case m.name != "" && selector != "":
		return errors.New("Only one of name or label_selectors can be provided")
	case m.name == "" && selector == "":
		return errors.New("name must be provided for resources that do not support namespaced base url")
	case m.name != "" && resource.RefTo("", "").GroupKind() == "Pod":
		c.Pod = m.name
		return nil
	case m.name != "":
		owner, err := c.Store.GetExisting(ctx, resource, c.Namespace, m.name)
		if err != nil {
			return err
		} else if selector = ready.LabelSelectorOf(owner); selector == "" {
			return fmt.Errorf("%s has no log, and no spec.selector that leads to pods", owner.Ref())
		}
	}
	pods := object.MustBuiltinResource("Pod")
	query := cluster.Query{Namespace: c.Namespace, LabelSelector: selector, MetadataOnly: true}
	found, err := c.Store.Find(ctx, pods, query)
	if err != nil {
		return readError(pods, query, err)
	} else if len(found) == 0 {
		return fmt.Errorf("No pods in namespace %s matched selector %s", c.Namespace, selector)
	}
	c.Namespace = found[0].Namespace()
	c.Pod = found[0].Name()
	return nil
}

func (m *logs) read(ctx context.Context, container pod.Container) (_ string, err error) {
	containers := []pod.Container{container}
	if m.allContainers {
		if containers, err = container.ContainersOfPod(ctx); err != nil {
			return "", err
		}
	}
	var log strings.Builder
	for _, c := range containers {
		part, err := c.Log(ctx, m.options)
		if err != nil {
			return "", err
		}
		log.Write(part)
	}
	return log.String(), nil
}
