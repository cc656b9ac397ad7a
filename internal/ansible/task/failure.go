package task

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hawser-k8s/hawser/internal/cluster"
)

// FailureResult converts an error into result keys as kubernetes.core does: msg and, if the server rejected a request, the
// HTTP status code and its text as status and reason. msg ends with the phrases of kubernetes.core that playbooks
// match.
func (t *Task) FailureResult(err error) Result {
	t.addFailure(err)
	failure := Result{}
	message := err.Error()
	refused := HTTPErrorIn(err)
	if refused.Code != 0 {
		failure["reason"] = http.StatusText(refused.Code)
		failure["status"] = refused.Code
	}
	if !t.isHelm() && (t.Kind == Module || t.Kind == Lookup) {
		message = t.withPhrases(err)
	}
	failure["msg"] = t.DisplaySettings.Redactor.MaskMessage(message)
	return failure
}

func (t *Task) addFailure(err error) {
	message := t.DisplaySettings.Redactor.MaskMessageAndCredentials(t.Run.Shadow.ReplaceWithRealPaths(err.Error()))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.partlyFailed = true
	t.failures = append(t.failures, message)
}

func (t *Task) isHelm() bool { return strings.HasPrefix(t.Name, "helm") }

// HTTPError is the HTTP error with which the server rejected a request. Its Code is 0 if there was none.
type HTTPError struct {
	Code   int
	Reason string   // the Status reason, such as NotFound
	Causes []string // the type of each cause, such as FieldManagerConflict
}

// HTTPErrorIn returns the HTTP error inside err, or the zero HTTPError.
func HTTPErrorIn(err error) HTTPError {
	status := cluster.StatusOfError(err)
	code := int(status.Code)
	if coded, ok := errors.AsType[interface {
		error
		StatusCode() int
	}](err); ok {
		code = coded.StatusCode()
	}
	usual := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false).Status()
	refused := HTTPError{Code: code, Reason: string(cmp.Or(status.Reason, usual.Reason))}
	for _, cause := range cmp.Or(status.Details, &metav1.StatusDetails{}).Causes {
		if reason := string(cause.Type); reason != "" && !slices.Contains(refused.Causes, reason) {
			refused.Causes = append(refused.Causes, reason)
		}
	}
	return refused
}

// String formats the code and the reason in each of the ways that kubernetes.core quotes them.
func (r HTTPError) String() string {
	words := fmt.Sprintf(`(%d) Reason: %s {"reason":%q,"code":%[1]d}`, r.Code, http.StatusText(r.Code), r.Reason)
	for _, cause := range r.Causes {
		words += fmt.Sprintf(` {"reason":%q}`, cause)
	}
	return words
}
