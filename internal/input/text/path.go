package text

import (
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
)

// ExpandPath expands environment variables and a leading ~ or ~user in a path. Unlike os.ExpandEnv, it leaves unset
// variables unchanged.
func ExpandPath(path string) string {
	if strings.Contains(path, "$") {
		path = regexp.MustCompile(`\$(\w+|\{\w+\})`).ReplaceAllStringFunc(path, func(reference string) string {
			if value, set := os.LookupEnv(strings.Trim(reference, "${}")); set {
				return value
			}
			return reference
		})
	}
	first, _, _ := strings.Cut(path, "/")
	name, isHome := strings.CutPrefix(first, "~")
	if !isHome {
		return path
	}
	home := os.Getenv("HOME")
	if name != "" || home == "" {
		account, err := user.Current()
		if name != "" {
			account, err = user.Lookup(name)
		}
		if err != nil {
			return path
		}
		home = account.HomeDir
	}
	return home + path[len(first):]
}

// FollowLinks resolves the symbolic links in a path. It returns the path unchanged if the file does not exist.
func FollowLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
