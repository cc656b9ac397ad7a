package release

import (
	"testing"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhatPutsAReleaseBackAsItWas(t *testing.T) {
	numbered := func(number int, status common.Status, manifest string) *Revision {
		return &Revision{Version: number, Manifest: manifest, Info: &helm.Info{Status: status}}
	}
	oldest, start := numbered(1, common.StatusSuperseded, "oldest"), numbered(2, common.StatusDeployed, "start")
	failed := numbered(3, common.StatusFailed, "new")
	otherValues := numbered(4, "", "start")
	otherValues.Config = map[string]any{"k": "v"}
	for name, c := range map[string]struct {
		history    history
		firstOfRun int
		next       *Revision
		want       bool
	}{
		"a rollback of the run's upgrade":       {history{failed, start, oldest}, 3, start, true},
		"a rollback to an earlier revision":     {history{failed, start, oldest}, 3, oldest, false},
		"a rollback of an earlier run's":        {history{failed, start, oldest}, 4, start, false},
		"the same objects with other values":    {history{failed, start}, 3, otherValues, false},
		"an uninstall after an upgrade":         {history{failed, start}, 3, nil, false},
		"an uninstall of the run's install":     {history{oldest}, 1, nil, true},
		"an uninstall once history was dropped": {history{failed}, 3, nil, false},
	} {
		Equal(t, name, c.history.restoredBy(c.next, func(r *Revision) bool { return r.Version >= c.firstOfRun }), c.want)
	}
}
