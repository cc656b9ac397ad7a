package promises

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestAllThatWasOfferedStillIs(t *testing.T) {
	t.Parallel()
	const file = "offered.txt"
	c := SharedCluster(t, Newest)
	recordInto := func(t *testing.T, folder string) {
		WriteFile(t, folder, file, strings.Join(offered(install(t, *record, c.Kubeconfig), c), "\n")+"\n")
	}
	now := offered(install(t, HawserBinary(t), c.Kubeconfig), c)
	forEachRelease(t, file, recordInto, func(t *testing.T, folder string) {
		then := strings.Split(strings.TrimSpace(read(t, folder, file)), "\n")
		for _, line := range then {
			if !slices.Contains(now, line) && !strings.HasSuffix(line, ": required") {
				t.Errorf("no longer offered: %s", line)
			}
		}
		for _, line := range now {
			option, isRequired := strings.CutSuffix(line, ": required")
			if isRequired && !slices.Contains(then, line) && slices.Contains(then, parentOf(option)) {
				t.Errorf("newly required: %s", option)
			}
		}
	})
}

// parentOf returns the line of the plugin or option that holds an option.
func parentOf(option string) string {
	return regexp.MustCompile(`( option |\.)[^. ]+$`).ReplaceAllString(option, "")
}

// offered lists all that a build offers to users, one line for each plugin, option, command, flag and JSON key.
func offered(b build, c Cluster) []string {
	lines := slices.Concat(commands(b), jsonKeys(b, c), actionGroups(b))
	for _, kind := range []string{"module", "lookup", "filter", "connection", "callback"} {
		lines = append(lines, plugins(b, kind)...)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func ansibleDoc(b build, args ...string) object.Object {
	output, err := b.ansible.Command(b.t, "ansible-doc", append(args, "--json")...).Output()
	Must(b.t, err)
	documents, err := object.Decode(output)
	Must(b.t, err)
	return documents
}

func plugins(b build, kind string) (lines []string) {
	names := slices.Collect(maps.Keys(ansibleDoc(b, "--type", kind, "--list", "hawser.k8s")))
	documents := ansibleDoc(b, append([]string{"--type", kind}, names...)...)
	for _, name := range names {
		plugin := kind + " " + strings.TrimPrefix(name, "hawser.k8s.")
		lines = append(lines, plugin)
		lines = append(lines, options(plugin+" option ", documents.Map(name, "doc", "options"))...)
		for key := range documents.Map(name, "return") {
			lines = append(lines, fmt.Sprintf("%s returns %s: %s", plugin, key, documents.String(name, "return", key, "type")))
		}
	}
	return lines
}

func options(prefix string, declared object.Object) (lines []string) {
	for name := range declared {
		option := object.Object(declared.Map(name))
		var facts []string
		for _, key := range []string{"type", "elements", "default"} {
			if option[key] != nil {
				facts = append(facts, key+" "+JSON(option[key]))
			}
		}
		for _, key := range []string{"aliases", "choices", "env", "vars", "ini"} {
			for _, item := range option.List(key) {
				facts = append(facts, key+" "+JSON(item))
			}
		}
		for _, variable := range regexp.MustCompile(`\bK8S_AUTH_\w+`).FindAllString(JSON(option["description"]), -1) {
			facts = append(facts, "env "+JSON(map[string]string{"name": variable}))
		}
		lines = append(lines, prefix+name)
		if option.Bool("required") {
			facts = append(facts, "required")
		}
		for _, fact := range facts {
			lines = append(lines, prefix+name+": "+fact)
		}
		lines = append(lines, options(prefix+name+".", option.Map("suboptions"))...)
	}
	return lines
}

func actionGroups(b build) (lines []string) {
	runtime := YAML(b.t, read(b.t, b.collections, "ansible_collections/hawser/k8s/meta/runtime.yml"))
	for group := range runtime.Map("action_groups") {
		for _, member := range runtime.List("action_groups", group) {
			lines = append(lines, fmt.Sprintf("group %s: %v", group, member))
		}
	}
	return lines
}

var flagInHelp = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)(?: (\w+))?  .*?(?:\((default [^)]+|also --[\w-]+)\))?$`)

func commands(b build, words ...string) []string {
	name := strings.Join(append([]string{"command hawser"}, words...), " ")
	help := b.hawser(0, append(slices.Clone(words), "--help")...)
	lines := []string{name}
	for _, flag := range flagInHelp.FindAllStringSubmatch(help, -1) {
		lines = append(lines, name+" "+flag[2])
		for _, fact := range []string{flag[1], flag[3], flag[4]} {
			if fact != "" {
				lines = append(lines, name+" "+flag[2]+": "+fact)
			}
		}
	}
	_, listed, _ := strings.Cut(help, "Available Commands:\n")
	listed, _, _ = strings.Cut(listed, "\n\n")
	for line := range strings.Lines(listed) {
		lines = append(lines, commands(b, append(slices.Clone(words), strings.Fields(line)[0])...)...)
	}
	return lines
}

// jsonKeys returns the keys, with their types, of each JSON report of a change.
func jsonKeys(b build, c Cluster) (lines []string) {
	dir, namespace := b.t.TempDir(), c.NewNamespace(b.t)
	manifest := WriteFile(b.t, dir, "a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	reporting := b.ansible
	path := filepath.Join(dir, "report.json")
	reporting.Env = append(slices.Clone(reporting.Env), "ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report", "HAWSER_REPORT_PATH="+path)
	reporting.Args = []string{"--check"}
	reporting.RunTasks(b.t, "- k8s: {src: %s, namespace: %s}\n- file: {path: new, state: touch}", manifest, namespace)
	for name, report := range map[string]string{
		"diff":      b.hawser(1, "diff", "-n", namespace, "-f", manifest, "-o", "json"),
		"helm-diff": b.hawser(1, "helm", "diff", "-n", namespace, "a", testdata(b.t, "chart"), "-o", "json"),
		"callback":  read(b.t, path),
	} {
		decoded, err := object.Decode([]byte(report))
		Must(b.t, err)
		lines = append(lines, fmt.Sprintf("json %s version %d", name, decoded.Int("version")))
		lines = append(lines, keys("json "+name+" ", map[string]any(decoded))...)
	}
	return lines
}

func keys(path string, value any) (lines []string) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			lines = append(lines, keys(path+"."+key, item)...)
		}
	case []any:
		lines = []string{path + ": list"}
		for _, item := range v {
			if _, isMapping := item.(map[string]any); isMapping {
				lines = append(lines, keys(path+"[]", item)...)
			}
		}
	default:
		lines = []string{fmt.Sprintf("%s: %T", path, v)}
	}
	return lines
}
