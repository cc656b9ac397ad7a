package preview

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAServerSideApplyAfterOtherWritesOfThePreview(t *testing.T) {
	t.Parallel()
	const widget = "\n- k8s: {api_version: '{{ group }}/v1', kind: Widget, namespace: '{{ ns }}', name: w, %s definition: {spec: {%s} } }"
	patch := func(spec string) string { return fmt.Sprintf(widget, "", spec) }
	as := func(manager, spec string) string {
		return fmt.Sprintf(widget, "apply: true, server_side_apply: {field_manager: "+manager+"},", spec)
	}
	apply := func(spec string) string { return as("m", spec) }
	const first, emptied = "size: 1, limits: {cpu: a}", "size: 1, limits: {}"
	for name, c := range map[string]struct {
		before, tasks, want string
		updates             int
	}{
		"emptied twice":          {"", apply(emptied) + apply(emptied) + apply("size: 2, limits: {}"), "size: 2, limits: {}", 2},
		"emptied by a null":      {"", apply("size: 1, limits: {cpu: null}"), emptied, 1},
		"emptied, then less":     {"", apply(emptied) + apply("limits: {}"), "limits: {}", 2},
		"emptied, then put back": {"", apply(emptied) + apply(first), first, 2},
		"patched, then put back": {"", patch("size: 2") + as("m, force_conflicts: true", first), first, 2},
		"added, patched, dropped": {
			"", apply("size: 1, limits: {cpu: a, disk: a}") + patch("limits: {gpu: a}") + apply(first),
			"size: 1, limits: {cpu: a, gpu: a}", 3,
		},
		"emptied beside a manager": {
			as("o", "limits: {memory: a}"), as("o", "limits: {memory: b}") + apply(emptied), "size: 1, limits: {memory: b}", 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write(crd("limits: {type: object, additionalProperties: {type: string} }") + apply(first) + c.before)
			s.run()
			s.write(c.tasks)
			s.planAndApply(slices.Repeat([]string{"update Widget w"}, c.updates)...)
			Equal(t, "the spec", s.Get(t, s.ns+".example.com/v1 Widget", s.ns, "w").Get("spec"), YAML(t, "{shape: round, %s}", c.want))
		})
	}
}
