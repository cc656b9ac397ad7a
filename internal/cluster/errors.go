package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UncertainError means that a write got no clear response, so it may or may not have been applied.
type UncertainError struct{ Err error }

func (e *UncertainError) Error() string { return e.Err.Error() }
func (e *UncertainError) Unwrap() error { return e.Err }

// IsUncertain reports whether err is an [*UncertainError].
func IsUncertain(err error) bool {
	_, ok := errors.AsType[*UncertainError](err)
	return ok
}

// IsTimeout reports whether a request timed out in the client, in a gateway or in the server.
func IsTimeout(err error) bool {
	_, timedOut := errors.AsType[*timeoutError](err)
	return timedOut || Status(err).Code == http.StatusGatewayTimeout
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

// Status returns the Kubernetes Status inside err, or the zero Status if err is not an API error.
func Status(err error) metav1.Status {
	if refused, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refused.ErrStatus
	}
	return metav1.Status{}
}

// IsNamespaceMissing reports whether a write failed because its namespace does not exist.
func IsNamespaceMissing(err error) bool {
	status := Status(err)
	return status.Code == http.StatusNotFound && status.Details != nil && status.Details.Kind == "namespaces"
}

// IsBlockedByDisruptionBudget reports whether an eviction was refused because it would violate a PodDisruptionBudget.
func IsBlockedByDisruptionBudget(err error) bool {
	return apierrors.IsTooManyRequests(err) && strings.Contains(err.Error(), "disruption budget")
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
	status.Message = withoutQuotedObject(status.Message)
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

// transportError means that no HTTP response arrived, for example because the connection or the TLS handshake failed.
type transportError struct {
	host string
	err  error
}

// isOfPlugin goes by client-go's words, since it has no type for the error.
func isOfPlugin(err error) bool { return strings.HasPrefix(err.Error(), "getting credentials") }

func (e *transportError) Error() string {
	if isOfPlugin(e.err) {
		return fmt.Sprintf("the kubeconfig's credential plugin for %s failed: %v", e.host, e.err)
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](e.err); plain || errors.Is(e.err, http.ErrSchemeMismatch) {
		return fmt.Sprintf("cannot reach the API server at %s: it does not speak TLS; for plain HTTP, write the address as %s",
			e.host, strings.Replace(e.host, "https://", "http://", 1))
	}
	return fmt.Sprintf("cannot reach the API server at %s: %v", e.host, e.err)
}

func (e *transportError) Unwrap() error { return e.err }

func (c *Client) connectionError(ctx context.Context, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if cause := context.Cause(ctx); cause != nil {
		if _, timedOut := errors.AsType[*timeoutError](cause); !timedOut {
			return cause
		} else if !isOfPlugin(err) {
			err = cause
		}
	}
	return &transportError{c.Config.REST.Host, err}
}

// withoutQuotedObject removes the object or patch that the API server quotes in full when it cannot decode it, and the
// structure that it prints for an immutable field, because both can contain secrets. It also removes the empty name
// ("") that the server gives to a patch or to a request's options.
func withoutQuotedObject(message string) string {
	if !strings.Contains(message, "Invalid value: ") && !strings.Contains(message, `"" is invalid`) {
		return message
	}
	message = regexp.MustCompile(`( *"" is invalid: )?patch: Invalid value: "(\\.|[^"\\])*": `).ReplaceAllString(message, "")
	message = strings.TrimPrefix(strings.ReplaceAll(message, ` "" is invalid`, " is invalid"), " is invalid: ")
	return regexp.MustCompile(`Invalid value: ([\w.]*\{.{200,}?\}): field is immutable`).ReplaceAllString(message, "field is immutable")
}
