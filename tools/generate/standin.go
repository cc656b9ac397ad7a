package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
)

const moduleStubSource = license + notice + `from __future__ import annotations

from ansible_collections.hawser.k8s.plugins.module_utils import stand_in

%s

def main() -> None:
    stand_in.run(%q, %q, OPTIONS)


if __name__ == "__main__":
    main()
`

// moduleStub returns the Python stub of a module, which declares the module's options to Ansible and ansible-lint.
func moduleStub(p task.Plugin, helmPlugins []task.Plugin) string {
	binary := "hawser"
	if slices.ContainsFunc(helmPlugins, func(other task.Plugin) bool { return other.Name == p.Name }) {
		binary = "hawser-helm"
	}
	options := "OPTIONS = {\n" + pythonEntries(argumentSpec(optionsOf(p)), "    ") + "}\n"
	return fmt.Sprintf(moduleStubSource, options, p.Name, binary)
}

// argumentSpec converts options to an Ansible argument_spec. It omits defaults and environment fallbacks, because the
// engine applies those, and must know which options the task itself set.
func argumentSpec(set *option.Set) map[string]any {
	spec := map[string]any{}
	for _, o := range set.Options {
		entry := map[string]any{"type": o.Type}
		if o.Elements != "" {
			entry["elements"] = o.Elements
		}
		if len(o.AliasNames) > 0 {
			entry["aliases"] = o.AliasNames
		}
		if len(o.ChoiceNames) > 0 {
			entry["choices"] = o.ChoiceNames
		}
		if o.IsRequired && len(o.Variables) == 0 {
			entry["required"] = true
		}
		// Ansible warns about an option whose name looks like a password, such as pass_credentials, unless no_log is
		// set.
		if o.IsSecret || strings.Contains(o.Name, "pass") {
			entry["no_log"] = o.IsSecret
		}
		if o.Suboptions != nil {
			entry["options"] = argumentSpec(o.Suboptions)
		}
		spec[o.Name] = entry
	}
	return spec
}

// pythonEntries formats the entries of a Python dictionary as ruff would, with each entry on one line if it fits.
func pythonEntries(mapping map[string]any, indent string) string {
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		line := fmt.Sprintf("%s%q: %s,\n", indent, key, pythonLiteral(mapping[key]))
		if nested, ok := mapping[key].(map[string]any); ok && len(line) > 120 {
			line = fmt.Sprintf("%s%q: {\n%s%s},\n", indent, key, pythonEntries(nested, indent+"    "), indent)
		}
		lines.WriteString(line)
	}
	return lines.String()
}

func pythonLiteral(value any) string {
	var items []string
	switch v := value.(type) {
	case bool:
		if v {
			return "True"
		}
		return "False"
	case []string:
		for _, item := range v {
			items = append(items, strconv.Quote(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, strconv.Quote(key)+": "+pythonLiteral(v[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprintf("%q", value)
}
