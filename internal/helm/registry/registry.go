// Package registry creates clients for OCI registries, and manages the logins that Hawser shares with the helm command.
package registry

import (
	"context"
	"fmt"
	"strings"

	helmregistry "helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
)

// NewClient returns a registry client that uses the stored logins, unless access has a password. owner is the chart
// repository whose index links to the registry, or nil.
func NewClient(ctx context.Context, h *home.Home, access download.TLSAndCredentials, owner *repo.Entry) (*helmregistry.Client, error) {
	options := []helmregistry.ClientOption{
		helmregistry.ClientOptEnableCache(true),
		helmregistry.ClientOptCredentialsFile(h.ReadablePath(h.Settings.RegistryConfig)),
		helmregistry.ClientOptBasicAuth(access.Username, access.Password),
		helmregistry.ClientOptHTTPClient(repository.DownloadClientFor(h, access.TLS, owner).HTTPClientForRegistry(ctx)),
	}
	if access.PlainHTTP {
		options = append(options, helmregistry.ClientOptPlainHTTP())
	}
	return helmregistry.NewClient(options...)
}

// Host returns the host and port of a registry, which users may also write as a URL.
func Host(address string) string {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	return host
}

// Login checks credentials against a registry and stores them. It reports whether they differ from the stored ones.
func Login(ctx context.Context, h *home.Home, host string, access download.TLSAndCredentials, dryRun bool) (changed bool, err error) {
	wanted := auth.Credential{Username: access.Username, Password: access.Password}
	return setCredential(ctx, h, host, wanted, dryRun, func() error {
		client, err := NewClient(ctx, h, access, nil)
		if err != nil {
			return err
		}
		return client.Login(host, helmregistry.LoginOptBasicAuth(access.Username, access.Password))
	})
}

// Logout removes a registry's credentials, and reports whether there were any.
func Logout(ctx context.Context, h *home.Home, host string, dryRun bool) (changed bool, err error) {
	return setCredential(ctx, h, host, auth.EmptyCredential, dryRun, func() error {
		client, err := NewClient(ctx, h, download.TLSAndCredentials{}, nil)
		if err != nil {
			return err
		}
		return client.Logout(host)
	})
}

// setCredential changes a registry's stored login by calling write. It holds a lock, because Helm reads the file and
// then rewrites all of it.
func setCredential(ctx context.Context, h *home.Home, host string, wanted auth.Credential, dryRun bool, write func() error) (bool, error) {
	stored, err := credential(ctx, h, host)
	h.SavePreviewValue(previewPrefix+host, wanted)
	if err == nil && dryRun && stored != wanted && h.MayWriteRepositoryFiles() {
		err = storeInFile(ctx, h, host, wanted)
	}
	if err != nil || dryRun || stored == wanted && wanted == auth.EmptyCredential {
		return err == nil && stored != wanted, err
	}
	unlock, err := home.Lock(ctx, h.Settings.RegistryConfig+".lock")
	if err != nil {
		return false, err
	}
	defer unlock()
	if stored, err = credential(ctx, h, host); err == nil {
		err = write()
	}
	return err == nil && stored != wanted, err
}

// storeInFile saves a login in the shadow's registry file, for previewed helm commands. Helm's own login could put it
// in the user's real keychain.
func storeInFile(ctx context.Context, h *home.Home, host string, login auth.Credential) error {
	file, err := credentials.NewFileStore(h.Settings.RegistryConfig)
	if err != nil {
		return err
	}
	if login == auth.EmptyCredential {
		return file.Delete(ctx, credentials.ServerAddressFromRegistry(host))
	}
	return file.Put(ctx, credentials.ServerAddressFromRegistry(host), login)
}

func credential(ctx context.Context, h *home.Home, host string) (auth.Credential, error) {
	if login, remembered := PreviewedLogin(h, host); remembered {
		return login, nil
	}
	store, err := credentials.NewStore(h.Settings.RegistryConfig, credentials.StoreOptions{DetectDefaultNativeStore: true})
	if err != nil {
		return auth.EmptyCredential, fmt.Errorf("cannot read %s: %w", h.Settings.RegistryConfig, err)
	}
	return store.Get(ctx, credentials.ServerAddressFromHostname(credentials.ServerAddressFromRegistry(host)))
}

const previewPrefix = "login/"

// PreviewedLogin returns the login that an earlier task of the preview would have stored for a host. After a previewed
// logout, it is empty.
func PreviewedLogin(h *home.Home, host string) (login auth.Credential, found bool) {
	found = h.LoadPreviewValue(previewPrefix+host, &login)
	return login, found
}
