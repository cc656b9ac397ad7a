package known

import (
	"slices"
	"strings"
)

// role is what a flag's value, or an operand, is to its program.
type role int

const (
	plain            role = iota // a value that names no file
	switchOnly                   // a flag that takes a value only after =
	notKnown                     // a flag that means something else than in a table that comes later
	twoValues                    // as jq's --arg NAME VALUE
	connection                   // it says which cluster to reach, and as whom
	connectionSwitch             // the same, as a switch
	readsPath                    // a file or a folder that is read
	readsPaths                   // several of them, with commas between
	readsPatterns                // the same, each perhaps with wildcards that the program expands
	readsNamedPaths              // the same, each perhaps after NAME=
	readsAfterName               // as jq's --rawfile NAME FILE
	readsFormat                  // an output format, which may be go-template-file=FILE
	writesFile                   // a file that is written
	writesTree                   // a folder in which anything may be written
	writesChart                  // a chart whose dependencies are fetched
)

func (r role) isSwitch() bool { return r == switchOnly || r == connectionSwitch }
func (r role) isPath() bool   { return r >= readsPath }

// flags has the entry of each of a flag's names.
type flags map[string]flag

type flag struct {
	name string
	role role
}

// with adds flags of one role. They are separated by spaces, and the names of one flag by commas.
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

// takeRest takes flags and operands in any order, as pflag and GNU getopt do. The first table that has a flag wins.
func (c *Command) takeRest(args []string, tables ...flags) (err error) {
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
			args, err = c.takeFlag(all, args)
		}
	}
	return err
}

// takeFlag takes the flag or flags in the first argument, and returns the arguments after its values.
func (c *Command) takeFlag(table flags, args []string) ([]string, error) {
	given := args[0]
	name, _, _ := strings.Cut(given, "=")
	end := len(name)
	if !strings.HasPrefix(given, "--") { // Switches may share a dash, and the last letter's value may follow at once.
		for end = 2; end < len(given) && given[end] != '=' && table["-"+given[end-1:end]].role == switchOnly; end++ {
		}
		end = min(end, len(given))
		name = "-" + given[end-1:end]
	}
	f, found := table[name]
	if !found || f.role == notKnown || f.role == connection && end > len(name) {
		return nil, Unknownf("the flag %s of %s is not known", name, c.name())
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
		return nil, Unknownf("the flag %s of %s has no value that is known", name, c.name())
	}
	if count > 0 {
		w.before, w.prefix, w.value = args[:count], "", args[count]
	}
	c.words = append(c.words, w)
	return args[count+1:], nil
}
