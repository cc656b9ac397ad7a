package known

import (
	"slices"
	"strings"
)

// role says how a program uses a flag's value or an operand, for example as a file to read.
type role int

const (
	plain            role = iota // a value that is not a file
	switchOnly                   // a boolean flag, which takes a value only after =
	forbiddenForVerb             // a flag that this verb must not use, although other verbs may
	twoValues                    // a flag with two values, such as jq's --arg NAME VALUE
	connection                   // a value that selects the cluster or the credentials
	connectionSwitch             // a boolean flag that affects the connection to the cluster
	readsPath                    // a file or a folder that is read
	readsPaths                   // a comma-separated list of files to read
	readsPatterns                // a comma-separated list of files or glob patterns to read
	readsNamedPaths              // a comma-separated list of FILE or NAME=FILE to read
	readsAfterName               // a name and a file to read, as in jq's --rawfile NAME FILE
	readsFormat                  // an output format, which may be go-template-file=FILE
	writesFile                   // a file that is written
	writesTree                   // a folder in which the program may write anything
	writesChart                  // a chart folder into which dependencies are downloaded
)

func (r role) isSwitch() bool { return r == switchOnly || r == connectionSwitch }
func (r role) isPath() bool   { return r >= readsPath }

// flags maps each spelling of a flag, such as -n and --namespace, to its description.
type flags map[string]flag

type flag struct {
	name string
	role role
}

// with adds flags that have the same role. The list separates flags by spaces, and a flag's spellings by commas, with
// the canonical name first: "--namespace,-n --qps".
func (f flags) with(r role, list string) flags {
	for names := range strings.FieldsSeq(list) {
		first, _, _ := strings.Cut(names, ",")
		for name := range strings.SplitSeq(names, ",") {
			f[name] = flag{first, r}
		}
	}
	return f
}

func switches(list string) flags { return flags{}.with(switchOnly, list) }
func values(list string) flags   { return flags{}.with(plain, list) }

// parseFlagsAndOperands parses flags and operands in any order, as pflag and GNU getopt do. If several tables have a
// flag, the first one wins.
func (c *Command) parseFlagsAndOperands(args []string, tables ...flags) (err error) {
	all := flags{}
	for _, table := range slices.Backward(tables) {
		for name, f := range table {
			all[name] = f
		}
	}
	for hasEnded := false; len(args) > 0 && err == nil; {
		switch {
		case hasEnded || args[0] == "-" || !strings.HasPrefix(args[0], "-"):
			c.words = append(c.words, &word{value: args[0]})
			args = args[1:]
		case args[0] == "--":
			c.words = append(c.words, &word{flag: "--", value: "--"})
			args, hasEnded = args[1:], true
		default:
			args, err = c.parseFlag(all, args)
		}
	}
	return err
}

// parseFlag parses the flag, or the group of short flags, in the first argument. It returns the arguments that follow
// the flag's values.
func (c *Command) parseFlag(table flags, args []string) ([]string, error) {
	given := args[0]
	name, _, _ := strings.Cut(given, "=")
	end := len(name)
	// Short boolean flags can be combined, and the last flag's value may follow directly, as in -Aojson.
	if !strings.HasPrefix(given, "--") {
		for end = 2; end < len(given) && given[end] != '=' && table["-"+given[end-1:end]].role == switchOnly; end++ {
		}
		end = min(end, len(given))
		name = "-" + given[end-1:end]
	}
	f, found := table[name]
	if !found || f.role == forbiddenForVerb || f.role == connection && end > len(name) {
		return nil, NotAllowedf("the flag %s of %s is not known", name, c.name())
	}
	w := &word{flag: f.name, role: f.role, prefix: given[:end], value: given[end:]}
	if strings.HasPrefix(w.value, "=") && (c.UsesCluster() || end > 2) {
		w.prefix, w.value = w.prefix+"=", w.value[1:]
	}
	count := 1
	if f.role == twoValues || f.role == readsAfterName {
		count = 2
	}
	if f.role.isSwitch() || end < len(given) {
		count--
	}
	if len(args) <= count || f.role == switchOnly && end == 2 && w.value != "" && !c.UsesCluster() {
		return nil, NotAllowedf("the flag %s of %s has no value that is known", name, c.name())
	}
	if count > 0 {
		w.before, w.prefix, w.value = args[:count], "", args[count]
	}
	c.words = append(c.words, w)
	return args[count+1:], nil
}
