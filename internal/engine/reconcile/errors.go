package reconcile

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

const verbWait = "wait for"

// ObjectError is the failure of one object. Its message names the object, its file and line, the server's reason and, where
// possible, the fix.
type ObjectError struct {
	Ref     object.Ref
	code    int
	message string
	cause   error
}

func (e *ObjectError) Error() string { return e.message }
func (e *ObjectError) Unwrap() error { return e.cause }

// StatusCode returns the HTTP status with which the server rejected the object, or 0.
func (e *ObjectError) StatusCode() int { return e.code }

func (e *ObjectError) isValidationError() bool {
	return servertext.IsUnknownField(e.cause) || e.code == http.StatusBadRequest
}

// ObjectErrors holds the failures of several objects, in the order of their definitions.
type ObjectErrors []*ObjectError

func (e ObjectErrors) Error() string {
	const mostShown = 10
	var lines []string
	for _, failure := range e[:min(len(e), mostShown)] {
		lines = append(lines, failure.message)
	}
	if len(e) > mostShown {
		var rest []string
		for _, failure := range e[mostShown:] {
			rest = append(rest, failure.Ref.String())
		}
		lines = append(lines, fmt.Sprintf("%d more failed: %s", len(rest), strings.Join(rest, ", ")))
	}
	return strings.Join(lines, "\n")
}

func (e ObjectErrors) Unwrap() error { return e[0] }

// PreflightError means that the dry run before the real writes failed, so nothing was written.
type PreflightError struct{ Err error }

func (e *PreflightError) Error() string {
	return e.Err.Error() + "\nThe preflight failed, so nothing was written."
}
func (e *PreflightError) Unwrap() error { return e.Err }

// newError builds the error for one object. Its opening words are those of kubernetes.core, because playbooks match
// them.
func (b *batch) newError(it *item, verb string, cause error) *ObjectError {
	e := &ObjectError{Ref: it.Ref, code: int(cluster.StatusOfError(cause).Code), cause: cause}
	source := it.target.Source
	if path := invalidField(cause); path != nil {
		source = source.OfField(path)
	}
	if _, isField := errors.AsType[*converge.FieldError](cause); isField {
		verb = "create"
		e.code = http.StatusBadRequest // The server would answer 400 too.
	}
	reason := cause.Error() + hint(it, cause, b.store.Advice)
	described := source.DescribeObject(it.Ref)
	switch failed, isWait := errors.AsType[*wait.Error](cause); {
	case cluster.IsNotServed(cause):
		e.message = fmt.Sprintf("%s, for %s", reason, described)
	case isWait && verb == verbWait && failed.TimedOut:
		e.message = fmt.Sprintf("%q %q: Timed out waiting on resource %s: %s", it.Ref.Kind, it.Ref.Name, described, reason)
	default:
		e.message = fmt.Sprintf("Failed to %s object: %s: %s", verb, described, reason)
	}
	return e
}

func invalidField(cause error) object.Path {
	if fieldErr, ok := errors.AsType[*converge.FieldError](cause); ok {
		return fieldErr.Path
	}
	path, _ := object.ParsePath(servertext.InvalidFieldPath(cause))
	return path
}

// hint returns advice on how to fix a failure, starting with "; ", or "" if there is none.
func hint(it *item, cause error, syntax advice.OptionSyntax) string {
	_, overOwnership := errors.AsType[*converge.FieldOwnershipError](cause)
	_, declined := errors.AsType[*converge.RecreateRefusedError](cause)
	switch {
	case servertext.IsImmutableFieldError(cause) && !object.IsDataBearingKind(it.Ref) && !declined:
		return "; " + syntax.HowToEnable("recreate") + " to delete and create it"
	case overOwnership, apierrors.HasStatusCause(cause, "FieldManagerConflict"):
		return "; " + syntax.HowToEnable("force_conflicts") + " to take the field over"
	case apierrors.IsConflict(cause) && it.target.Object.ResourceVersion() != "" && it.Method != "delete":
		return "; the definition's metadata.resourceVersion is a precondition, so remove it to write regardless"
	case apierrors.IsAlreadyExists(cause) && it.target.generated:
		return "; a plan fixes its generated names, so if this run follows one, that has been applied before; make a new plan"
	case cluster.IsNamespaceMissing(cause):
		return "; create the namespace first"
	case servertext.IsNonStringValueError(cause):
		return "; YAML reads an unquoted yes, no, on, off or 1.10 as a boolean or a number, so put the value in quotes"
	}
	return ""
}

func missingKindError(syntax advice.OptionSyntax) error {
	if syntax == advice.CommandFlags { // No flag gives a kind.
		return errors.New("it has no kind; add one to the manifest")
	}
	return errors.New("it has no kind; add one to the manifest, or set the kind option")
}
