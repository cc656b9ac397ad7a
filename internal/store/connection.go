package store

import (
	"context"
	"crypto/sha256"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// Connection is a cluster as one user reaches it. Stores are built on it.
type Connection struct {
	// Secrets learns every Secret that is read or written, before the server can quote it.
	Secrets *secret.Set

	client *cluster.Client
	warn   func(string)
}

// Connect does not contact the server yet. warn hears the server and the previews.
func Connect(config *cluster.Config, secrets *secret.Set, warn func(string)) (*Connection, error) {
	secrets.Add(config.Secrets()...)
	client, err := cluster.New(config, warn)
	if err != nil {
		return nil, err
	}
	return &Connection{Secrets: secrets, client: client, warn: warn}, nil
}

// Warn tells the user of something that the cluster has left unknown.
func (c *Connection) Warn(message string) { c.warn(message) }

// Config says which cluster it is, and as whom it is reached.
func (c *Connection) Config() *cluster.Config { return c.client.Config }

// AuthorityDigest identifies the server's certificate authority.
func (c *Connection) AuthorityDigest() string {
	return fmt.Sprintf("%x", sha256.Sum256(c.Config().Authority()))
}

// Address is what identifies the cluster without a request. Plans derive keys from it, so it is part of their format.
func (c *Connection) Address() string { return c.Config().REST.Host + " " + c.AuthorityDigest() }

// Server describes the cluster for a report.
func (c *Connection) Server() journal.Server {
	const digits = 12
	return journal.Server{URL: c.Config().REST.Host, Context: c.Config().Context, Authority: c.AuthorityDigest()[:digits]}
}

// Identify asks which cluster it is. With an error, it returns what the address alone gives.
func (c *Connection) Identify(ctx context.Context) (journal.Cluster, error) {
	identity := journal.Cluster{Address: c.Address()}
	system, err := c.client.Get(ctx, object.MustBuiltin("Namespace"), cluster.Query{Name: "kube-system"})
	if err != nil && !apierrors.IsForbidden(err) {
		return identity, fmt.Errorf("cannot identify the cluster: %w", err)
	}
	identity.UID = system.UID()
	return identity, nil
}
