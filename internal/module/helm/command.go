package helm

import (
	"regexp"
	"strings"

	"github.com/hawser-k8s/hawser/internal/task"
)

var commandReturns = []task.Return{
	{Name: "command", Type: "str", When: "always", Description: "The helm command line that would do the same, with secrets starred. It is not run."},
	{Name: "stdout", Type: "str", When: "always", Description: "What that command would print."},
	{Name: "stderr", Type: "str", When: "always", Description: "What it would print as errors."},
}

var rcReturn = task.Return{Name: "rc", Type: "int", When: "always", Description: "The exit code that it would have."}

// command is the helm command line that a task stands for. It is only ever shown.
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
	if c.value("--username", username); password != "" {
		c.value("--password", "********")
	}
}

// String quotes the words for a shell.
func (c command) String() string {
	plain := regexp.MustCompile(`^[\w@%+=:,./-]+(\*{8})?$`)
	words := make([]string, len(c))
	for i, word := range c {
		if words[i] = word; !plain.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// result has the keys that kubernetes.core takes from the helm process. Playbooks read stderr.
func (c command) result(stdout string, err error) (task.Result, error) {
	result := task.Result{"command": c.String(), "stdout": stdout, "stderr": ""}
	if err != nil {
		result["stderr"] = "Error: " + err.Error() + "\n"
	}
	return result, err
}

// resultWithCode is result for the modules that also return rc, and that change something unless they fail.
func (c command) resultWithCode(stdout string, err error) (task.Result, error) {
	result, _ := c.result(stdout, err)
	if result["rc"], result["changed"] = 0, err == nil; err != nil {
		result["rc"] = 1
	}
	return result, err
}
