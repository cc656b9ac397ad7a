package credentials

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// ProxyOptions holds a task's HTTP proxy options. They win over the kubeconfig's proxy-url, which wins over HTTPS_PROXY.
type ProxyOptions struct {
	URL       string
	NoProxy   string // hosts, domains, addresses and CIDR ranges that bypass the proxy, separated by commas
	ProxyAuth string // user:password for Proxy-Authorization
	BasicAuth string // user:password for the Authorization header of the CONNECT request
	UserAgent string
}

func (p ProxyOptions) configure(config *rest.Config) error {
	if p == (ProxyOptions{}) {
		return nil
	}
	choose := config.Proxy
	if p.URL != "" {
		var err error
		if choose, err = parseProxyURL(p.URL); err != nil {
			return fmt.Errorf("proxy %w", err)
		}
	} else if choose == nil {
		choose = http.ProxyFromEnvironment
	}
	config.Proxy = func(request *http.Request) (*url.URL, error) {
		address, err := choose(request)
		if address == nil || p.bypasses(request.URL) {
			return nil, err
		}
		if user, password, given := strings.Cut(p.ProxyAuth, ":"); given {
			authenticated := *address
			authenticated.User = url.UserPassword(user, password)
			return &authenticated, nil
		}
		return address, nil
	}
	config.Wrap(p.addConnectHeaders)
	return nil
}

// parseProxyURL parses a proxy's URL. Its error does not quote the URL, which may contain a password.
func parseProxyURL(given string) (func(*http.Request) (*url.URL, error), error) {
	address, err := url.Parse(given)
	valid := err == nil && address.Host != "" && slices.Contains([]string{"http", "https", "socks5", "socks5h"}, address.Scheme)
	// An unescaped /, ? or # in a password ends the URL's host early, so that user:password is parsed as host:port.
	if !valid || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		return nil, errors.New("is not a valid URL; write it like http://proxy.example.com:3128, and percent-encode a password")
	}
	return http.ProxyURL(address), nil
}

func (p ProxyOptions) addConnectHeaders(outer http.RoundTripper) http.RoundTripper {
	headers := http.Header{}
	if p.UserAgent != "" {
		headers.Set("User-Agent", p.UserAgent)
	}
	if p.BasicAuth != "" {
		headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.BasicAuth)))
	}
	for inner := outer; ; {
		switch t := inner.(type) {
		case *http.Transport:
			t.ProxyConnectHeader = headers
			return outer
		case utilnet.RoundTripperWrapper:
			inner = t.WrappedRoundTripper()
		default:
			return outer
		}
	}
}

// bypasses reports whether the server is in the list of hosts that are reached without the proxy. Unlike net/http's
// NO_PROXY, it sends loopback addresses through the proxy unless they are listed.
func (p ProxyOptions) bypasses(server *url.URL) bool {
	host := strings.ToLower(server.Hostname())
	address, _ := netip.ParseAddr(host)
	for entry := range strings.SplitSeq(strings.ToLower(p.NoProxy), ",") {
		entry = strings.TrimSpace(entry)
		domain := strings.TrimLeft(entry, "*.")
		if network, err := netip.ParsePrefix(entry); err == nil && network.Contains(address) {
			return true
		}
		if entry == "*" || domain != "" && (domain == host || domain == server.Host || strings.HasSuffix(host, "."+domain)) {
			return true
		}
	}
	return false
}
