package credentials

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// sessionVariables differ between two shell sessions of the same user and do not affect an exec plugin, so they are
// left out of the cache key.
var sessionVariables = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "SUDO_COMMAND", "SUDO_TTY", "XDG_SESSION_ID",
}

// credentialCacheKey returns the cache key for an exec plugin's credentials: a hash of every input of the plugin, including its
// arguments, environment and working directory.
func (c *Config) credentialCacheKey(directory string) string {
	variables := slices.DeleteFunc(pluginEnvironment(c.REST), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(sessionVariables, name)
	})
	host, _ := os.Hostname()
	given, _ := json.Marshal([]any{
		c.REST.ExecProvider, environmentMap(variables), c.REST.Host, c.CACertificates(), host, os.Geteuid(), directory,
	})
	return fmt.Sprintf("login-%x", sha256.Sum256(given))
}

// environmentMap turns NAME=value pairs into a map. If a name is repeated, the last value wins.
func environmentMap(variables []string) map[string]string {
	values := map[string]string{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	return values
}

// pluginFiles returns the files that can decide which identity an exec plugin returns. The plugin only reads the
// settings, such as ~/.aws/config, but it may rewrite the caches, such as ~/.aws/sso/cache.
func (c *Config) pluginFiles(directory string) (settings, caches []string) {
	env := environmentMap(pluginEnvironment(c.REST))
	plugin := c.REST.ExecProvider
	locate := func(name string) string {
		if name = os.Expand(name, func(variable string) string { return env[variable] }); strings.HasPrefix(name, "~/") {
			return filepath.Join(env["HOME"], name[1:])
		} else if filepath.IsAbs(name) || name == "" {
			return name
		}
		return filepath.Join(directory, name)
	}
	program, _ := exec.LookPath(plugin.Command)
	settings = slices.Concat(c.kubeconfigs, []string{program})
	for name, value := range env {
		if prefix, _, _ := strings.Cut(name, "_"); slices.Contains([]string{"AWS", "GOOGLE", "CLOUDSDK", "AZURE", "AAD"}, prefix) {
			settings = append(settings, locate(value))
		}
	}
	for _, arg := range pluginArguments(c.REST) {
		caches = append(caches, locate(arg))
	}
	for _, variable := range plugin.Env {
		caches = append(caches, locate(variable.Value))
	}
	for _, tool := range []struct{ folder, settings, caches string }{
		{"~/.aws", "config credentials", "sso/cache/* login/cache/*"},
		{cmp.Or(env["CLOUDSDK_CONFIG"], "~/.config/gcloud"),
			"active_config configurations/* application_default_credentials.json", "credentials.db"},
		{cmp.Or(env["AZURE_CONFIG_DIR"], "~/.azure"), "azureProfile.json service_principal_entries.*", "msal_token_cache.*"},
		{"~/.kube/cache", "", "kubelogin/* oidc-login/*"},
	} {
		settings = append(settings, globAll(locate(tool.folder), tool.settings)...)
		caches = append(caches, globAll(locate(tool.folder), tool.caches)...)
	}
	return settings, caches
}

func globAll(folder, patterns string) (files []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}

// pluginFileHashes holds hashes of an exec plugin's settings files and cache files. If a task changes those files, for
// example by logging in as someone else, the cached credentials are not reused.
type pluginFileHashes struct {
	Settings string `json:"settings"`
	Caches   string `json:"caches"`
}

func (c *Config) pluginFileHashes(directory string) pluginFileHashes {
	settings, caches := c.pluginFiles(directory)
	return pluginFileHashes{hashFiles(settings), hashFiles(caches)}
}

func hashFiles(files []string) string {
	const largestRead = 256 << 10
	state := sha256.New()
	for _, path := range slices.Sorted(slices.Values(files)) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > largestRead {
			_, _ = fmt.Fprintln(state, path, info.Size(), info.ModTime())
		} else if err == nil {
			_, _ = fmt.Fprintf(state, "%q %q\n", path, readRegularFile(path))
		}
	}
	return hex.EncodeToString(state.Sum(nil))
}
