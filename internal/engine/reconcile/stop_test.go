package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestARefusalStopsTheRestOfTenObjects(t *testing.T) {
	l := NewK8sFixture(t)
	definitions := []string{"{kind: Secret, metadata: {name: before}}", "{kind: Secret, metadata: {name: Not_A_Name}}"}
	for i := range 8 {
		definitions = append(definitions, fmt.Sprintf("{kind: Secret, metadata: {name: after-%d}}", i))
	}
	for _, mode := range UpdateModeArgs {
		result := l.RunExpectingFailure("%s, definition: [%s]", mode, strings.Join(definitions, ", "))
		Contains(t, result["msg"], "Not_A_Name")
		Equal(t, "written with "+mode, l.LiveNames("Secret"), []string{"before"})
	}
}
