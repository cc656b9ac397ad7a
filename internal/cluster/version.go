package cluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ServerVersion returns the server's /version document. It is read once and then cached.
func (c *Client) ServerVersion(ctx context.Context) (object.Object, error) {
	c.version.Lock()
	defer c.version.Unlock()
	if c.version.info == nil {
		if err := c.getJSON(ctx, Request{Path: "/version"}, &c.version.info); err != nil {
			return nil, fmt.Errorf("cannot read the server's version: %w", err)
		}
	}
	return c.version.info, nil
}

// requireDryRun fails if the server is too old for dry runs. Such a server ignores the dryRun parameter and really
// writes.
func (c *Client) requireDryRun(ctx context.Context) error {
	info, err := c.ServerVersion(ctx)
	if err != nil {
		return err
	}
	server, err := version.ParseGeneric(info.String("gitVersion"))
	// A server built from source reports major version 0, and is accepted.
	if err != nil || server.Major() == 1 && server.Minor() < 18 {
		return fmt.Errorf("the server's version is %q, and only Kubernetes 1.18 and newer can be trusted with a dry run; "+
			"Hawser supports 1.24 and newer", info.String("gitVersion"))
	}
	return nil
}
