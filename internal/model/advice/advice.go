// Package advice words the hints in messages that name an option. The same engine serves Ansible modules and the
// hawser command, so a hint must say "set recreate: true" in a playbook and "pass --recreate" on the command line.
package advice

import "strings"

// OptionSyntax is the way in which the user gives options.
type OptionSyntax int

// The values of OptionSyntax.
const (
	ModuleOptions OptionSyntax = iota
	CommandFlags
)

// OptionName returns an option's name as the user writes it: prune_kinds or --prune-kinds.
func (s OptionSyntax) OptionName(option string) string {
	if s == CommandFlags {
		return "--" + strings.ReplaceAll(option, "_", "-")
	}
	return option
}

// HowToEnable returns the instruction to turn an option on: "set take_ownership: true" or "pass --take-ownership".
func (s OptionSyntax) HowToEnable(option string) string {
	if s == CommandFlags {
		return "pass " + s.OptionName(option)
	}
	return "set " + option + ": true"
}
