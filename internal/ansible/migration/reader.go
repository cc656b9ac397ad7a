package migration

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// reader finds the tasks of one file, which may be a playbook or a list of tasks.
type reader struct {
	file  *file
	tasks []task
	seen  map[*yaml.Node]bool // A YAML alias can repeat a task or form a cycle, so each node is read once.
}

// scope is what a task inherits from its play and its blocks.
type scope struct {
	defaults  map[string]*yaml.Node // module_defaults, by module or group
	checkMode *yaml.Node
}

var taskLists = []string{"pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always"}

func (r *reader) readList(list *yaml.Node, outer scope) {
	for _, item := range items(list) {
		if r.seen[item] {
			continue
		}
		r.seen[item] = true
		keywords := fields(item)
		inner := outer.within(keywords)
		for _, name := range taskLists {
			r.readList(keywords[name], inner)
		}
		if module, args := action(keywords); module != "" {
			t := task{file: r.file, line: item.Line, module: module, keywords: keywords, checkMode: inner.checkMode}
			t.args = inner.defaultsOf(module)
			maps.Copy(t.args, fields(keywords["args"]))
			maps.Copy(t.args, args)
			r.tasks = append(r.tasks, t)
		}
	}
}

func (s scope) within(keywords map[string]*yaml.Node) scope {
	inner := scope{defaults: map[string]*yaml.Node{}, checkMode: cmp.Or(keywords["check_mode"], s.checkMode)}
	maps.Copy(inner.defaults, s.defaults)
	for _, layer := range append(items(keywords["module_defaults"]), keywords["module_defaults"]) {
		for name, options := range fields(layer) {
			inner.defaults[strings.Replace(name, "kubernetes.core.", "", 1)] = options
		}
	}
	return inner
}

func (s scope) defaultsOf(module string) map[string]*yaml.Node {
	group, _, _ := strings.Cut(module, "_")
	args := fields(s.defaults["group/"+group])
	maps.Copy(args, fields(s.defaults[module]))
	return args
}

// moduleName matches the names of kubernetes.core's modules. Tasks that name hawser.k8s already run on Hawser.
var moduleName = lazy.Regexp(`^(?:(?:kubernetes\.core|community\.kubernetes|ansible\.builtin|ansible\.legacy)\.)?` +
	`((?:k8s|helm)(?:_\w+)?|kubeconfig)$`)

// action returns the short name and the arguments of a task's module, or "" if it is not from kubernetes.core.
func action(keywords map[string]*yaml.Node) (module string, args map[string]*yaml.Node) {
	for _, key := range slices.Sorted(maps.Keys(keywords)) {
		name := key
		value := keywords[key]
		args = arguments(value)
		if key == "action" || key == "local_action" {
			line := cmp.Or(args["module"], value)
			name, _, _ = strings.Cut(text(line), " ")
			maps.Copy(args, arguments(line))
			maps.Copy(args, fields(args["args"]))
		}
		if match := moduleName().FindStringSubmatch(name); match != nil {
			return match[1], args
		}
	}
	return "", nil
}

var keyValue = lazy.Regexp(`(\w+)=("[^"]*"|'[^']*'|(?:\{\{.*?\}\}|\S)*)`)

// arguments returns a module's arguments, which Ansible accepts as a mapping or as a line of key=value pairs.
func arguments(node *yaml.Node) map[string]*yaml.Node {
	args := fields(node)
	for _, match := range keyValue().FindAllStringSubmatch(text(node), -1) {
		args[match[1]] = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.Trim(match[2], `"'`)}
	}
	return args
}
