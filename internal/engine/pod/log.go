package pod

import (
	"context"
	"net/url"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// LogOptions select the part of a container's log to read.
type LogOptions struct {
	Previous     bool
	SinceSeconds string
	TailLines    *int64
}

// Log returns the container's log. If no container is named, the pod must have only one.
func (c Container) Log(ctx context.Context, options LogOptions) ([]byte, error) {
	path, err := cluster.ObjectURLPath(object.MustBuiltinResource("Pod"), c.Namespace, c.Pod)
	if err != nil {
		return nil, err
	}
	query := url.Values{"container": {c.Name}, "previous": {strconv.FormatBool(options.Previous)}}
	if options.SinceSeconds != "" {
		query.Set("sinceSeconds", options.SinceSeconds)
	}
	if options.TailLines != nil {
		query.Set("tailLines", strconv.FormatInt(*options.TailLines, 10))
	}
	return c.Store.GetRaw(ctx, cluster.Request{Path: path + "/log", Query: query, Accept: "application/json, */*"})
}

// ContainersOfPod returns all containers of the pod, except init and ephemeral containers.
func (c Container) ContainersOfPod(ctx context.Context) ([]Container, error) {
	pod, err := c.read(ctx)
	var all []Container
	for _, c.Name = range containerNames(pod, "containers") {
		all = append(all, c)
	}
	return all, err
}
