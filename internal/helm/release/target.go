// Package release installs, upgrades, rolls back and uninstalls Helm releases. It classifies the release's
// state first, and then picks one action. A preview is the same code on another Store.
package release

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/helm/sdk"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Target is one release in one cluster, whether or not it exists.
type Target struct {
	revision.Release

	store *store.Store
	warn  func(string)
}

// Opener returns the Store of a cluster, with the layers that the task calls for.
type Opener func(*cluster.Config) (*store.Store, error)

// Connect makes a Target without contacting the server. What credentials leave open, the HELM_*
// variables fill in; an empty namespace is HELM_NAMESPACE or the context's.
func Connect(home *home.Home, credentials cluster.Credentials, open Opener, namespace, name string) (*Target, error) {
	env := home.Settings
	c := &credentials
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
		return nil, err
	}
	config.REST.ServerName = cmp.Or(env.KubeTLSServerName, config.REST.ServerName)
	namespace = cmp.Or(namespace, os.Getenv("HELM_NAMESPACE"), config.Namespace)
	t := &Target{Release: revision.Release{Name: name, Namespace: namespace}, warn: home.Warn}
	t.store, err = open(config)
	return t, err
}

// fail words an error for the user.
func (t *Target) fail(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if cause := context.Cause(ctx); cause != nil && !strings.Contains(message, cause.Error()) {
		message = cause.Error() + ": " + message
	}
	return fmt.Errorf("%s: %s", t, message)
}

// withoutHistory ends the work on a release whose history could not be read. A read-only preview goes on without a
// release that the user may not read, and cannot call it unchanged.
func (t *Target) withoutHistory(ctx context.Context, outcome Outcome, err error) (Outcome, error) {
	if t.store.SkipIfSecretsForbidden(mutation.ReleaseObject(t.Namespace, t.Name, 0, "").Ref(), err) {
		outcome.Changed = true
		return outcome, nil
	}
	return outcome, t.fail(ctx, err)
}

func (t *Target) helm() sdk.Client {
	return sdk.Client{Release: t.Release, Store: t.store, Warn: t.warn}
}

// Last returns the newest revision, or nil if there is none.
func (t *Target) Last(ctx context.Context) (*revision.Revision, error) {
	h, err := t.helm().History(ctx)
	return h.Last(), t.fail(ctx, err)
}

// History returns every stored revision, the newest first.
func (t *Target) History(ctx context.Context) (revision.History, error) {
	h, err := t.helm().WholeHistory(ctx)
	return h, t.fail(ctx, err)
}

// rehearse does some work under a plan's guard without writing, since a release that the guard
// stopped halfway would be left failed.
func (t *Target) rehearse(work func(*Target) (Outcome, error)) error {
	err := t.store.Rehearse(func(dry *store.Store) error {
		_, err := work(&Target{Release: t.Release, store: dry, warn: func(string) {}})
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\nNothing of the release was written.", err)
	}
	return nil
}
