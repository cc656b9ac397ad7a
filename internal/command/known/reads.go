package known

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

var nonReadRequest = lazy.Regexp(
	`[\s"'](exec|cp|rsh|rsync|attach|port-forward|proxy|diff|can-i|who-can|auth\s+whoami)([\s"']|$)|--dry-run=["']?server`)

// NeedsMoreThanReadAccess reports whether a script makes requests that a read-only preview forbids even though they change
// nothing: exec and other streams, access reviews, and server-side dry runs.
func NeedsMoreThanReadAccess(text string) bool {
	return slices.ContainsFunc(invocation().FindAllStringSubmatch(text, -1), func(match []string) bool {
		return nonReadRequest().MatchString(" " + match[2])
	})
}
