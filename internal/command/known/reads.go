package known

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

var needsMoreThanReads = lazy.Regexp(
	`[\s"'](exec|cp|rsh|rsync|attach|port-forward|proxy|diff|can-i|who-can|auth\s+whoami)([\s"']|$)|--dry-run=["']?server`)

// SendsMoreThanReads reports whether a script that may write nothing still has kubectl, oc or helm send more than reads:
// a stream to a container, a review or a dry run.
func SendsMoreThanReads(text string) bool {
	return slices.ContainsFunc(invocation().FindAllStringSubmatch(text, -1), func(match []string) bool {
		return needsMoreThanReads().MatchString(" " + match[2])
	})
}
