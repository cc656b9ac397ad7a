package credentials

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // registers the provider
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// tokenSaver writes a user's refreshed OIDC tokens back to their kubeconfig. A refresh token may be valid only once, so
// if the new refresh token is not saved, the user is logged out.
type tokenSaver struct {
	path     string // the kubeconfig to write; if empty, nothing is saved
	user     string
	required bool // a failure to save is an error instead of a warning
	locked   bool
	settings map[string]string // the auth-provider's settings after the latest refresh
	warning  string
}

// setUpOIDC arranges for refreshed OIDC tokens to be saved in the kubeconfig, unless that file is encrypted with
// Ansible Vault.
func (o Options) setUpOIDC(config *Config, user *api.AuthInfo, name string) {
	asked := o.PersistConfig != nil && *o.PersistConfig
	declined := o.PersistConfig != nil && !*o.PersistConfig
	_, encrypted := o.Files[user.LocationOfOrigin]
	saver := &tokenSaver{user: name, required: asked}
	config.REST.AuthConfigPersister = saver
	if declined || encrypted || user.LocationOfOrigin == "" {
		return
	}
	saver.path = user.LocationOfOrigin
	saver.refreshUnderLock(config.REST)
	if saver.warning != "" {
		config.Warnings = append(config.Warnings, saver.warning)
	}
}

// refreshUnderLock refreshes an expired OIDC token under a file lock, so that parallel tasks do not use the same refresh
// token twice. Errors are ignored, because the first API request runs into the same error and reports it.
func (s *tokenSaver) refreshUnderLock(config *rest.Config) {
	unlock, err := text.LockFolderOf(s.path)
	if err != nil {
		return
	}
	s.locked = true
	defer func() {
		s.locked = false
		unlock()
	}()
	if _, saved, err := s.read(); err == nil {
		for key, value := range saved.Map("config") {
			config.AuthProvider.Config[key], _ = withClientGoTypes(key, value).(string)
		}
	}
	provider, err := rest.GetAuthProvider(config.Host, config.AuthProvider, s)
	if err != nil {
		return
	}
	// client-go's OIDC provider refreshes a token only while it sends a request, so it is given a request that goes
	// nowhere.
	_, _ = provider.WrapTransport(failingTransport{}).RoundTrip(&http.Request{}) //nolint:bodyclose // There is no response.
	if s.settings != nil {
		config.AuthProvider.Config = s.settings
	}
}

type failingTransport struct{}

func (failingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, http.ErrNotSupported
}

// Persist implements [rest.AuthProviderConfigPersister].
func (s *tokenSaver) Persist(settings map[string]string) error {
	if s.path == "" {
		return nil
	}
	if err := s.write(settings); err != nil {
		err = fmt.Errorf("cannot save the refreshed OIDC token in %s, so the next login may fail: %w; "+
			"keep the kubeconfig in a writable folder", s.path, err)
		if s.required {
			return err
		}
		s.warning = err.Error()
	}
	s.settings = settings
	return nil
}

func (s *tokenSaver) write(settings map[string]string) error {
	if !s.locked {
		unlock, err := text.LockFolderOf(s.path)
		if err != nil {
			return err
		}
		defer unlock()
	}
	file, provider, err := s.read()
	if err != nil {
		return err
	}
	for key, value := range settings {
		provider.Set(value, "config", key)
	}
	return text.WriteFile(s.path, []byte(object.YAML(file)), 0o600, text.KeepMode, text.KeepOwner)
}

// read returns the kubeconfig as it is on disk now, and the user's auth-provider inside it.
func (s *tokenSaver) read() (file, provider object.Object, err error) {
	if info, err := os.Stat(s.path); err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.New("it is not a regular file")
	}
	var set manifest.Set
	if err := set.AddPath(context.Background(), s.path, manifest.LoadOptions{}); err != nil {
		return nil, nil, err
	}
	if len(set.Documents) != 1 {
		return nil, nil, errors.New("it does not hold exactly one document")
	}
	file = set.Documents[0].Object
	users := file.MapsAt("users")
	i := slices.IndexFunc(users, func(user object.Object) bool { return fmt.Sprint(user["name"]) == s.user })
	if i < 0 || users[i].Map("user", "auth-provider", "config") == nil {
		return nil, nil, fmt.Errorf("its user %q has no auth-provider config", s.user)
	}
	return file, users[i].Map("user", "auth-provider"), nil
}
