package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

// sizes measures how the cost of changing one value in a large object grows when the object is ten times as large.
func (l *fixture) sizes() {
	// valueAt returns the value of entry i of count. Only the entry in the middle changes between runs.
	valueAt := func(i, count int, changed string) string {
		if i == count/2 {
			return changed + "v"
		}
		return "v"
	}
	variables := func(count int, value string) object.Object {
		var env []any
		for i := range count {
			env = append(env, map[string]any{"name": fmt.Sprint("V", i), "value": valueAt(i, count, value)})
		}
		o := object.Object{"apiVersion": "v1", "kind": "PodTemplate"}
		o.Set([]any{map[string]any{"name": "app", "image": "lab.test/app", "env": env}}, "template", "spec", "containers")
		return o
	}
	keys := func(count int, value string) object.Object {
		o := object.Object{"apiVersion": "v1", "kind": "ConfigMap"}
		for i := range count {
			o.Set(valueAt(i, count, value), "data", fmt.Sprint("k", i))
		}
		return o
	}
	lines := func(count int, value string) object.Object {
		file := strings.Join(repeated(count, "key NUMBER = v\n"), "")
		return object.Object{
			"apiVersion": "v1",
			"kind":       "ConfigMap",
			"data":       map[string]any{"file": strings.ReplaceAll(file, "00 = v", "00 = "+value)},
		}
	}
	serverSide := map[string]any{"apply": true, "server_side_apply": map[string]any{"field_manager": "bench"}}
	fmt.Println("| One object | Size | Small | Ten times that | Growth (target 12×) |\n|---|--:|--:|--:|--:|")
	for _, row := range []struct {
		name    string
		size    int
		make    func(int, string) object.Object
		options map[string]any
	}{
		{"Variables, patched", 500, variables, nil},
		{"Variables, applied", 500, variables, map[string]any{"apply": true}},
		{"Variables, applied on the server", 500, variables, serverSide},
		{"Keys of a map, applied", 1000, keys, map[string]any{"apply": true}},
		{"Lines of a file, one in a hundred changed", 2000, lines, nil},
	} {
		var samples [2][]sample
		p := runTarget{l.direct, l.namespace()}
		for turn := range 1 + 3**runs {
			for i, size := range []int{row.size, 10 * row.size} {
				args := map[string]any{
					"name":       fmt.Sprint("o", size),
					"namespace":  p.namespace,
					"definition": map[string]any(row.make(size, fmt.Sprint(turn))),
				}
				maps.Copy(args, row.options)
				if s := l.run(moduleCommand(args, true), p); turn > 0 {
					samples[i] = append(samples[i], s)
				}
			}
		}
		small, large := medians(samples[0]), medians(samples[1])
		fmt.Printf("| %s | %d | %s | %s | %.1f× CPU, %.1f× memory |\n", row.name, row.size, small, large,
			large.cpu.Seconds()/small.cpu.Seconds(), float64(large.megabytes)/float64(small.megabytes))
	}
	fmt.Println()
}

// moduleCommand returns a command that runs the k8s module in the engine without Ansible. The module must succeed.
func moduleCommand(args map[string]any, withDiff bool) command {
	request := map[string]any{
		"version": version.Number,
		"kind":    task.Module,
		"name":    "k8s",
		"args":    args,
		"diff":    withDiff,
		"report":  withDiff,
	}
	return command{args: []string{hawserPath(), task.EngineSubcommand}, stdin: string(object.CanonicalJSON(request)),
		mustNotPrint: `"failed":true`}
}
