package migration

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// definition is a Kubernetes object that a task manages, as far as it can be read from the project's files.
type definition struct {
	kind string
	body *yaml.Node // nil if only the kind is known
}

func (d definition) is(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool {
		return strings.EqualFold(d.kind, kind) || strings.EqualFold(d.kind, kind+"s")
	})
}

var (
	fileLookup     = lazy.Regexp(`(?:lookup|query|q)\(\s*['"](?:ansible\.builtin\.)?(?:file|template)['"]\s*,\s*['"]([^'"]+)['"]\s*[,)]`)
	folderVariable = lazy.Regexp(`^\{\{\s*(?:playbook_dir|role_path)\s*\}\}/`)
	separator      = lazy.Regexp(`(?m)^---.*$`)
	kindLine       = lazy.Regexp(`(?m)^kind:\s*["']?(\w+)`)
)

// definitions returns the objects that are written in the task, or in the files that it names.
func (t task) definitions() []definition {
	inline := t.arg("resource_definition", "definition", "inline")
	found := slices.Concat(definitionsInNode(inline), definitionsInText(text(inline)))
	names := []string{text(t.arg("src"))}
	for _, template := range append(items(t.arg("template")), t.arg("template")) {
		names = append(names, text(cmp.Or(nodeAt(template, "path"), template)))
	}
	for _, match := range fileLookup().FindAllStringSubmatch(text(inline), -1) {
		names = append(names, match[1])
	}
	for _, name := range names {
		found = append(found, definitionsInText(t.file.readReferencedFile(name))...)
	}
	if len(found) == 0 {
		found = []definition{{}}
	}
	for i := range found {
		found[i].kind = cmp.Or(found[i].kind, text(t.arg("kind")))
	}
	return found
}

func definitionsInNode(node *yaml.Node) (found []definition) {
	if node = resolveAlias(node); node.Kind == yaml.MappingNode {
		if strings.HasSuffix(text(nodeAt(node, "kind")), "List") && nodeAt(node, "items") != nil {
			node = nodeAt(node, "items")
		} else {
			return []definition{{text(nodeAt(node, "kind")), node}}
		}
	}
	for _, item := range items(node) {
		found = append(found, definition{text(nodeAt(item, "kind")), item})
	}
	return found
}

// definitionsInText returns the objects in a text of manifests. A Jinja template is not valid YAML, so only its kinds are read.
func definitionsInText(manifests string) (found []definition) {
	for _, part := range separator().Split(manifests, -1) {
		var document yaml.Node
		isJinja := strings.Contains(part, "{{") || strings.Contains(part, "{%")
		if !isJinja && yaml.Unmarshal([]byte(part), &document) == nil && len(document.Content) > 0 {
			found = append(found, definitionsInNode(document.Content[0])...)
		} else if match := kindLine().FindStringSubmatch(part); match != nil {
			found = append(found, definition{kind: match[1]})
		}
	}
	return found
}

// readReferencedFile returns the content of a file that a task in f names, or "". It looks where Ansible would, such as in the
// role's files and templates folders.
func (f *file) readReferencedFile(name string) string {
	if name = folderVariable().ReplaceAllString(name, ""); name == "" {
		return ""
	}
	folder := filepath.Dir(f.path)
	for _, base := range []string{folder, filepath.Join(folder, ".."), filepath.Join(folder, "../..")} {
		for _, place := range []string{"files", "templates", ""} {
			path := filepath.Join(base, place, name)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				content, _ := os.ReadFile(path)
				return string(content)
			}
		}
	}
	return ""
}

// hasNullValue reports whether data, stringData, labels or annotations contain a null, which the API server turns into
// "" in a map of strings. Most other nulls, such as kubectl's creationTimestamp, mean the same to Hawser and
// kubernetes.core.
func (d definition) hasNullValue() bool {
	for _, path := range [][]string{{"data"}, {"stringData"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		for _, value := range fields(nodeAt(d.body, path...)) {
			if isNull(value) {
				return true
			}
		}
	}
	return false
}
