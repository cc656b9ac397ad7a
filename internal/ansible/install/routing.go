package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/collection"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// routing returns the content of the drop-in's meta/runtime.yml. real is the same file of the real kubernetes.core,
// whose routes are kept for the plugins that Hawser does not provide.
func routing(real object.Object) object.Object {
	runtime := object.Object{"requires_ansible": ">=2.16.0"}
	if routes := real.Map("plugin_routing"); routes != nil {
		runtime["plugin_routing"] = routes
	}
	modules := pluginNames("modules", ".py")
	for _, name := range modules {
		runtime.Set(map[string]any{"action_plugin": "hawser.k8s.run"}, "plugin_routing", "modules", name)
		// With a redirect for the action, Ansible would look up module_defaults under the redirect's name, not the
		// module's.
		runtime.Delete("plugin_routing", "action", name)
	}
	for kind, extension := range map[string]string{"lookup": ".yml", "filter": ".yml", "connection": ".py"} {
		for _, name := range pluginNames(kind, extension) {
			runtime.Set(map[string]any{"redirect": "hawser.k8s." + name}, "plugin_routing", kind, name)
		}
	}
	own, _ := fs.ReadFile(collection.Files, "meta/runtime.yml")
	ours := parseRouting(own)
	for group := range ours.Map("action_groups") {
		members := memberNames(ours, group)
		runtime.Set(members, "action_groups", membersGroup(group))
		others := slices.DeleteFunc(memberNames(real, group), func(name any) bool { return slices.Contains(members, name) })
		runtime.Set(append(others, extendGroups(membersGroup(group), "hawser.k8s."+group)), "action_groups", group)
	}
	return runtime
}

// RoutingYAML formats a meta/runtime.yml. All modules share one route through a YAML alias, which makes the file faster
// to parse. That matters because Ansible may parse it again in each task that uses a lookup.
func RoutingYAML(runtime object.Object) string {
	const route = "\n      action_plugin: hawser.k8s.run\n"
	before, after, found := strings.Cut(object.YAML(runtime), route)
	if !found {
		return before
	}
	return before + " &run" + route + strings.ReplaceAll(after, route, " *run\n")
}

// membersGroup returns the name of the action group that lists the drop-in's modules. The real kubernetes.core has no
// group of that name, so module_defaults for a group of hawser.k8s reach kubernetes.core's modules only under the
// drop-in.
func membersGroup(group string) string { return "routed_to_hawser_" + group }

// DropInActionGroupEntry returns the entry for an action group of hawser.k8s that adds the drop-in's modules to that group.
func DropInActionGroupEntry(group string) any {
	return extendGroups("kubernetes.core." + membersGroup(group))
}

func extendGroups(groups ...any) any {
	return map[string]any{"metadata": map[string]any{"extend_group": groups}}
}

func memberNames(runtime object.Object, group string) (names []any) {
	for _, member := range runtime.List("action_groups", group) {
		if _, isName := member.(string); isName {
			names = append(names, member)
		}
	}
	return names
}

func realRouting(real string) object.Object {
	if real == "" {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(real, "meta", "runtime.yml"))
	return parseRouting(content)
}

func parseRouting(content []byte) object.Object {
	var runtime map[string]any
	_ = yaml.Unmarshal(content, &runtime) // If the file is invalid, Ansible could not use its routes either.
	return runtime
}
