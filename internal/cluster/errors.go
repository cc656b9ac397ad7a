package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// NoResponseToWriteError means that a write got no clear response, so it may or may not have been applied.
type NoResponseToWriteError struct{ Err error }

func (e *NoResponseToWriteError) Error() string { return e.Err.Error() }
func (e *NoResponseToWriteError) Unwrap() error { return e.Err }

// IsNoResponseToWrite reports whether err is an [*NoResponseToWriteError].
func IsNoResponseToWrite(err error) bool {
	_, ok := errors.AsType[*NoResponseToWriteError](err)
	return ok
}

// IsTimeout reports whether a request timed out in the client, in a gateway or in the server.
func IsTimeout(err error) bool {
	_, timedOut := errors.AsType[*timeoutError](err)
	return timedOut || StatusOfError(err).Code == http.StatusGatewayTimeout
}

// NotServedError means that the cluster does not serve the kind at that API version.
type NotServedError struct{ APIVersion, Kind string }

func (e *NotServedError) Error() string {
	return fmt.Sprintf("Failed to find exact match for %s.%s by [kind, name, singularName, shortNames]", e.APIVersion, e.Kind)
}

// IsNotServed reports whether err is a [*NotServedError].
func IsNotServed(err error) bool {
	_, ok := errors.AsType[*NotServedError](err)
	return ok
}

// StatusOfError returns the Kubernetes Status inside err, or the zero Status if err is not an API error.
func StatusOfError(err error) metav1.Status {
	if refused, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refused.ErrStatus
	}
	return metav1.Status{}
}

// IsNamespaceMissing reports whether a write failed because its namespace does not exist.
func IsNamespaceMissing(err error) bool {
	status := StatusOfError(err)
	return status.Code == http.StatusNotFound && status.Details != nil && status.Details.Kind == "namespaces"
}

// responseError is an HTTP error response, with the evidence for whether the API server sent it or a gateway did.
type responseError struct {
	*apierrors.StatusError
	isStatus      bool // the response body was a Kubernetes Status
	audited       bool // the response had the Audit-Id header, which an API server always sets
	othersAudited bool // an earlier response from this server had the Audit-Id header
}

func (r *responseError) Unwrap() error { return r.StatusError }

const auditHeader = "Audit-Id"

func (c *Client) statusError(response *http.Response) error {
	const mostOfAnError, mostOfAPage = 4 << 20, 200
	body, _ := io.ReadAll(io.LimitReader(response.Body, mostOfAnError))
	var status metav1.Status
	isStatus := json.Unmarshal(body, &status) == nil && status.Kind == "Status"
	if !isStatus {
		page := strings.Join(strings.Fields(string(body[:min(len(body), mostOfAPage)])), " ")
		status = metav1.Status{Message: strings.TrimSuffix(fmt.Sprintf("%s answered %s: %s",
			response.Request.URL.Host, response.Status, page), ": ")}
	}
	status.Code = int32(response.StatusCode)
	status.Message = servertext.WithoutQuotedObject(status.Message)
	if response.StatusCode == http.StatusUnauthorized {
		status.Message += fmt.Sprintf(": %s did not accept the credentials; check that they are current and meant for this cluster",
			response.Request.URL.Host)
	}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		if status.Details == nil {
			status.Details = &metav1.StatusDetails{}
		}
		status.Details.RetryAfterSeconds = int32(seconds)
	}
	return &responseError{&apierrors.StatusError{ErrStatus: status}, isStatus, response.Header.Get(auditHeader) != "", c.audited.Load()}
}

type timeoutError struct{ after time.Duration }

func (e *timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s with no answer (HAWSER_REQUEST_TIMEOUT sets the seconds)", e.after)
}
