package cluster

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ErrWatchEnded means that the server or the network closed a watch. The caller should read the objects again.
var ErrWatchEnded = errors.New("the watch ended")

// Watch calls handle for each event after resourceVersion. It returns nil once handle returns true, and an error if the
// watch ends before that.
func (c *Client) Watch(
	ctx context.Context, resource object.Resource, query Query, resourceVersion string, handle func(o object.Object, deleted bool) bool,
) error {
	path, err := collectionPath(resource, query.Namespace)
	if err != nil {
		return err
	}
	values := query.values()
	values.Set("watch", "true")
	values.Set("resourceVersion", resourceVersion)
	stream, err := c.stream(ctx, Request{Path: path, Query: values})
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   string          `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		// Any other event ends the watch: an ERROR event, or the bare object with which an Ansible operator's proxy
		// answers.
		if decoder.Decode(&event) != nil || event.Type != "ADDED" && event.Type != "MODIFIED" && event.Type != "DELETED" {
			return ErrWatchEnded
		}
		changed, err := object.Decode(event.Object)
		if err != nil {
			return ErrWatchEnded
		}
		if handle(changed, event.Type == "DELETED") {
			return nil
		}
	}
}
