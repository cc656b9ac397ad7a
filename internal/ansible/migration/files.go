package migration

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// yamlFiles returns the files under a folder that may hold tasks. It follows links to folders, because roles are often
// linked. Those folders are read last, and only if they were not already read under another name.
func yamlFiles(top string, skip func(string, error)) (files []string) {
	var seen []fs.FileInfo
	for folders := []string{top}; len(folders) > 0; folders = folders[1:] {
		_ = fs.WalkDir(os.DirFS(folders[0]), ".", func(name string, entry fs.DirEntry, err error) error {
			path := filepath.Join(folders[0], name)
			if err != nil {
				skip(path, err)
				return nil
			}
			info, err := os.Stat(path)
			isFolder := err == nil && info.IsDir()
			switch {
			case isFolder && !entry.IsDir():
				folders = append(folders, path)
			case isFolder:
				if slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) ||
					len(seen) > 0 && holdsNoTasks(path) {
					return fs.SkipDir
				}
				seen = append(seen, info)
			case !isYAML(path):
			case err == nil && !info.Mode().IsRegular():
				skip(path, errors.New("it is not a regular file"))
			default:
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}

func holdsNoTasks(folder string) bool {
	name, parent := filepath.Base(folder), filepath.Base(filepath.Dir(folder))
	if parent == "roles" {
		return false
	}
	others := []string{
		"files", "templates", "vars", "defaults", "group_vars", "host_vars", "hawser-set-aside", "node_modules", "site-packages",
	}
	return strings.HasPrefix(name, ".") || slices.Contains(others, name) ||
		slices.Contains([]string{"kubernetes/core", "hawser/k8s"}, parent+"/"+name)
}

func isYAML(path string) bool {
	return filepath.Ext(path) == ".yml" || filepath.Ext(path) == ".yaml" ||
		inTaskFolder(path) && (filepath.Base(path) == "main" || filepath.Ext(path) == ".json")
}

func inTaskFolder(path string) bool {
	return slices.Contains([]string{"tasks", "handlers"}, filepath.Base(filepath.Dir(path)))
}
