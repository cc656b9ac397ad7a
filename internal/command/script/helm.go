package script

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

func (r *run) runHelm(ctx context.Context, p process, session *endpoint.Session, scratch string) (code int, err error) {
	paths := helmPaths(p)
	finish := func() error { return nil }
	if r.Shadow != nil {
		if paths, err = paths.CopyIntoShadow(r.Shadow); err != nil {
			return 0, err
		}
		for _, name := range []string{"HELM_CACHE_HOME", "HELM_CONTENT_CACHE", "HELM_DATA_HOME", "HELM_PLUGINS"} {
			p.variables[name] = filepath.Join(scratch, name)
		}
		// These flags make Helm wait for pods, which never start in a preview. --atomic and --rollback-on-failure imply
		// --wait.
		p.RemoveFlags("--wait", "--wait-for-jobs", "--atomic", "--rollback-on-failure")
		if p.Verb == "pull" || p.Verb == "fetch" {
			if finish, err = r.pullIntoShadow(p); err != nil {
				return 0, err
			}
		}
	}
	p.variables["HELM_REPOSITORY_CONFIG"] = paths.RepositoryConfig
	p.variables["HELM_REPOSITORY_CACHE"] = paths.RepositoryCache
	p.variables["HELM_REGISTRY_CONFIG"] = paths.RegistryConfig
	release := &releaseWatcher{session: session, verb: p.Verb}
	session.OnWrite = release.wrote
	if code, err = r.runInSession(ctx, p, session); err != nil || code != 0 {
		return code, err
	}
	releases, err := release.summarise()
	r.update(func() {
		r.result.Releases = append(r.result.Releases, releases...)
		r.result.RendersChart = r.result.RendersChart || slices.Contains([]string{"install", "upgrade", "template"}, p.Verb)
	})
	return 0, cmp.Or(err, finish())
}

// helmPaths returns the repository and registry files that a helm command would use, given its flags and environment.
func helmPaths(p process) home.FileLocations {
	folder := func(own, xdg, onLinux, onMac string) string {
		usual := filepath.Join(p.variables["HOME"], onLinux)
		if runtime.GOOS == "darwin" {
			usual = filepath.Join(p.variables["HOME"], onMac)
		}
		return cmp.Or(p.variables[own], filepath.Join(cmp.Or(p.variables[xdg], usual), "helm"))
	}
	config := folder("HELM_CONFIG_HOME", "XDG_CONFIG_HOME", ".config", "Library/Preferences")
	cache := folder("HELM_CACHE_HOME", "XDG_CACHE_HOME", ".cache", "Library/Caches")
	choose := func(flag, variable, usual string) string {
		return inDir(p.dir, cmp.Or(p.setting("", flag, variable), usual))
	}
	return home.FileLocations{
		RepositoryConfig: choose("--repository-config", "HELM_REPOSITORY_CONFIG", config+"/repositories.yaml"),
		RepositoryCache:  choose("--repository-cache", "HELM_REPOSITORY_CACHE", cache+"/repository"),
		RegistryConfig:   choose("--registry-config", "HELM_REGISTRY_CONFIG", config+"/registry/config.json"),
	}
}

// pullIntoShadow redirects "helm pull" into the shadow. It copies only the destination's entries that are named after
// the chart, because the folder may be as large as /tmp. Call finish after Helm has run, to record the new files as
// written.
func (r *run) pullIntoShadow(p process) (finish func() error, err error) {
	folder := inDir(p.dir, cmp.Or(p.LastFlagValue("--destination"), "."))
	if p.LastFlagValue("--untar") == "true" {
		folder = inDir(folder, cmp.Or(p.LastFlagValue("--untardir"), "."))
	}
	takeOver := func() (err error) {
		entries, _ := r.Shadow.ReadDir(folder) // If the folder is missing, Helm either creates it or reports the error.
		for _, e := range entries {
			isOfChart := func(chart string) bool { return strings.HasPrefix(e.Name(), strings.Split(path.Base(chart), "-")[0]) }
			if err == nil && slices.ContainsFunc(p.Operands(), isOfChart) {
				_, err = r.Shadow.PathForWriting(folder+"/"+e.Name(), shadow.Tree)
			}
		}
		return err
	}
	moved, err := r.Shadow.WithoutChangeTracking().PathForWriting(folder, shadow.Folder)
	if err == nil && p.LastFlagValue("--untar") == "true" {
		err = os.MkdirAll(moved, 0o755)
	}
	p.AddFlag("--destination", moved)
	p.AddFlag("--untardir", ".")
	return takeOver, cmp.Or(err, takeOver())
}
