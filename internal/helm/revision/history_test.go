package revision

import (
	"fmt"
	"strings"
	"testing"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	status "helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhatPutsAReleaseBackAsItWas(t *testing.T) {
	numbered := func(number int, state status.Status, manifest string) *Revision {
		return &Revision{Version: number, Manifest: manifest, Info: &helm.Info{Status: state}}
	}
	oldest, start := numbered(1, status.StatusSuperseded, "oldest"), numbered(2, status.StatusDeployed, "start")
	failed := numbered(3, status.StatusFailed, "new")
	otherValues := numbered(4, "", "start")
	otherValues.Config = map[string]any{"k": "v"}
	for name, c := range map[string]struct {
		history    History
		firstOfRun int
		next       *Revision
		want       bool
	}{
		"a rollback of the run's upgrade":       {History{failed, start, oldest}, 3, start, true},
		"a rollback to an earlier revision":     {History{failed, start, oldest}, 3, oldest, false},
		"a rollback of an earlier run's":        {History{failed, start, oldest}, 4, start, false},
		"the same objects with other values":    {History{failed, start}, 3, otherValues, false},
		"an uninstall after an upgrade":         {History{failed, start}, 3, nil, false},
		"an uninstall of the run's install":     {History{oldest}, 1, nil, true},
		"an uninstall once history was dropped": {History{failed}, 3, nil, false},
	} {
		Equal(t, name, c.history.IsRestoredByDeploying(c.next, func(r *Revision) bool { return r.Version >= c.firstOfRun }), c.want)
	}
}

func TestMovedSince(t *testing.T) {
	at := func(version int, state status.Status) *Revision {
		return &Revision{Version: version, Info: &helm.Info{Status: state}, Chart: &chart.Chart{}}
	}
	Must(t, CheckStillLatest(nil, nil))
	Must(t, CheckStillLatest(at(1, "deployed"), at(1, "deployed")))
	for _, now := range []*Revision{nil, at(2, "deployed"), at(1, "uninstalling")} {
		Contains(t, fmt.Sprint(CheckStillLatest(at(1, "deployed"), now)), "got in first")
	}
}

func TestWhichRevisionsMayBeInTheCluster(t *testing.T) {
	for history, want := range map[string]int{ // the newest first
		"":                                      0,
		"deployed, failed, superseded":          1,
		"failed, failed, deployed, superseded":  3,
		"failed, failed":                        2,
		"pending-upgrade, superseded, deployed": 3,
		"failed, superseded:failed, superseded": 3,
		"failed, superseded, superseded":        2,
		"uninstalled, superseded":               0,
		"failed, superseded:uninstalled":        1,
	} {
		var h History
		for entry := range strings.FieldsSeq(strings.ReplaceAll(history, ",", "")) {
			stands, before, _ := strings.Cut(entry, ":")
			info := &helm.Info{Status: status.Status(stands), Description: before}
			if before == "uninstalled" {
				info.Deleted = time.Now()
			}
			h = append(h, &Revision{Info: info})
		}
		Equal(t, history, len(h.WithObjectsInCluster()), want)
	}
}
