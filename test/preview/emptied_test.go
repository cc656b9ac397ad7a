package preview

import (
	"fmt"
	"testing"
)

func TestTasksApplyACustomObjectAgainAfterOneHasEmptiedAMapping(t *testing.T) {
	s := newSite(t)
	widget := func(spec string) string {
		return fmt.Sprintf("\n- k8s: {api_version: '{{ group }}/v1', kind: Widget, namespace: '{{ ns }}', name: w,"+
			" apply: true, server_side_apply: {field_manager: m}, definition: {spec: {%s} } }", spec)
	}
	s.write(crd("limits: {type: object, additionalProperties: {type: string} }") + widget("size: 1, limits: {cpu: a}"))
	s.run()
	s.write(widget("size: 1, limits: {}") + widget("size: 1, limits: {}") + widget("size: 2, limits: {}"))
	s.planAndApply("update Widget w", "update Widget w")
	s.write(widget("size: 2, limits: {}"))
	s.hawser(0, "diff")
}
