package credentials

import (
	"crypto/x509"
	"maps"
	"net/http"
	"slices"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// defaultTLSTrust returns a config that has only the default kubeconfig's TLS trust settings for c.Host. helm and
// kubectl still use those settings when they are given a host and a token. A missing kubeconfig is not an error here.
func (o Options) defaultTLSTrust() *rest.Config {
	config := &rest.Config{}
	merged, _, err := o.readKubeconfigs()
	if err != nil {
		return config
	}
	names := slices.Sorted(maps.Keys(merged.Clusters))
	var current string
	if context := merged.Contexts[merged.CurrentContext]; context != nil && merged.Clusters[context.Cluster] != nil {
		current = context.Cluster
		names = slices.Insert(names, 0, current)
	}
	authority := func(name string) []byte {
		if data := merged.Clusters[name].CertificateAuthorityData; len(data) > 0 {
			return data
		}
		return []byte(readRegularFile(merged.Clusters[name].CertificateAuthority))
	}
	for _, name := range names {
		if cluster := merged.Clusters[name]; bareAddress(cluster.Server) == bareAddress(o.Host) {
			config.CAData = authority(name)
			config.ServerName = cluster.TLSServerName
			config.Insecure = cluster.InsecureSkipTLSVerify
			return config
		}
	}
	if current != "" {
		// The host is either another name for the current cluster, or another cluster with a publicly trusted
		// certificate. So both the current cluster's CA and the system's CAs are trusted.
		trustWithSystemCAs(config, authority(current))
	}
	return config
}

func bareAddress(server string) string {
	return strings.TrimRight(strings.TrimPrefix(server, "https://"), "/")
}

func trustWithSystemCAs(config *rest.Config, authority []byte) {
	roots, err := x509.SystemCertPool()
	if err != nil || !roots.AppendCertsFromPEM(authority) {
		return
	}
	config.CAData = authority // Without CAData, client-go would use the process's default transport, which must not be changed.
	config.Wrap(func(transport http.RoundTripper) http.RoundTripper {
		if settings, _ := utilnet.TLSClientConfig(transport); settings != nil && settings.RootCAs != roots {
			settings.RootCAs = roots
		}
		return transport
	})
}
