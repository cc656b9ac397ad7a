package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UncertainError is a write that got no clear answer: it may or may not have happened.
type UncertainError struct{ Err error }

func (e *UncertainError) Error() string { return e.Err.Error() }
func (e *UncertainError) Unwrap() error { return e.Err }

// IsUncertain reports whether err is an [*UncertainError].
func IsUncertain(err error) bool {
	_, ok := errors.AsType[*UncertainError](err)
	return ok
}

// NotServedError says that the cluster has no such kind at that API version.
type NotServedError struct{ APIVersion, Kind string }

func (e *NotServedError) Error() string {
	return fmt.Sprintf("Failed to find exact match for %s.%s by [kind, name, singularName, shortNames]", e.APIVersion, e.Kind)
}

// IsNotServed reports whether err is a [*NotServedError].
func IsNotServed(err error) bool {
	_, ok := errors.AsType[*NotServedError](err)
	return ok
}

// Status returns the server's refusal inside err, or the zero Status.
func Status(err error) metav1.Status {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refusal.ErrStatus
	}
	return metav1.Status{}
}

// IsNamespaceMissing reports whether a write failed because its namespace does not exist.
func IsNamespaceMissing(err error) bool {
	status := Status(err)
	return status.Code == http.StatusNotFound && status.Details != nil && status.Details.Kind == "namespaces"
}

// noSuchRoute tells a 404 for a whole resource from a 404 for one object, which names it.
func noSuchRoute(err error) bool {
	status := Status(err)
	return status.Code == http.StatusNotFound && (status.Details == nil || status.Details.Name == "")
}

func statusError(response *http.Response) error {
	const mostOfAnError, mostOfAPage = 4 << 20, 200
	body, _ := io.ReadAll(io.LimitReader(response.Body, mostOfAnError))
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Kind != "Status" {
		page := strings.Join(strings.Fields(string(body[:min(len(body), mostOfAPage)])), " ")
		status = metav1.Status{Message: strings.TrimSuffix(fmt.Sprintf("%s answered %s: %s", response.Request.URL.Host, response.Status, page), ": ")}
	}
	status.Code = int32(response.StatusCode)
	if response.StatusCode == http.StatusUnauthorized {
		status.Message += fmt.Sprintf(": %s did not accept the credentials; check that they are current and meant for this cluster", response.Request.URL.Host)
	}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		if status.Details == nil {
			status.Details = &metav1.StatusDetails{}
		}
		status.Details.RetryAfterSeconds = int32(seconds)
	}
	return &apierrors.StatusError{ErrStatus: status}
}

type timeoutError struct{ after time.Duration }

func (e *timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s with no answer (HAWSER_REQUEST_TIMEOUT sets the seconds)", e.after)
}

// transportError is a failure below HTTP.
type transportError struct {
	host string
	err  error
}

func (e *transportError) Error() string {
	if strings.HasPrefix(e.err.Error(), "getting credentials") {
		return fmt.Sprintf("the kubeconfig's credential plugin for %s failed: %v", e.host, e.err)
	}
	return fmt.Sprintf("cannot reach the API server at %s: %v", e.host, e.err)
}

func (e *transportError) Unwrap() error { return e.err }

func (c *Client) unreachable(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		if _, timedOut := errors.AsType[*timeoutError](cause); !timedOut {
			return cause
		}
		err = cause
	} else if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return &transportError{c.Config.REST.Host, err}
}

var errNoCoreAPI = errors.New("it has no /api/v1; check the address")
