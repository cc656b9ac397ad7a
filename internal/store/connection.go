package store

import (
	"context"
	"crypto/sha256"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// Connection is a client for one cluster and one identity. Several Stores can share it.
type Connection struct {
	// Secrets collects the values of every Secret that is read or written, so that they are masked if the server quotes
	// them in an error.
	Secrets *secret.Set
	// Advice is how hints in errors and warnings name an option.
	Advice advice.OptionSyntax

	client *cluster.Client
	warn   func(string)
}

// Connect returns a Connection without contacting the server. warn receives the warnings of the server and of previews.
func Connect(config *credentials.Config, secrets *secret.Set, warn func(string)) (*Connection, error) {
	secrets.Add(config.ValuesToMask()...)
	client, err := cluster.New(config, warn)
	if err != nil {
		return nil, err
	}
	return &Connection{Secrets: secrets, client: client, warn: warn}, nil
}

// Warn passes a warning on to the user.
func (c *Connection) Warn(message string) { c.warn(message) }

// Config returns the server's address and the credentials that this Connection uses.
func (c *Connection) Config() *credentials.Config { return c.client.Config }

// CADigest returns the SHA-256 of the CA certificates that the server is verified against.
func (c *Connection) CADigest() string {
	return fmt.Sprintf("%x", sha256.Sum256(c.Config().CACertificates()))
}

// URLAndCADigest returns the server's URL and CA digest, which identify the cluster without a request. Saved plans
// derive keys from this text, so changing it changes their format.
func (c *Connection) URLAndCADigest() string { return c.Config().REST.Host + " " + c.CADigest() }

// ServerForReport returns the URL, context and CA digest by which a report names the cluster.
func (c *Connection) ServerForReport() journal.Server {
	const digits = 12
	return journal.Server{URL: c.Config().REST.Host, Context: c.Config().Context, Authority: c.CADigest()[:digits]}
}

// IdentifyCluster returns the cluster's identity: its address and, if the user may read it, the UID of the kube-system
// namespace. If that read fails, the address is still returned along with the error.
func (c *Connection) IdentifyCluster(ctx context.Context) (journal.ClusterIdentity, error) {
	identity := journal.ClusterIdentity{Address: c.URLAndCADigest()}
	system, err := c.client.Get(ctx, object.MustBuiltinResource("Namespace"), cluster.Query{Name: "kube-system"})
	if err != nil && !apierrors.IsForbidden(err) {
		return identity, fmt.Errorf("cannot identify the cluster: %w", err)
	}
	identity.UID = system.UID()
	return identity, nil
}
