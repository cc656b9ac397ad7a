package state

import (
	"testing"
	"time"

	status "helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

func TestOfHistory(t *testing.T) {
	now := time.Now()
	history := func(newestFirst ...status.Status) (h revision.History) {
		for i, condition := range newestFirst {
			info := &helm.Info{Status: condition, LastDeployed: now.Add(-time.Hour), Deleted: now.Add(-time.Minute)}
			h = append(h, &revision.Revision{Name: "app", Namespace: "ns", Version: len(newestFirst) - i, Info: info})
		}
		return h
	}
	for name, c := range map[string]struct {
		history   revision.History
		policy    ClassifyOptions
		want      Status
		reason    string
		abandoned bool
	}{
		"no revision":           {nil, ClassifyOptions{}, Absent, "not installed", false},
		"uninstalled":           {history("uninstalled"), ClassifyOptions{}, Absent, "not installed", false},
		"deployed":              {history("deployed"), ClassifyOptions{Replace: true}, Deployed, "", false},
		"forced":                {history("deployed"), ClassifyOptions{Force: true}, OutOfSync, "force is set", false},
		"failed":                {history("failed", "deployed"), ClassifyOptions{}, Failed, "revision 2 is failed", false},
		"failed, with replace":  {history("failed"), ClassifyOptions{Replace: true}, Absent, "not installed", false},
		"superseded by nothing": {history("superseded"), ClassifyOptions{Replace: true}, Failed, "revision 1 is superseded", false},
		"a pending upgrade": {
			history("pending-upgrade", "deployed"), ClassifyOptions{Force: true}, Locked, "'helm rollback app 1 --namespace ns'", false,
		},
		"a pending install": {
			history("pending-install"), ClassifyOptions{}, Locked,
			"keep its objects and delete the revision's record, sh.helm.release.v1.app.v1", false,
		},
		"pending within the limit": {
			history("pending-install"), ClassifyOptions{RecoverPendingAfter: 2 * time.Hour}, Locked, "pending-install for 1h0m0s", false,
		},
		"pending past the limit": {
			history("pending-install"), ClassifyOptions{RecoverPendingAfter: time.Minute}, Failed, "revision 1 is failed", true,
		},
		"abandoned, with replace": {
			history("pending-install"), ClassifyOptions{RecoverPendingAfter: time.Minute, Replace: true}, Absent, "not installed", true,
		},
		"uninstalling past the limit": {
			history("uninstalling"), ClassifyOptions{RecoverPendingAfter: time.Second}, Locked, "uninstalling for 1m0s", false,
		},
	} {
		got := ClassifyByHistory(c.history, c.policy, now)
		Equal(t, name, []any{got.Status, got.Abandoned, got.Reason == ""}, []any{c.want, c.abandoned, c.reason == ""})
		Contains(t, got.Reason, c.reason)
	}
}
