package credentials

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// execCredential is the status of an ExecCredential: the token or client certificate that an exec plugin returned.
type execCredential struct {
	Token       string    `json:"token"`
	Certificate string    `json:"clientCertificateData"`
	Key         string    `json:"clientKeyData"`
	Expiry      time.Time `json:"expirationTimestamp"`
}

// runPlugin runs an exec credential plugin. client-go can do that too, but it does not reveal when the credentials
// expire, which Hawser must know to reuse them in later tasks.
func runPlugin(ctx context.Context, config *rest.Config, directory string) (execCredential, error) {
	plugin := config.ExecProvider
	question := clientauthv1.ExecCredential{}
	question.APIVersion = plugin.APIVersion
	question.Kind = "ExecCredential"
	if plugin.ProvideClusterInfo {
		var err error
		if question.Spec.Cluster, err = clusterInfo(config); err != nil {
			return execCredential{}, err
		}
	}
	encoded, _ := json.Marshal(question) // Plain data cannot fail to encode.
	command := exec.CommandContext(ctx, plugin.Command, plugin.Args...)
	command.Dir = directory
	command.WaitDelay = time.Second // A child process of the plugin may keep the plugin's output open.
	command.Env = append(pluginEnvironment(config), "KUBERNETES_EXEC_INFO="+string(encoded))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if ctx.Err() != nil {
		return execCredential{}, fmt.Errorf("exec: executable %s did not answer: %w", plugin.Command, context.Cause(ctx))
	} else if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		return execCredential{}, fmt.Errorf("exec: executable %s failed with exit code %d", plugin.Command, exit.ExitCode())
	} else if errors.Is(err, exec.ErrNotFound) {
		message := fmt.Sprintf("exec: executable %s not found\n%s", plugin.Command, plugin.InstallHint)
		return execCredential{}, errors.New(strings.TrimSpace(message))
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return execCredential{}, fmt.Errorf("exec: %w", err)
	}
	var answer struct {
		APIVersion string         `json:"apiVersion"`
		Status     execCredential `json:"status"`
	}
	switch err := yaml.Unmarshal(output, &answer); {
	case err != nil: // The parser's error is dropped, because it could quote the token.
		return execCredential{}, errors.New("it printed no ExecCredential")
	case answer.APIVersion != plugin.APIVersion:
		return execCredential{}, fmt.Errorf("exec plugin is configured to use API version %s, plugin returned version %s",
			plugin.APIVersion, answer.APIVersion)
	case answer.Status.Token+answer.Status.Key == "" || (answer.Status.Key == "") != (answer.Status.Certificate == ""):
		return execCredential{}, errors.New("exec plugin didn't return a token or cert/key pair")
	}
	return answer.Status, nil
}

// pluginDirectory returns the working directory for an exec plugin. It is normally the task's directory. If an argument
// names a file that exists only beside the kubeconfig, it is the kubeconfig's folder, where kubernetes.core runs
// plugins. A lookup uses the directory of the playbook's tasks, so that it shares their cached credentials, unless an
// argument or variable names a file in the lookup's own directory.
func (c *Config) pluginDirectory() string {
	if c.execDirectory != "" {
		return c.execDirectory
	}
	holds := func(folder, name string) bool {
		info, err := os.Stat(filepath.Join(folder, name))
		return !filepath.IsAbs(name) && err == nil && !info.IsDir()
	}
	directory, _ := os.Getwd()
	arguments := pluginArguments(c.REST)
	names := slices.AppendSeq(slices.Clone(arguments), maps.Values(environmentMap(pluginEnvironment(c.REST))))
	if slices.ContainsFunc(arguments, func(name string) bool { return !holds(".", name) && holds(c.userFolder, name) }) {
		directory = c.userFolder
	} else if c.ExecPlugin != nil && !slices.ContainsFunc(names, func(name string) bool { return holds(".", name) }) {
		directory = cmp.Or(c.ExecPlugin.TasksDirectory, directory)
	}
	resolved, _ := filepath.EvalSymlinks(directory)
	return cmp.Or(resolved, directory)
}

// pluginArguments returns each argument of an exec plugin, and also the value of each --flag=value.
func pluginArguments(config *rest.Config) (values []string) {
	for _, arg := range config.ExecProvider.Args {
		_, value, _ := strings.Cut(arg, "=")
		values = append(values, arg, value)
	}
	return values
}

func pluginEnvironment(config *rest.Config) []string {
	variables := os.Environ()
	for _, variable := range config.ExecProvider.Env {
		variables = append(variables, variable.Name+"="+variable.Value)
	}
	return variables
}

func clusterInfo(config *rest.Config) (*clientauthv1.Cluster, error) {
	internal, err := rest.ConfigToExecCluster(config)
	if err != nil {
		return nil, err
	}
	info := &clientauthv1.Cluster{}
	return info, clientauthv1.Convert_clientauthentication_Cluster_To_v1_Cluster(internal, info, nil)
}
