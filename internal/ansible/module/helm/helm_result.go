package helm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// statusOf returns a revision as a row of helm list, with the user's values added.
func statusOf(rev *revision.Revision) map[string]any {
	if rev == nil {
		return nil
	}
	values := charts.WithNumbersAsFloats(rev.Config)
	return map[string]any{
		"name": rev.Name, "namespace": rev.Namespace, "revision": strconv.Itoa(rev.Version),
		"status": rev.Info.Status.String(), "updated": rev.Info.LastDeployed.String(),
		"chart": revision.ChartNameAndVersion(rev.Chart), "app_version": rev.Chart.Metadata.AppVersion,
		"values": values, "release_values": values,
	}
}

// failedStatus is like statusOf, with every value masked, because Ansible always prints a failed result.
func failedStatus(rev *revision.Revision) map[string]any {
	status := statusOf(rev)
	redact.MaskAllValues(status["values"])
	return status
}

// checkModeStatus returns the status that kubernetes.core returns in check mode, in which "declared" is the stored
// release.
func checkModeStatus(rev *revision.Revision) map[string]any {
	values := map[string]any{"current": map[string]any{}, "declared": map[string]any{}}
	if status := statusOf(rev); status != nil {
		values = map[string]any{"current": status["values"], "declared": status}
	}
	return map[string]any{"values": values, "release_values": values}
}

// stdoutOf returns what the helm command would have printed on standard output.
func stdoutOf(name string, outcome release.Outcome, silent bool) string {
	var text string
	switch {
	case silent:
		return ""
	case outcome.Action == release.Uninstall:
		if outcome.Notes != "" {
			text = outcome.Notes + "\n"
		}
		return text + fmt.Sprintf("release %q uninstalled\n", name)
	case outcome.Revision == nil:
		return ""
	case outcome.Action == release.Install:
		text = fmt.Sprintf("Release %q does not exist. Installing it now.\n", name)
	case outcome.Action == release.Upgrade:
		text = fmt.Sprintf("Release %q has been upgraded. Happy Helming!\n", name)
	default:
		return ""
	}
	r := outcome.Revision
	text += fmt.Sprintf("NAME: %s\nLAST DEPLOYED: %s\nNAMESPACE: %s\nSTATUS: %s\nREVISION: %d\n",
		name, r.Info.LastDeployed.Format(time.ANSIC), r.Namespace, r.Info.Status, r.Version)
	if !slices.ContainsFunc(r.Hooks, func(hook *helm.Hook) bool { return slices.Contains(hook.Events, helm.HookTest) }) {
		text += "TEST SUITE: None\n"
	}
	if outcome.Notes != "" {
		text += "NOTES:\n" + strings.TrimSpace(outcome.Notes) + "\n"
	}
	return text
}

// errorHeading returns the heading that helm prints before an error. An install through helm upgrade -i has none.
func (m *helmModule) errorHeading(outcome release.Outcome) string {
	switch {
	case m.state == "absent":
		return ""
	case outcome.Previous != nil && outcome.Action != release.Install:
		return "UPGRADE FAILED: "
	case m.spec.Replace:
		return "INSTALLATION FAILED: "
	}
	return ""
}

func (m *helmModule) commandLine() command {
	spec := m.spec
	c := command{"helm", "upgrade", "-i"}
	if m.state == "absent" {
		c = command{"helm", "uninstall"}
		c.flag("--keep-history", !m.purge)
	} else {
		if spec.Replace {
			c = command{"helm", "install", "--replace"}
		} else {
			c.flag("--reset-values", spec.Reuse == release.Reset)
			c.flag("--reuse-values", spec.Reuse == release.ReuseAll)
			c.flag("--reset-then-reuse-values", spec.Reuse == release.ResetThenReuse)
		}
		c.flag("--atomic", spec.Atomic)
		c.flag("--wait-for-jobs", spec.WaitForJobs)
		c.flag("--cleanup-on-fail", spec.CleanupOnFail)
		c.flag("--force", spec.Force)
		c.flag("--force-conflicts", spec.ForceConflicts)
		c.value("--server-side", spec.ServerSide)
		c.flag("--create-namespace", spec.CreateNamespace)
		c.flag("--skip-crds", spec.SkipCRDs)
		c.flag("--skip-schema-validation", spec.SkipSchemaValidation)
		c.flag("--take-ownership", spec.TakeOwnership)
		c.value("--post-renderer", m.postRenderer)
		if m.historyMax != nil {
			c.value("--history-max", strconv.Itoa(spec.HistoryMax))
		}
		m.chart.addTo(&c)
	}
	c.flag("--no-hooks", spec.NoHooks)
	c.flag("--wait", spec.Wait)
	if timeout := m.timeout + m.waitTimeout; timeout != "" {
		c = append(c, "--timeout", timeout)
	}
	c.value("--namespace", m.namespace)
	c = append(c, m.name)
	if m.state != "absent" {
		c = append(c, m.chart.source.Ref)
	}
	return c
}
