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

// routing returns the drop-in's meta/runtime.yml, given the real copy's. What that says of plugins
// that Hawser lacks is kept.
func routing(real object.Object) object.Object {
	runtime := object.Object{"requires_ansible": ">=2.16.0"}
	if routes := real.Map("plugin_routing"); routes != nil {
		runtime["plugin_routing"] = routes
	}
	modules := pluginNames("modules", ".py")
	for _, name := range modules {
		runtime.Set(map[string]any{"action_plugin": "hawser.k8s.run"}, "plugin_routing", "modules", name)
		// Ansible would look up the module's defaults under the name that such a redirect gives.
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
		runtime.Set(append(others, extending(membersGroup(group), "hawser.k8s."+group)), "action_groups", group)
	}
	return runtime
}

// RoutingYAML returns the text of a meta/runtime.yml. A task with a lookup may have to parse it again,
// so the modules share their route through an alias, which leaves less to parse.
func RoutingYAML(runtime object.Object) string {
	const route = "\n      action_plugin: hawser.k8s.run\n"
	before, after, found := strings.Cut(object.YAML(runtime), route)
	if !found {
		return before
	}
	return before + " &run" + route + strings.ReplaceAll(after, route, " *run\n")
}

// membersGroup holds the drop-in's modules. The real kubernetes.core has no such group, so a group
// of hawser.k8s that extends it reaches these modules only where they are Hawser's.
func membersGroup(group string) string { return "routed_to_hawser_" + group }

// DropInMembers is the entry that adds the drop-in's modules to an action group of hawser.k8s.
func DropInMembers(group string) any { return extending("kubernetes.core." + membersGroup(group)) }

func extending(groups ...any) any {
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
	_ = yaml.Unmarshal(content, &runtime) // A copy that Ansible could not read has no routing to keep.
	return runtime
}
