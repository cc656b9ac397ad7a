package known

import (
	"cmp"
	"slices"
	"strings"
)

// Access is what a command does with a path.
type Access int

// The kinds of access.
const (
	Reads        Access = iota
	WritesFile          // the one file
	WritesTree          // anything in the folder
	WritesChart         // the dependencies of the chart in the folder
	ReadsMatches        // the path or, if there is none of that name, those that match it; a list of them may take its place
)

var accessOf = map[role]Access{writesFile: WritesFile, writesTree: WritesTree, writesChart: WritesChart, readsPatterns: ReadsMatches}

func (r role) isList() bool { return r == readsPaths || r == readsPatterns || r == readsNamedPaths }

// WritesFiles reports whether the command may write files, apart from its output.
func (c *Command) WritesFiles() bool {
	return c.Program == Helm || slices.ContainsFunc(c.words, func(w *word) bool { return w.role >= writesFile })
}

// MovePaths replaces each path that the command names. Standard input and URLs are left as they are.
func (c *Command) MovePaths(move func(path string, access Access) (string, error)) (err error) {
	for _, w := range c.words {
		one := func(path string) string {
			if path == "" || path == "-" || strings.Contains(path, "://") {
				return path
			}
			moved, failure := move(path, accessOf[w.role])
			err = cmp.Or(err, failure)
			return moved
		}
		switch format, path, _ := strings.Cut(w.value, "="); {
		case w.role.isList():
			items := strings.Split(w.value, ",")
			for i, item := range items {
				if name, path, isNamed := strings.Cut(item, "="); isNamed && w.role == readsNamedPaths {
					items[i] = name + "=" + one(path)
				} else {
					items[i] = one(item)
				}
			}
			w.value = strings.Join(items, ",")
		case w.role == readsFormat && strings.HasSuffix(format, "file") && path != "":
			w.value = format + "=" + one(path)
		case w.role.isPath() && w.role != readsFormat, w.flag == "--template" && strings.HasSuffix(c.Value("--output"), "file"):
			w.value = one(w.value)
		}
	}
	return err
}

// checkLists refuses a list of paths in which a comma may belong to a name.
func (c *Command) checkLists() error {
	for _, w := range c.words {
		if w.role.isList() && (strings.Contains(w.value, `"`) || strings.Contains(w.value, `\,`)) {
			return Unknownf("the flag %s of %s is not known with a quoted name", w.flag, c.name())
		}
	}
	return nil
}

// operandsAre returns a check that gives a role to the operands from a place on. Without any, the command means fallback.
func operandsAre(r role, from int, fallback string) func(*Command) error {
	return func(c *Command) error {
		if len(c.operands()) == 0 && fallback != "" {
			c.words = append(c.words, &word{value: fallback})
		}
		for _, w := range c.operands()[min(from, len(c.operands())):] {
			w.role = r
		}
		return nil
	}
}
