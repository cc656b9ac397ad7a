package download

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/text"
)

// TLSAndCredentials holds the TLS settings and credentials for a chart repository or an OCI registry.
type TLSAndCredentials struct {
	TLS
	Username, Password string
	PassCredentials    bool // also send the credentials to other hosts that the index links to
	PlainHTTP          bool // reach a registry without TLS
}

// TLS holds the CA and the client certificate for a connection.
type TLS struct {
	CAFile, CertFile, KeyFile string
	Insecure                  bool
	// AlsoSystemCAs makes CAFile add to the system's CAs instead of replacing them.
	AlsoSystemCAs bool
}

func (t TLS) config(files text.DecryptedFiles) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: t.Insecure}
	if t.CAFile != "" {
		authorities, err := files.ReadFile(t.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if t.AlsoSystemCAs {
			if config.RootCAs, err = x509.SystemCertPool(); err != nil {
				return nil, err
			}
		}
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", t.CAFile)
		}
	}
	if t.CertFile == "" && t.KeyFile == "" {
		return config, nil
	}
	certFile, keyFile := cmp.Or(t.CertFile, t.KeyFile), cmp.Or(t.KeyFile, t.CertFile)
	certificate, err := files.ReadFile(certFile)
	if err != nil {
		return nil, err
	}
	key, err := files.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its key: %w", certFile, keyFile, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// CredentialsInURLs returns the parts of URLs that must be masked: a password, a user name without a password (which is
// usually a token), and the query. Text that is not a URL is ignored.
func CredentialsInURLs(addresses ...string) []string {
	const shortestToken = 8 // A short user name, as in git@, is not a secret.
	var found []string
	for _, address := range addresses {
		_, rest, isURL := strings.Cut(address, "://")
		if !isURL {
			continue
		}
		rest, query, _ := strings.Cut(rest, "?")
		if len(query) >= shortestToken {
			found = append(found, query)
		}
		authority, _, _ := strings.Cut(rest, "/")
		at := strings.LastIndex(authority, "@")
		if at < 0 {
			continue
		}
		secret, password, hasPassword := strings.Cut(authority[:at], ":")
		if hasPassword && password != "" {
			secret = password
		} else if len(secret) < shortestToken {
			continue
		}
		found = append(found, secret)
		if plain, err := url.PathUnescape(secret); err == nil {
			found = append(found, plain, url.User(plain).String())
		}
	}
	return found
}
