package helm

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
)

var commandReturns = []task.ReturnValueDoc{
	{
		Name:        "command",
		Type:        "str",
		When:        "always",
		Description: "The helm command line that would do the same, with secrets starred. It is not run.",
	},
	{Name: "stdout", Type: "str", When: "always", Description: "What that command would print."},
	{Name: "stderr", Type: "str", When: "always", Description: "What it would print as errors."},
}

var rcReturn = task.ReturnValueDoc{Name: "rc", Type: "int", When: "always", Description: "The exit code that it would have."}

// command is the helm command line that is equivalent to a task. It is returned in the result, as kubernetes.core does,
// but is never run.
type command []string

func (c *command) flag(name string, set bool) {
	if set {
		*c = append(*c, name)
	}
}

func (c *command) value(name, value string) {
	if value != "" {
		*c = append(*c, name+"="+value)
	}
}

func (c *command) credentials(username, password string) {
	c.value("--username", username)
	if password != "" {
		c.value("--password", "********")
	}
}

// String returns the command line, quoted for a shell.
func (c command) String() string {
	plain := regexp.MustCompile(`^[\w@%+=:,./-]+(\*{8})?$`)
	words := make([]string, len(c))
	for i, word := range c {
		words[i] = word
		if !plain.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// result returns the keys that kubernetes.core takes from the helm process: command, stdout and stderr.
func (c command) result(stdout string, err error) (task.Result, error) {
	return c.resultWithHeading("", stdout, err)
}

// resultWithHeading is like result, for a command that prints a heading such as "UPGRADE FAILED: " before its error. On
// failure, stderr has Helm 3's wording followed by Hawser's, and msg has Hawser's followed by that of kubernetes.core.
func (c command) resultWithHeading(heading, stdout string, err error) (task.Result, error) {
	result := task.Result{"command": c.String(), "stdout": stdout, "stderr": ""}
	if err == nil {
		return result, nil
	}
	helm3 := helmtext.Helm3ErrorMessage(err)
	stderr := "Error: " + heading + helm3
	result["stderr"] = stderr + "\n"
	if !strings.Contains(helm3, err.Error()) {
		result["stderr"] = stderr + "\n" + err.Error() + "\n"
	}
	const theirs = "Failure when executing Helm command. Exited 1."
	return result, fmt.Errorf("%w\n(In kubernetes.core's words: %s\nstdout: %s\nstderr: %s)", err, theirs, stdout, stderr)
}

// resultWithCode is like result, for the modules that also return rc and report a change whenever they succeed.
func (c command) resultWithCode(stdout string, err error) (task.Result, error) {
	result, err := c.result(stdout, err)
	result["rc"] = 0
	result["changed"] = err == nil
	if err != nil {
		result["rc"] = 1
	}
	return result, err
}
