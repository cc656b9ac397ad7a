// Package known decides whether a command may run in a preview. It knows kubectl, oc and helm with the verbs that
// talk only to the API or to chart repositories, and filters that can start no program. Whatever it has no entry
// for, be it a program, a verb or a flag, is not known. It does no I/O.
package known

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// Expansion stands in a word for a variable or a substitution, whose value is known only when the script runs.
// Such a word may be an operand or a flag's value. The command is parsed again once it has its real words.
const Expansion = "\x00"

// The programs that reach a cluster.
const (
	Kubectl = "kubectl"
	OC      = "oc"
	Helm    = "helm"
)

// Error says what of a command is not known. It quotes no operand and no value, which may be secret.
type Error struct{ Reason string }

func (e *Error) Error() string { return e.Reason }

// Unknownf returns an [*Error].
func Unknownf(format string, args ...any) error {
	return &Error{strings.ReplaceAll(fmt.Sprintf(format, args...), Expansion, "$...")}
}

// Command is a known command.
type Command struct {
	Program string // one of the constants, or a filter's name
	Verb    string // such as "rollout status"
	// Writes says that the verb can write to a cluster.
	Writes bool

	words []*word
}

// word is a flag with its values, or an operand.
type word struct {
	flag   string // its first name in the table, or "" for an operand
	role   role
	before []string // the arguments as they were written, up to the last value
	prefix string   // what stands before the last value in its own argument, such as "--output="
	value  string
}

// versioned matches the names under which people keep several releases, such as helm3 and kubectl-1.30.
var versioned = lazy.Regexp(`^(kubectl|oc|helm)([-_.]?v?\d[\d.]*)?$`)

// ProgramOf returns the program that a command's first word means, or "" if it is not known.
func ProgramOf(first string) string {
	name := path.Base(first)
	if match := versioned().FindStringSubmatch(name); match != nil {
		return match[1]
	} else if _, isFilter := filters()[name]; isFilter {
		return name
	}
	return ""
}

// Parse returns an [*Error] unless all of a command is known.
func Parse(argv []string) (*Command, error) {
	c := &Command{Program: ProgramOf(argv[0]), words: []*word{{flag: "program", value: argv[0]}}}
	var err error
	switch {
	case strings.Contains(argv[0], Expansion):
		err = Unknownf("a variable names its program")
	case c.Program == "":
		err = Unknownf("the program %s is not known", path.Base(argv[0]))
	case c.UsesCluster():
		err = c.parseVerb(argv[1:])
	default:
		err = c.parseFilter(argv[1:])
	}
	return c, err
}

// UsesCluster reports whether the program is one that must be given an endpoint.
func (c *Command) UsesCluster() bool {
	return c.Program == Kubectl || c.Program == OC || c.Program == Helm
}

func (c *Command) name() string { return strings.TrimSpace(c.Program + " " + c.Verb) }

// parseVerb takes only global flags before the verb's last word. Cobra takes the word after any other for its value,
// and would then find another verb.
func (c *Command) parseVerb(args []string) (err error) {
	tool := toolFor(c.Program)
	for len(args) > 0 && (c.Verb == "" || tool.hasVerbsUnder(c.Verb)) {
		_, isVerb := tool.verbs[c.Verb]
		if strings.HasPrefix(args[0], "-") {
			if rest, err := c.takeFlag(tool.global, args); err == nil {
				args = rest
				continue
			} else if !isVerb {
				return err
			}
			break
		}
		next := strings.TrimSpace(c.Verb + " " + args[0])
		if _, found := tool.verbs[next]; !found && !tool.hasVerbsUnder(next) {
			return Unknownf("%s %s is not known", c.Program, next)
		}
		c.Verb = next
		c.words = append(c.words, &word{flag: "verb", value: args[0]})
		args = args[1:]
	}
	v, found := tool.verbs[c.Verb]
	if !found {
		return Unknownf("%s needs a verb that is known", c.name())
	}
	c.Writes = v.writes
	if err := c.takeRest(args, v.flags, tool.common, tool.global); err != nil {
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

// checkSchemes refuses the addresses that Helm hands to a plugin, such as secrets:// and s3://.
func (c *Command) checkSchemes() error {
	for _, w := range c.words {
		for address := range strings.SplitSeq(w.value, ",") {
			scheme, _, isURL := strings.Cut(address, "://")
			isAddress := c.Program == Helm && (w.flag == "" || w.flag == "--repo" || w.role.isPath())
			if isAddress && isURL && !slices.Contains([]string{"http", "https", "oci"}, scheme[strings.LastIndex(scheme, "=")+1:]) {
				return Unknownf("%s would need a plugin for one of its addresses", c.name())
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

// Values returns those of a flag, by its first name in the table. A switch without a value has "true".
func (c *Command) Values(flag string) (values []string) {
	for _, w := range c.words {
		if w.flag == flag && w.role.isSwitch() && !strings.HasSuffix(w.prefix, "=") {
			values = append(values, "true")
		} else if w.flag == flag {
			values = append(values, w.value)
		}
	}
	return values
}

// Value returns the last of a flag's values, or "".
func (c *Command) Value(flag string) string {
	values := append([]string{""}, c.Values(flag)...)
	return values[len(values)-1]
}

// Remove takes flags out of the command.
func (c *Command) Remove(flags ...string) {
	c.words = slices.DeleteFunc(c.words, func(w *word) bool { return slices.Contains(flags, w.flag) })
}

// Add puts a flag where it wins over the command's own.
func (c *Command) Add(flag, value string) {
	end := slices.IndexFunc(c.words, func(w *word) bool { return w.flag == "--" })
	if end < 0 {
		end = len(c.words)
	}
	c.words = slices.Insert(c.words, end, &word{flag: flag, prefix: flag + "=", value: value})
}

// Args returns the command's arguments, without the flags that name its cluster.
func (c *Command) Args() (argv []string) {
	for _, w := range c.words {
		if w.role != connection && w.role != connectionSwitch {
			argv = append(append(argv, w.before...), w.prefix+w.value)
		}
	}
	return argv
}

// Connection returns the values of a flag that names the cluster. A verb may have a flag of its own under that name.
func (c *Command) Connection(flag string) []string {
	if !slices.ContainsFunc(c.words, func(w *word) bool { return w.flag == flag && (w.role == connection || w.role == connectionSwitch) }) {
		return nil
	}
	return c.Values(flag)
}
