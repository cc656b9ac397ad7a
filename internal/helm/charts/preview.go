package charts

import (
	"cmp"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// preview stands in for Helm's files where a task in check mode would have written them.
type preview struct {
	state   *runfolder.RunState // what earlier tasks would have; nil outside a playbook's preview
	updated bool                // the indexes would have been downloaded again
}

// Preview makes the Home write none of the user's files, and remember in a state what it would have.
func (h *Home) Preview(state *runfolder.RunState) {
	h.preview = &preview{state: state}
	state.Get(h.previewKey("updated"), &h.preview.updated)
}

func (h *Home) previewKey(name string) string {
	return "helm/" + h.Settings.RepositoryConfig + "/" + name
}

// RememberRepository notes that a repository would have been added or, with nil, removed.
func (h *Home) RememberRepository(name string, entry *repo.Entry) {
	h.preview.state.Put(h.previewKey("repository/"+name), entry)
}

func (h *Home) rememberUpdate() {
	h.preview.updated = true
	h.preview.state.Put(h.previewKey("updated"), true)
}

func (h *Home) rememberLogin(host string, credential auth.Credential) {
	h.preview.state.Put(h.previewKey("login/"+host), credential)
}

func (h *Home) rememberedLogin(host string) (credential auth.Credential, found bool) {
	found = h.preview != nil && h.preview.state.Get(h.previewKey("login/"+host), &credential)
	return credential, found
}

// withRemembered gives a file the repositories that it would have by now.
func (h *Home) withRemembered(file *repo.File) *repo.File {
	if h.preview == nil {
		return file
	}
	prefix := h.previewKey("repository/")
	for _, key := range h.preview.state.Keys(prefix) {
		var entry *repo.Entry
		h.preview.state.Get(key, &entry)
		if entry == nil {
			file.Remove(strings.TrimPrefix(key, prefix))
		} else {
			file.Update(entry)
		}
	}
	return file
}

// asPreviewed spells out a source whose repository, index or login is not in Helm's files.
func (h *Home) asPreviewed(source Source) (Source, error) {
	if h.preview == nil || source.Username != "" {
		return source, nil
	}
	if address := cmp.Or(source.RepoURL, source.Ref); registry.IsOCI(address) {
		login, _ := h.rememberedLogin(RegistryHost(address))
		source.Username = login.Username
		source.Password = login.Password
		return source, nil
	}
	name, chart, _ := strings.Cut(source.Ref, "/")
	remembered := h.preview.state.Get(h.previewKey("repository/"+name), new(any))
	if source.RepoURL != "" || strings.Contains(source.Ref, "://") || !remembered && !h.preview.updated {
		return source, nil
	}
	entry, err := h.Repository(name)
	if entry == nil {
		return source, cmp.Or(err, fmt.Errorf("cannot fetch the chart %s: repo %s not found", source.Ref, name))
	}
	source.Ref = chart
	source.RepoURL = entry.URL
	source.Username = entry.Username
	source.Password = entry.Password
	source.PassCredentials = entry.PassCredentialsAll
	source.CAFile = entry.CAFile
	source.CertFile = entry.CertFile
	source.KeyFile = entry.KeyFile
	source.Insecure = source.Insecure || entry.InsecureSkipTLSVerify
	return source, nil
}
