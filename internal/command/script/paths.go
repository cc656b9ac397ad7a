package script

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

// The characters that kubectl and helm give a meaning in a flag that names files.
const (
	wildcards  = "*?["
	separators = `,"=\`
)

// movePaths gives a command of a preview the shadow's paths, and returns the folder to start it in.
func (r *run) movePaths(c *known.Command, dir string) (startIn string, err error) {
	if startIn, err = r.Shadow.Locate(dir, true); err != nil || r.Shadow == nil {
		return startIn, err
	}
	return startIn, c.MovePaths(func(given string, access known.Access) (string, error) {
		path := inDir(dir, given)
		if isStream(path) {
			return given, nil
		}
		if access == known.ReadsMatches && strings.ContainsAny(given, wildcards) {
			if _, absent := r.Shadow.Stat(path, true); absent != nil {
				return r.moveMatches(dir, given)
			}
		}
		moved, err := r.move(path, access)
		// What is not there may be the name of a chart in a repository.
		if _, absent := os.Lstat(path); err != nil || moved == path && (startIn == dir || absent != nil) {
			return given, err
		} else if c.UsesCluster() && strings.ContainsAny(filepath.Dir(moved), separators) {
			return r.throughLink(moved)
		}
		return moved, nil
	})
}

func (r *run) move(path string, access known.Access) (string, error) {
	switch access {
	case known.WritesFile:
		return r.Shadow.Write(path, shadow.File)
	case known.WritesTree:
		return r.Shadow.Write(path, shadow.Tree)
	case known.WritesChart:
		if info, err := r.Shadow.Stat(path, true); err == nil && info.IsDir() {
			return r.Shadow.WriteChart(path)
		}
	case known.Reads, known.ReadsMatches:
	}
	return r.Shadow.Read(path)
}

// moveMatches expands a pattern in kubectl's place, and returns the matches as the line of CSV that its flag takes.
func (r *run) moveMatches(dir, pattern string) (list string, err error) {
	literalDir := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(dir)
	matches := r.Shadow.GlobWithDotfiles(inDir(literalDir, pattern))
	if len(matches) == 0 { // The pattern must not match what the preview has removed.
		return quoteField(r.Shadow.MissingPath(inDir(dir, pattern))), nil
	}
	slices.Sort(matches)
	for i, match := range matches {
		moved, failure := r.Shadow.Read(match)
		matches[i], err = quoteField(moved), cmp.Or(err, failure)
	}
	return strings.Join(matches, ","), err
}

func quoteField(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// throughLink returns another path of a file, whose folder has a plain name.
func (r *run) throughLink(path string) (string, error) {
	folder, err := os.MkdirTemp(r.scratch, "link-")
	if err != nil {
		return "", err
	}
	parent, name := filepath.Split(path)
	return folder + "/folder/" + name, os.Symlink(parent, folder+"/folder")
}
