// Package release installs, upgrades, rolls back and uninstalls Helm releases. It first classifies the release's state,
// and then chooses one action. A preview runs the same code with a previewing Store.
package release

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/helm/sdk"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Manager is one Helm release in one cluster. The release need not exist yet.
type Manager struct {
	revision.Release

	store  *store.Store
	warn   func(string)
	driver string // see [sdk.Client.Driver]
}

// OpenStoreFunc returns the Store for a cluster, set up for the current task or command.
type OpenStoreFunc func(*credentials.Config) (*store.Store, error)

// NewManager returns a Manager without contacting the server. Credentials that are not given are taken from the HELM_*
// variables. An empty namespace means HELM_NAMESPACE, or else the kubeconfig context's namespace.
func NewManager(home *home.Home, options credentials.Options, open OpenStoreFunc, namespace, name string) (*Manager, error) {
	env := home.Settings
	c := &options
	c.LikeKubectl = true
	c.Files = home.Files
	c.Shadow = home.Shadow
	c.Context = cmp.Or(c.Context, env.KubeContext)
	c.Host = cmp.Or(c.Host, env.KubeAPIServer)
	c.Token = cmp.Or(c.Token, env.KubeToken)
	c.CACert = cmp.Or(c.CACert, env.KubeCaFile)
	c.ImpersonateUser = env.KubeAsUser
	c.ImpersonateGroups = env.KubeAsGroups
	if c.VerifyTLS == nil && env.KubeInsecureSkipTLSVerify {
		c.VerifyTLS = new(false)
	}
	config, err := c.Resolve()
	if err != nil {
		return nil, withHelm3Unreachable(err)
	}
	config.REST.ServerName = cmp.Or(env.KubeTLSServerName, config.REST.ServerName)
	namespace = cmp.Or(namespace, os.Getenv("HELM_NAMESPACE"), config.Namespace)
	t := &Manager{Release: revision.Release{Name: name, Namespace: namespace}, warn: home.Warn}
	t.store, err = open(config)
	return t, withHelm3Unreachable(err)
}

// withoutHistory handles a failure to read the release's history. A read-only preview skips a release whose Secrets the
// user may not read, and reports it as changed because it cannot be proven unchanged.
func (t *Manager) withoutHistory(ctx context.Context, outcome Outcome, err error) (Outcome, error) {
	if t.store.SkipIfSecretsForbidden(mutation.PlaceholderObjectForRelease(t.Namespace, t.Name, 0, "").Ref(), err) {
		outcome.Changed = true
		return outcome, nil
	}
	return outcome, t.wrapError(ctx, err)
}

func (t *Manager) helm() sdk.Client {
	return sdk.Client{Release: t.Release, Store: t.store, Warn: t.warn, Driver: t.driver}
}

// LastRevision returns the newest revision, or nil if there is none.
func (t *Manager) LastRevision(ctx context.Context) (*revision.Revision, error) {
	h, err := t.helm().History(ctx)
	return h.Last(), t.wrapError(ctx, err)
}

// History returns every stored revision, newest first.
func (t *Manager) History(ctx context.Context) (revision.History, error) {
	h, err := t.helm().AllStoredRevisions(ctx)
	return h, t.wrapError(ctx, err)
}

// checkAgainstPlan checks work against the approved plan before any of it is written. If the guard refused a write
// halfway, the release would be left failed.
func (t *Manager) checkAgainstPlan(work func(*Manager) (Outcome, error)) error {
	err := t.store.CheckAgainstPlan(func(dry *store.Store) error {
		_, err := work(&Manager{Release: t.Release, store: dry, warn: func(string) {}})
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\nNothing of the release was written.", err)
	}
	return nil
}
