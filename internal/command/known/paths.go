package known

import (
	"cmp"
	"slices"
	"strings"
)

// PathAccess says whether a command reads or writes a path in its arguments.
type PathAccess int

// These are the ways in which a command uses a path.
const (
	Reads       PathAccess = iota
	WritesFile             // writes that single file
	WritesTree             // may write anything under the folder
	WritesChart            // writes the dependencies of the chart in the folder
	ReadsGlob              // reads the path or, if it does not exist, the files that match it as a glob pattern
)

var accessOf = map[role]PathAccess{writesFile: WritesFile, writesTree: WritesTree, writesChart: WritesChart, readsPatterns: ReadsGlob}

func (r role) isList() bool { return r == readsPaths || r == readsPatterns || r == readsNamedPaths }

// WritesFiles reports whether the command may write to files other than its standard output.
func (c *Command) WritesFiles() bool {
	return c.Program == Helm || slices.ContainsFunc(c.words, func(w *word) bool { return w.role >= writesFile })
}

// RewritePaths replaces each file path in the command's arguments with the result of move. It skips "-" and URLs.
func (c *Command) RewritePaths(move func(path string, access PathAccess) (string, error)) (err error) {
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
		case w.role.isPath() && w.role != readsFormat, w.flag == "--template" && strings.HasSuffix(c.LastFlagValue("--output"), "file"):
			w.value = one(w.value)
		}
	}
	return err
}

// checkLists rejects a list of paths that uses quotes or escaped commas, because it could not be split correctly at its
// commas.
func (c *Command) checkLists() error {
	for _, w := range c.words {
		if w.role.isList() && (strings.Contains(w.value, `"`) || strings.Contains(w.value, `\,`)) {
			return NotAllowedf("the flag %s of %s is not known with a quoted name", w.flag, c.name())
		}
	}
	return nil
}

// operandsAre returns a check that assigns a role to the operands from index from onwards. If there are no operands, it
// adds fallback, which is the program's default.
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
