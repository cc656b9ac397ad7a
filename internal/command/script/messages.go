package script

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// This file has all of the package's matching on what kubectl, oc and helm print.

// kubectl, oc and helm exit with code 1 for every failure, so these patterns classify failures by their messages.
var (
	stillWaitingMessage  = lazy.Regexp(`condition not met|no matching resources found|timed out waiting|is not found`)
	missingPluginMessage = lazy.Regexp(`could not find protocol handler|scheme "\w+" not supported`)
	// alreadyDoneMessage matches the errors of a write that was unnecessary, such as AlreadyExists, which playbooks
	// often ignore on purpose.
	alreadyDoneMessage = lazy.Regexp(`\(AlreadyExists\)|already exists|cannot re-?use a name|already has .*--overwrite is false`)
	notFoundMessage    = lazy.Regexp(`\(NotFound\)|release: not found|^error: taint .* not found|^No resources found`)
	// missingObjectMessage matches the errors for a missing object or kind, which a controller might create in the real
	// run.
	missingObjectMessage = lazy.Regexp(`\(NotFound\)|no matches for kind|doesn't have a resource type|` +
		`no objects passed|no matching resources`)
	// harmlessLine matches the lines that are not errors: warnings, log lines, and results such as "configmap/x
	// created".
	harmlessLine = lazy.Regexp(`^(W(arning|ARNING)|[IW]\d{4} |[a-z.0-9]+/\S+ \w+$)`)
)

// classifyFailure classifies a failed command. unfinished is true if it is unknown what the command would have written or
// read. failsInRealRunToo is true if the real run would fail in the same way.
func classifyFailure(writes bool, outcome endpoint.SessionOutcome, stderr string, afterSkipped bool) (unfinished, isCertain bool) {
	// The request itself failed. A task that the preview skipped might have created the cluster, its kubeconfig or a
	// login.
	if outcome.HadError {
		return true, outcome.Invalid || !afterSkipped
	}
	needless := false
	for line := range strings.Lines(stderr) {
		switch line = strings.TrimSpace(line); {
		case alreadyDoneMessage().MatchString(line) || notFoundMessage().MatchString(line):
			needless = true
		case line != "" && !harmlessLine().MatchString(line):
			unfinished = writes
		}
	}
	isCertain = alreadyDoneMessage().MatchString(stderr) ||
		!afterSkipped && (outcome.ReadDeletedObject && !writes || writes && !missingObjectMessage().MatchString(stderr))
	return unfinished || writes && !needless, isCertain
}

// hasPrinted reports whether a program's stderr already shows an error that the API proxy sent to it. kubectl drops such
// an error if it gets it during API discovery.
func hasPrinted(stderr string, err error) bool { return strings.Contains(stderr, err.Error()) }
