// Package task is the engine's side of the protocol with Ansible. It reads JSON requests from standard input, runs a
// plugin for each, and writes a JSON result to standard output.
package task

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/run"
)

// The kinds of plugin, as Ansible names them.
const (
	Module     = "module"
	Lookup     = "lookup"
	Filter     = "filter"
	Connection = "connection"
	Callback   = "callback"
	// Internal is not an Ansible plugin type. It marks helper operations that the collection's Python code asks the
	// engine for.
	Internal = "internal"
)

// Plugin describes one Ansible plugin: its documentation, and how to run it.
type Plugin struct {
	Kind        string
	Name        string
	Group       string // the action group of a module: "k8s", "helm" or ""
	Summary     string
	Description string // Markdown: `code` is allowed, and a blank line starts a paragraph
	Examples    string // YAML
	Returns     []ReturnValueDoc
	Diff        bool // whether it supports diff mode
	Access      run.PluginAccessMode
	New         func() Runner
	// Phrases, if set, returns what kubernetes.core says for an error of this plugin, which playbooks may match.
	Phrases func(err error) []string
}

// Declare declares a Runner's options. For a plugin that writes objects, it adds plan_ignore_fields.
func (p Plugin) Declare(runner Runner, s *option.Set, planIgnoreFields *[]string) {
	runner.Declare(s)
	if p.Access == run.WritesObjects {
		s.StringsVar(planIgnoreFields, "plan_ignore_fields",
			"Fields that differ on every run for a reason that no preview sees, such as a CI job's number, "+
				"in the syntax of `hidden_fields`. A playbook's plan does not bind them.")
	}
}

// ReturnValueDoc documents one key of a plugin's result.
type ReturnValueDoc struct{ Name, Type, When, Description string }

// Runner is one invocation of a plugin. Its fields receive the task's options.
type Runner interface {
	// Declare binds each option to a field of the Runner.
	Declare(*option.Set)
	// Run is called after the options are parsed. A Result that is returned with an error is still passed to Ansible.
	Run(context.Context, *Task) (Result, error)
}

// Result is the result that Ansible receives. A lookup or filter returns its value under the key "value".
type Result map[string]any
