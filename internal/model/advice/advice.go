// Package advice words the hints in messages that name an option. The same engine serves Ansible modules and the
// hawser command, so a hint must say "set recreate: true" in a playbook and "pass --recreate" on the command line.
package advice

import "strings"

// Syntax is the way in which the user gives options.
type Syntax int

// The values of Syntax.
const (
	ModuleOptions Syntax = iota
	CommandFlags
)

// Name returns an option's name as the user writes it: prune_kinds or --prune-kinds.
func (s Syntax) Name(option string) string {
	if s == CommandFlags {
		return "--" + strings.ReplaceAll(option, "_", "-")
	}
	return option
}

// Enable returns the instruction to turn an option on: "set take_ownership: true" or "pass --take-ownership".
func (s Syntax) Enable(option string) string {
	if s == CommandFlags {
		return "pass " + s.Name(option)
	}
	return "set " + option + ": true"
}
