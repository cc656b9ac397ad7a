// Generate writes the files that are derived from the plugins' declarations in Go: the collection's routing, module
// stubs and documentation, and the reference pages. With -check it only reports a file that is out of date.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hawser-k8s/hawser/internal/ansible/module"
	"github.com/hawser-k8s/hawser/internal/ansible/module/helmbinary"
)

// generatedOnly matches the paths that hold only generated files. A file there that is no longer generated is removed.
var generatedOnly = []string{
	"collection/plugins/modules/*.*", "collection/plugins/*/*.yml", "collection/plugins/doc_fragments/*.py", "docs/reference/*",
}

func main() {
	check := flag.Bool("check", false, "fail if a file is out of date, and write nothing")
	flag.Parse()
	if err := generate(*check); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func generate(check bool) error {
	plugins := slices.Concat(module.Plugins(), helmbinary.Plugins())
	files := collectionFiles(plugins, helmbinary.Plugins())
	maps.Copy(files, referencePages(plugins))
	page, err := changelogPage()
	if err != nil {
		return err
	}
	files["CHANGELOG.md"] = page
	for _, pattern := range generatedOnly {
		existing, _ := filepath.Glob(pattern)
		for _, path := range existing {
			if _, wanted := files[path]; !wanted {
				files[path] = ""
			}
		}
	}
	for path, content := range files {
		current, _ := os.ReadFile(path)
		var err error
		switch {
		case string(current) == content:
		case check:
			err = fmt.Errorf("%s is out of date; run make generate", path)
		case content == "":
			err = os.Remove(path)
		default:
			if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
				err = os.WriteFile(path, []byte(content), 0o644)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
