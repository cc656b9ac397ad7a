package cluster

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func refused(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func TestClassify(t *testing.T) {
	below := func(err error) error { return &ConnectionError{Host: "h", Err: err} }
	for name, c := range map[string]struct {
		err  error
		want failureKind
	}{
		"a success":                {nil, permanent},
		"a refusal":                {refused(422, "invalid"), permanent},
		"a busy server":            {refused(429, "slow down"), notApplied},
		"a disruption budget":      {refused(429, "would violate the pod's disruption budget"), permanent},
		"a webhook that is not up": {refused(500, `failed calling webhook "w"`), notApplied},
		"a webhook's denial":       {refused(500, `admission webhook "w" denied the request`), permanent},
		"a new namespace":          {refused(403, `serviceaccount "default" not found`), notApplied},
		"a server error":           {refused(500, "etcdserver: leader changed"), mayBeApplied},
		"too large for etcd":       {refused(500, "etcdserver: request is too large"), permanent},
		"a closed port":            {below(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}), notApplied},
		"a reset":                  {below(&net.OpError{Op: "read", Err: syscall.ECONNRESET}), mayBeApplied},
		"an unknown host":          {below(&net.DNSError{IsNotFound: true}), permanent},
		"silence":                  {below(&timeoutError{time.Second}), mayBeApplied},
		"a bad certificate":        {below(errors.New("x509: unknown authority")), permanent},
	} {
		Equal(t, name, classify(c.err), c.want)
	}
}

func TestBackOff(t *testing.T) {
	const window = 30 * time.Second
	after := func(seconds int32) error { return apierrors.NewTooManyRequests("", int(seconds)) }
	for name, c := range map[string]struct {
		err         error
		failures    int
		lasted      time.Duration
		least, most time.Duration
	}{
		"it starts short":            {refused(500, ""), 1, 0, firstDelay / 2, firstDelay},
		"it has a ceiling":           {refused(500, ""), 90, 0, longestDelay / 2, longestDelay},
		"a conflict stays short":     {refused(409, ""), 90, 0, firstDelay, 5 * firstDelay},
		"Retry-After is obeyed":      {after(3), 1, 0, 3 * time.Second, 4 * time.Second},
		"but not past the window":    {after(3600), 1, 0, window, window + time.Second},
		"the window ends it":         {refused(500, ""), 2, window, 0, 0},
		"silence is tried only once": {&timeoutError{}, 2, 0, 0, 0},
	} {
		delay, worthIt := backOff(c.err, c.failures, c.lasted, window)
		Equal(t, fmt.Sprint(name, ": ", delay), []bool{worthIt, delay >= c.least && delay <= c.most}, []bool{c.most > 0, true})
	}
}
