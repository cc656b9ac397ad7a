// Package task is the engine's side of the conversation with Ansible: JSON requests on standard input,
// and a JSON result for each on standard output.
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
	// Internal is not Ansible's: it is work that the collection has the engine do for a task of another collection.
	Internal = "internal"
)

// Plugin is one Ansible plugin: its documentation and the way to run it.
type Plugin struct {
	Kind        string
	Name        string
	Group       string // the action group of a module: "k8s", "helm" or ""
	Summary     string
	Description string // Markdown: `code` is allowed, and a blank line starts a paragraph
	Examples    string // YAML
	Returns     []Return
	Diff        bool // whether it has a diff to show
	Use         run.Use
	New         func() Runner
}

// Declare declares a Runner's options and, for a plugin that writes, the one that plans need.
func (p Plugin) Declare(runner Runner, s *option.Set, planIgnoreFields *[]string) {
	runner.Declare(s)
	if p.Use == run.Writes {
		s.Strings(planIgnoreFields, "plan_ignore_fields",
			"Fields that differ on every run for a reason that no preview sees, such as a CI job's number, "+
				"in the syntax of `hidden_fields`. A playbook's plan does not bind them.")
	}
}

// Return documents one key of a result.
type Return struct{ Name, Type, When, Description string }

// Runner holds the options of one run of a plugin.
type Runner interface {
	// Declare binds each option to a field of the Runner.
	Declare(*option.Set)
	// Run is called once the options are parsed. A Result returned with an error is still reported.
	Run(context.Context, *Task) (Result, error)
}

// Result is what Ansible gets. That of a lookup or filter has its value under "value".
type Result map[string]any
