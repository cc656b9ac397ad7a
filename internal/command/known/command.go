// Package known is the allowlist of commands that are safe to run in a preview. It covers the kubectl, oc and helm
// verbs that talk only to the API server or to chart repositories, and text filters such as grep that cannot start
// other programs. Any program, verb or flag that is not in its tables is "not known", and is not run. It does no I/O.
package known

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// ShellExpansionPlaceholder is the placeholder for a shell variable or a command substitution in an argument, whose
// value is known only at run time. It is allowed in an operand or a flag's value. The command is parsed again once the
// real arguments are known.
const ShellExpansionPlaceholder = "\x00"

// These are the allowed programs that connect to a cluster.
const (
	Kubectl = "kubectl"
	OC      = "oc"
	Helm    = "helm"
)

// NotAllowedError says which part of a command is not on the allowlist for previews. It never quotes an operand or a flag's
// value, which may be secret.
type NotAllowedError struct{ Reason string }

func (e *NotAllowedError) Error() string { return e.Reason }

// NotAllowedf returns an [*Error] with a formatted reason why a command cannot be previewed.
func NotAllowedf(format string, args ...any) error {
	return &NotAllowedError{strings.ReplaceAll(fmt.Sprintf(format, args...), ShellExpansionPlaceholder, "$...")}
}

// Command is a parsed command line whose program, verb and flags are all on the allowlist.
type Command struct {
	Program string // "kubectl", "oc", "helm", or the name of a filter such as "grep"
	Verb    string // such as "rollout status"
	// Writes is true if the verb can write to a cluster.
	Writes bool

	words []*word
}

// word is one element of a command line: a flag with its values, or an operand.
type word struct {
	flag   string // the flag's canonical name, or "" for an operand
	role   role
	before []string // the original arguments before the one that has the last value
	prefix string   // the text before the value in the same argument, such as "--output="
	value  string
}

// versioned matches kubectl, oc and helm with an optional version suffix, such as helm3 or kubectl-1.30.
var versioned = lazy.Regexp(`^(kubectl|oc|helm)([-_.]?v?\d[\d.]*)?$`)

// CanonicalProgramName returns the canonical name of a command's program, such as "helm" for /usr/bin/helm3, or "" if
// it is not on the allowlist.
func CanonicalProgramName(first string) string {
	name := path.Base(first)
	if match := versioned().FindStringSubmatch(name); match != nil {
		return match[1]
	} else if _, isFilter := filters()[name]; isFilter {
		return name
	}
	return ""
}

// Parse parses a command line. It returns an [*Error] if the program, the verb or any flag is not on the allowlist.
func Parse(argv []string) (*Command, error) {
	c := &Command{Program: CanonicalProgramName(argv[0]), words: []*word{{flag: "program", value: argv[0]}}}
	var err error
	switch {
	case strings.Contains(argv[0], ShellExpansionPlaceholder):
		err = NotAllowedf("a variable names its program")
	case c.Program == "":
		err = NotAllowedf("the program %s is not known", path.Base(argv[0]))
	case c.UsesCluster():
		err = c.parseVerb(argv[1:])
	default:
		err = c.parseFilter(argv[1:])
	}
	return c, err
}

// UsesCluster reports whether the program is kubectl, oc or helm, whose requests must go through Hawser's local API
// proxy.
func (c *Command) UsesCluster() bool {
	return c.Program == Kubectl || c.Program == OC || c.Program == Helm
}

func (c *Command) name() string { return strings.TrimSpace(c.Program + " " + c.Verb) }

// parseVerb parses the verb, flags and operands of kubectl, oc or helm. Only global flags may come before the end of
// the verb, because Cobra would take the word after any other flag as its value, and then run a different verb.
func (c *Command) parseVerb(args []string) (err error) {
	tool := toolFor(c.Program)
	for len(args) > 0 && (c.Verb == "" || tool.hasVerbsUnder(c.Verb)) {
		_, isVerb := tool.verbs[c.Verb]
		if strings.HasPrefix(args[0], "-") {
			if rest, err := c.parseFlag(tool.global, args); err == nil {
				args = rest
				continue
			} else if !isVerb {
				return err
			}
			break
		}
		next := strings.TrimSpace(c.Verb + " " + args[0])
		if _, found := tool.verbs[next]; !found && !tool.hasVerbsUnder(next) {
			return NotAllowedf("%s %s is not known", c.Program, next)
		}
		c.Verb = next
		c.words = append(c.words, &word{flag: "verb", value: args[0]})
		args = args[1:]
	}
	v, found := tool.verbs[c.Verb]
	if !found {
		return NotAllowedf("%s needs a verb that is known", c.name())
	}
	c.Writes = v.writes
	if err := c.parseFlagsAndOperands(args, v.flags, tool.common, tool.global); err != nil {
		return err
	}
	if v.check != nil {
		err = v.check(c)
	}
	if err == nil {
		err = cmp.Or(c.checkSchemes(), c.checkLists())
	}
	return err
}

// checkSchemes rejects URLs such as secrets:// and s3://, for which Helm would run a plugin.
func (c *Command) checkSchemes() error {
	for _, w := range c.words {
		for address := range strings.SplitSeq(w.value, ",") {
			scheme, _, isURL := strings.Cut(address, "://")
			isAddress := c.Program == Helm && (w.flag == "" || w.flag == "--repo" || w.role.isPath())
			if isAddress && isURL && !slices.Contains([]string{"http", "https", "oci"}, scheme[strings.LastIndex(scheme, "=")+1:]) {
				return NotAllowedf("%s would need a plugin for one of its addresses", c.name())
			}
		}
	}
	return nil
}

// Operands returns the arguments that are neither verbs nor flags.
func (c *Command) Operands() (operands []string) {
	for _, w := range c.operands() {
		operands = append(operands, w.value)
	}
	return operands
}

func (c *Command) operands() []*word {
	return slices.DeleteFunc(slices.Clone(c.words), func(w *word) bool { return w.flag != "" })
}

// FlagValues returns all the values of a flag, given its canonical name. A boolean flag without a value gives "true".
func (c *Command) FlagValues(flag string) (values []string) {
	for _, w := range c.words {
		if w.flag == flag && w.role.isSwitch() && !strings.HasSuffix(w.prefix, "=") {
			values = append(values, "true")
		} else if w.flag == flag {
			values = append(values, w.value)
		}
	}
	return values
}

// LastFlagValue returns the last of a flag's values, or "".
func (c *Command) LastFlagValue(flag string) string {
	values := append([]string{""}, c.FlagValues(flag)...)
	return values[len(values)-1]
}

// RemoveFlags deletes flags from the command, given their canonical names.
func (c *Command) RemoveFlags(flags ...string) {
	c.words = slices.DeleteFunc(c.words, func(w *word) bool { return slices.Contains(flags, w.flag) })
}

// AddFlag appends a flag after the command's existing flags, so that it overrides an earlier flag of the same name.
func (c *Command) AddFlag(flag, value string) {
	end := slices.IndexFunc(c.words, func(w *word) bool { return w.flag == "--" })
	if end < 0 {
		end = len(c.words)
	}
	c.words = slices.Insert(c.words, end, &word{flag: flag, prefix: flag + "=", value: value})
}

// ArgsWithoutConnectionFlags returns the command line, without the flags that select a cluster or credentials, such as --kubeconfig and
// --token.
func (c *Command) ArgsWithoutConnectionFlags() (argv []string) {
	for _, w := range c.words {
		if w.role != connection && w.role != connectionSwitch {
			argv = append(append(argv, w.before...), w.prefix+w.value)
		}
	}
	return argv
}

// ConnectionFlagValues returns the values of a flag that selects the cluster or credentials. It returns nil if the verb
// gives the flag another meaning, as "create rolebinding" does for --user.
func (c *Command) ConnectionFlagValues(flag string) []string {
	if !slices.ContainsFunc(c.words, func(w *word) bool { return w.flag == flag && (w.role == connection || w.role == connectionSwitch) }) {
		return nil
	}
	return c.FlagValues(flag)
}
