package credentials

import (
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// ValuesToMask returns every credential in the Config, and in the files that it names, so that they can be masked in
// output. The credentials that an exec plugin returns are reported through [ExecPluginOptions.AddSecrets] instead.
func (c Config) ValuesToMask() []string {
	config := c.REST
	secrets := []string{
		config.BearerToken, readRegularFile(config.BearerTokenFile), string(config.KeyData), readRegularFile(config.KeyFile),
	}
	for _, login := range []string{config.Username + ":" + config.Password, c.proxyLogin(), c.proxy.ProxyAuth, c.proxy.BasicAuth} {
		if _, password, _ := strings.Cut(login, ":"); password != "" {
			secrets = append(secrets, password, login) // A Basic header contains the base64 of user:password.
		}
	}
	if config.AuthProvider != nil {
		for name, value := range config.AuthProvider.Config {
			if isSecretName(name) {
				secrets = append(secrets, value)
			}
		}
	}
	if config.ExecProvider != nil {
		secrets = append(secrets, pluginSecrets(config.ExecProvider)...)
	}
	for i, secret := range secrets {
		secrets[i] = strings.TrimSpace(secret)
	}
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return secret == "" })
}

// readRegularFile returns a regular file's content, or "" if it cannot be read. The code that really needs the file reports
// that error.
func readRegularFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // Reading a pipe here would consume it.
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

// proxyLogin returns the user:password from the URL of the proxy through which the server is reached.
func (c Config) proxyLogin() string {
	address := c.proxyAddress()
	password, _ := address.User.Password()
	return address.User.Username() + ":" + password
}

// pluginSecrets returns the values of an exec plugin's variables and flags whose names suggest a secret, such as
// --client-secret.
func pluginSecrets(plugin *api.ExecConfig) []string {
	var secrets []string
	for _, variable := range plugin.Env {
		if isSecretName(variable.Name) {
			secrets = append(secrets, variable.Value)
		}
	}
	for i, arg := range plugin.Args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(plugin.Args) && !strings.HasPrefix(plugin.Args[i+1], "-") {
			value = plugin.Args[i+1]
		}
		if strings.HasPrefix(flag, "-") && isSecretName(flag) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

var secretName = lazy.Regexp(`(?i)(token|secret|password|passphrase|(access|api|private|secret)[-_]?key)$`)

func isSecretName(name string) bool { return secretName().MatchString(name) }
