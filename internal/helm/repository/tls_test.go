package repository

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/repo/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
)

func parseURL(t *testing.T, address string) *url.URL {
	parsed, err := url.Parse(address)
	Must(t, err)
	return parsed
}

func TestTheSettingsForARepositorysChart(t *testing.T) {
	const own, other = "https://own.test/app.tgz", "https://other.test/app.tgz"
	type TLS = download.TLS
	files := repo.Entry{CAFile: "ca", CertFile: "cert", KeyFile: "key"}
	insecure := repo.Entry{InsecureSkipTLSVerify: true}
	for name, c := range map[string]struct {
		owner       repo.Entry
		address     string
		given, want TLS
	}{
		"its files serve another host": {
			files, other, TLS{}, TLS{CAFile: "ca", CertFile: "cert", KeyFile: "key", AlsoSystemCAs: true},
		},
		"its files win over the task's": {
			files, own, TLS{CAFile: "a", CertFile: "b"}, TLS{CAFile: "ca", CertFile: "cert", KeyFile: "key"},
		},
		"an insecure task keeps its files": {
			files, own, TLS{Insecure: true}, TLS{CAFile: "ca", CertFile: "cert", KeyFile: "key", Insecure: true},
		},
		"the task fills what it leaves out": {repo.Entry{CAFile: "ca"}, own, TLS{CertFile: "b"}, TLS{CAFile: "ca", CertFile: "b"}},
		"it is insecure on its own host":    {insecure, own, TLS{}, TLS{Insecure: true}},
		"another host is still verified":    {insecure, other, TLS{}, TLS{}},
	} {
		c.owner.URL = "https://own.test"
		Equal(t, name, tlsForRepository(c.given, &c.owner, parseURL(t, c.address)), c.want)
	}
}

func TestTheSettingsForADependency(t *testing.T) {
	h := home.Open(nil, nil)
	h.Settings.RepositoryCache = t.TempDir()
	h.Settings.RepositoryConfig = filepath.Join(t.TempDir(), "repositories.yaml")
	file := repo.NewFile()
	for _, entry := range []*repo.Entry{
		{Name: "unused", URL: "https://own.test", InsecureSkipTLSVerify: true},
		{Name: "ours", URL: "https://own.test/ours/", CAFile: "ca"},
	} {
		file.Add(entry)
		index := "urls: [https://other.test/app.tgz, https://other.test/" + entry.Name + ".tgz]"
		Must(t, os.WriteFile(cachedIndex(h, entry), []byte(index), 0o600))
	}
	Must(t, file.WriteFile(h.Settings.RepositoryConfig, 0o600))
	for _, field := range []string{"@ours", "alias:ours", "https://own.test/ours"} {
		client := DownloadClientForDependencies(h, download.TLS{}, []*chart.Dependency{{Repository: field}})
		for address, want := range map[string]download.TLS{
			"https://other.test/app.tgz":       {CAFile: "ca", AlsoSystemCAs: true},
			"https://own.test/ours/index.yaml": {CAFile: "ca"},
			"https://own.test/index.yaml":      {Insecure: true},
			"https://other.test/unused.tgz":    {},
			"https://third.test/app.tgz":       {},
		} {
			Equal(t, field+" at "+address, client.TLSFor(parseURL(t, address)), want)
		}
	}
}
