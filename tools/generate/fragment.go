package main

import (
	"os"
	"regexp"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// fragment returns the documentation fragment of a connection or callback plugin. Ansible also reads from it which
// variables and ansible.cfg keys set each option.
func fragment(p task.Plugin) string {
	doc, _ := documentation(p)["DOCUMENTATION"].(object.Object)
	delete(doc, "name") // The plugin's own file gives the name, and Ansible refuses a duplicate.
	for _, o := range optionsOf(p).Options {
		entry := object.Object(doc.Map("options", o.Name))
		entry["description"] = paragraphs(o.Description)
		if o.Type != "dict" {
			delete(entry, "type") // Without a type, Ansible leaves the conversion to the engine.
		}
		if p.Kind == task.Callback {
			entry["ini"] = []any{map[string]any{"section": "hawser_" + p.Name, "key": o.Name}}
		}
		for key, names := range map[string][]string{"env": o.Variables, "vars": o.HostVariables} {
			for _, name := range names {
				entry.Set(append(entry.List(key), map[string]any{"name": name}), key)
			}
		}
	}
	return license + notice + "# ruff: noqa: E501\nfrom __future__ import annotations\n\n\nclass ModuleDocFragment:\n" +
		"    DOCUMENTATION = r\"\"\"\n" + object.YAML(doc) + "\"\"\"\n"
}

// withExamples returns a plugin's hand-written Python file with its EXAMPLES updated. Ansible does not read examples
// from a documentation fragment.
func withExamples(path string, p task.Plugin) string {
	source, _ := os.ReadFile(path)
	return regexp.MustCompile(`(?s)\nEXAMPLES = r""".*?"""`).ReplaceAllLiteralString(string(source),
		"\nEXAMPLES = r\"\"\"\n"+p.Examples+`"""`)
}
