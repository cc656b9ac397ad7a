package credentials

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// ExecPluginOptions makes Hawser run exec credential plugins itself, without a terminal, and cache their credentials
// for later tasks.
type ExecPluginOptions struct {
	Folder     *runfolder.Folder // the folder that holds the cache; if nil, nothing is cached
	StateName  string
	AddSecrets func(secrets ...string)
	OnFailure  func() // if set, it is called when a plugin gives no usable credentials

	TasksDirectory string // the working directory of the playbook's tasks; set only for a lookup
}

// cachedCredential is an exec plugin's credentials as they are cached in the run's folder.
type cachedCredential struct {
	Login execCredential   `json:"login"`
	State pluginFileHashes `json:"state"`
}

// pluginTransport authenticates requests with an exec plugin's credentials, and runs the plugin again when they expire
// or the server rejects them.
type pluginTransport struct {
	config *Config
	rest   *rest.Config

	mu      sync.Mutex
	current *session
}

// session is one set of credentials from an exec plugin, with the transport that sends them.
type session struct {
	execCredential
	rest      *rest.Config
	transport http.RoundTripper
	hasWorked atomic.Bool // the server accepted them before, so a 401 is a reason to run the plugin again
}

// usesPlugin reports whether an exec plugin supplies the credentials. As in client-go, a token, user name or
// certificate wins over the plugin.
func usesPlugin(config *rest.Config) bool {
	hasOwn := config.BearerToken+config.BearerTokenFile+config.Username+config.CertFile != "" || len(config.CertData) > 0
	return config.ExecProvider != nil && !hasOwn
}

func (p *pluginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	s, err := p.session(request.Context(), nil)
	if err != nil {
		return nil, err
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if refused := response.StatusCode == http.StatusUnauthorized; !refused || !s.hasWorked.Load() {
		s.hasWorked.CompareAndSwap(false, !refused)
		return response, nil
	}
	_ = response.Body.Close()
	if s, err = p.session(request.Context(), s); err != nil {
		return nil, err
	}
	again := request.Clone(request.Context())
	if again.Body, err = request.GetBody(); err != nil {
		return nil, err
	}
	return s.transport.RoundTrip(again)
}

func (p *pluginTransport) session(ctx context.Context, refused *session) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.current; s != nil && s != refused && (s.Expiry.IsZero() || time.Now().Before(s.Expiry)) {
		return s, nil
	}
	s := &session{rest: rest.CopyConfig(p.rest)}
	if err := p.loadCredentials(ctx, s, refused); err != nil {
		return nil, p.failure(err)
	}
	p.config.ExecPlugin.AddSecrets(s.Token, s.Key)
	s.rest.ExecProvider = nil
	s.rest.BearerToken = s.Token
	s.rest.CertData = []byte(s.Certificate)
	s.rest.KeyData = []byte(s.Key)
	var err error
	if s.transport, err = p.config.transportFor(s.rest); err != nil {
		return nil, p.failure(err)
	}
	p.current = s
	return s, nil
}

func (p *pluginTransport) failure(err error) error {
	if notify := p.config.ExecPlugin.OnFailure; notify != nil {
		notify()
	}
	return &ExecPluginError{err}
}

// loadCredentials takes credentials from the run's cache, or else runs the exec plugin. The cache stays locked while
// the plugin runs, so that parallel forks wait for its result instead of running it too.
func (p *pluginTransport) loadCredentials(ctx context.Context, s, refused *session) (err error) {
	const margin = 10 * time.Second
	directory := p.config.pluginDirectory()
	key := p.config.credentialCacheKey(directory)
	folder := p.config.ExecPlugin.Folder
	name := p.config.ExecPlugin.StateName
	// On the controller each cache key has its own file, so different plugins do not wait for each other. A managed
	// host has only one state file.
	if folder != nil && folder.Path != "" {
		name = key
	}
	return folder.UpdateSharedValues(ctx, name, func(shared *runfolder.SharedValues) error {
		var kept cachedCredential
		state := p.config.pluginFileHashes(directory)
		usable := shared.Get(key, &kept) && time.Until(kept.Login.Expiry) > margin && kept.State == state
		if usable && (refused == nil || kept.Login.Token+kept.Login.Key != refused.Token+refused.Key) {
			s.execCredential = kept.Login
			s.hasWorked.Store(refused == nil)
			return nil
		}
		if s.execCredential, err = runPlugin(ctx, p.config.REST, directory); err != nil || s.Expiry.IsZero() {
			shared.Put(key, cachedCredential{})
			return err
		}
		state.Caches = p.config.pluginFileHashes(directory).Caches
		shared.Put(key, cachedCredential{s.execCredential, state})
		return nil
	})
}
