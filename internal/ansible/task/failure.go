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

// Failure converts an error into result keys as kubernetes.core does: msg and, if the server rejected a request, the
// HTTP status code and its text as status and reason. msg ends with the phrases of kubernetes.core that playbooks
// match.
func (t *Task) Failure(err error) Result {
	t.addFailure(err)
	failure := Result{}
	message := err.Error()
	refused := httpErrorIn(err)
	if refused.code != 0 {
		failure["reason"] = http.StatusText(refused.code)
		failure["status"] = refused.code
	}
	if !t.isHelm() && (t.Kind == Module || t.Kind == Lookup) {
		message = withPhrases(message, t.Kind+" "+t.Name, refused)
	}
	failure["msg"] = t.View.Redactor.Message(message)
	return failure
}

func (t *Task) addFailure(err error) {
	message := t.View.Redactor.MessageWithoutCredentials(t.Run.Shadow.RealPaths(err.Error()))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.partlyFailed = true
	t.failures = append(t.failures, message)
}

func (t *Task) isHelm() bool { return strings.HasPrefix(t.Name, "helm") }

// httpError is the HTTP error with which the server rejected a request. Its code is 0 if there was none.
type httpError struct {
	code   int
	reason string   // the Status reason, such as NotFound
	causes []string // the type of each cause, such as FieldManagerConflict
}

func httpErrorIn(err error) httpError {
	status := cluster.Status(err)
	code := int(status.Code)
	if coded, ok := errors.AsType[interface {
		error
		StatusCode() int
	}](err); ok {
		code = coded.StatusCode()
	}
	usual := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false).Status()
	refused := httpError{code: code, reason: string(cmp.Or(status.Reason, usual.Reason))}
	for _, cause := range cmp.Or(status.Details, &metav1.StatusDetails{}).Causes {
		if reason := string(cause.Type); reason != "" && !slices.Contains(refused.causes, reason) {
			refused.causes = append(refused.causes, reason)
		}
	}
	return refused
}

// String formats the code and the reason in each of the ways that kubernetes.core quotes them.
func (r httpError) String() string {
	words := fmt.Sprintf(`(%d) Reason: %s {"reason":%q,"code":%[1]d}`, r.code, http.StatusText(r.code), r.reason)
	for _, cause := range r.causes {
		words += fmt.Sprintf(` {"reason":%q}`, cause)
	}
	return words
}
