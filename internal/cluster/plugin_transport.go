package cluster

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// Logins makes Hawser run a credential plugin itself, with no terminal, and says where to keep its answers.
type Logins struct {
	Folder    *runfolder.Folder // nil keeps none
	StateName string
	Learn     func(secrets ...string)

	TasksDirectory string // where the playbook's tasks run, if this is a lookup
}

// keptLogin is an answer in the run's folder.
type keptLogin struct {
	Login login      `json:"login"`
	State loginState `json:"state"`
}

// pluginTransport sends requests with a plugin's answer, and gets another when that expires or is refused.
type pluginTransport struct {
	config *Config
	rest   *rest.Config

	mu      sync.Mutex
	current *session
}

// session is one answer in use.
type session struct {
	login
	rest      *rest.Config
	transport http.RoundTripper
	hasWorked atomic.Bool // here or in an earlier task, so that a refusal is a reason to ask again
}

// usesPlugin is false where client-go would pass the plugin over.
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
	if err := p.logIn(ctx, s, refused); err != nil {
		return nil, fmt.Errorf("getting credentials: %w", err)
	}
	p.config.Logins.Learn(s.Token, s.Key)
	s.rest.ExecProvider = nil
	s.rest.BearerToken = s.Token
	s.rest.CertData = []byte(s.Certificate)
	s.rest.KeyData = []byte(s.Key)
	var err error
	if s.transport, err = p.config.transportFor(s.rest); err != nil {
		return nil, fmt.Errorf("getting credentials: %w", err)
	}
	p.current = s
	return s, nil
}

// logIn holds a shared while the plugin runs, so that other forks wait for its answer.
func (p *pluginTransport) logIn(ctx context.Context, s, refused *session) (err error) {
	const margin = 10 * time.Second
	directory := p.config.pluginDirectory()
	key := p.config.loginKey(directory)
	folder := p.config.Logins.Folder
	name := p.config.Logins.StateName
	if folder != nil && folder.Path != "" { // Other logins need not wait. A managed host has only its own shared.
		name = key
	}
	return folder.Update(ctx, name, func(shared *runfolder.RunState) error {
		var kept keptLogin
		state := p.config.loginState(directory)
		usable := shared.Get(key, &kept) && time.Until(kept.Login.Expiry) > margin && kept.State == state
		if usable && (refused == nil || kept.Login.Token+kept.Login.Key != refused.Token+refused.Key) {
			s.login = kept.Login
			s.hasWorked.Store(refused == nil)
			return nil
		}
		if s.login, err = runPlugin(ctx, p.config.REST, directory); err != nil || s.Expiry.IsZero() {
			shared.Put(key, keptLogin{})
			return err
		}
		state.Caches = p.config.loginState(directory).Caches
		shared.Put(key, keptLogin{s.login, state})
		return nil
	})
}

// StreamConfig is for the requests that need a connection of their own. It holds a plugin's answer in place of the plugin.
func (c *Client) StreamConfig(ctx context.Context) (*rest.Config, error) {
	if c.readOnly {
		return nil, errNoStream
	}
	p, hasPlugin := c.http.Transport.(*pluginTransport)
	if !hasPlugin {
		return c.Config.REST, nil
	}
	s, err := p.session(ctx, nil)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return s.rest, nil
}
