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

// These characters have a special meaning to kubectl and helm in a flag that names files.
const (
	wildcards  = "*?["
	separators = `,"=\`
)

// redirectPaths replaces the file paths in a command with their locations in the preview's shadow. It returns the folder in
// which to start the command.
func (r *run) redirectPaths(c *known.Command, dir string) (startIn string, err error) {
	if startIn, err = r.Shadow.PathForStat(dir, true); err != nil || r.Shadow == nil {
		return startIn, err
	}
	return startIn, c.RewritePaths(func(given string, access known.PathAccess) (string, error) {
		path := inDir(dir, given)
		if isStream(path) {
			return given, nil
		}
		if access == known.ReadsGlob && strings.ContainsAny(given, wildcards) {
			if _, absent := r.Shadow.Stat(path, true); absent != nil {
				return r.redirectGlob(dir, given)
			}
		}
		moved, err := r.redirectPath(path, access)
		// A path that does not exist may be a repository's chart name, such as "repo/chart", so it stays unchanged.
		if _, absent := os.Lstat(path); err != nil || moved == path && (startIn == dir || absent != nil) {
			return given, err
		} else if c.UsesCluster() && strings.ContainsAny(filepath.Dir(moved), separators) {
			return r.throughLink(moved)
		}
		return moved, nil
	})
}

func (r *run) redirectPath(path string, access known.PathAccess) (string, error) {
	switch access {
	case known.WritesFile:
		return r.Shadow.PathForWriting(path, shadow.File)
	case known.WritesTree:
		return r.Shadow.PathForWriting(path, shadow.Tree)
	case known.WritesChart:
		if info, err := r.Shadow.Stat(path, true); err == nil && info.IsDir() {
			return r.Shadow.PathForWritingChart(path)
		}
	case known.Reads, known.ReadsGlob:
	}
	return r.Shadow.PathForReading(path)
}

// redirectGlob expands a glob pattern through the shadow, as kubectl would on the real disk. It returns the matches as
// one line of CSV, which is the format of kubectl's -f flag.
func (r *run) redirectGlob(dir, pattern string) (list string, err error) {
	literalDir := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(dir)
	matches := r.Shadow.GlobWithDotfiles(inDir(literalDir, pattern))
	// kubectl gets a path that does not exist, because the original pattern could match real files that the preview has
	// removed.
	if len(matches) == 0 {
		return quoteField(r.Shadow.PathThatDoesNotExist(inDir(dir, pattern))), nil
	}
	slices.Sort(matches)
	for i, match := range matches {
		moved, failure := r.Shadow.PathForReading(match)
		matches[i], err = quoteField(moved), cmp.Or(err, failure)
	}
	return strings.Join(matches, ","), err
}

func quoteField(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// throughLink returns a path to the same file through a temporary symbolic link, to avoid commas and other special
// characters in its folder's name.
func (r *run) throughLink(path string) (string, error) {
	folder, err := os.MkdirTemp(r.scratch, "link-")
	if err != nil {
		return "", err
	}
	parent, name := filepath.Split(path)
	return folder + "/folder/" + name, os.Symlink(parent, folder+"/folder")
}
