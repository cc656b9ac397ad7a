package task

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

func TestFailureEndsWithThePhrasesOfKubernetesCore(t *testing.T) {
	exists := apierrors.NewAlreadyExists(schema.GroupResource{Resource: "pods"}, "a")
	conflicts := []metav1.StatusCause{{Type: "FieldManagerConflict"}, {Type: "FieldManagerConflict"}, {}}
	for name, c := range map[string]struct {
		plugin Plugin
		err    error
		want   string
	}{
		"an error without a phrase gets no extra line": {err: errors.New("Pod a/b not found.")},
		"the reason is the server's own": {
			err: exists, want: `(409) Reason: Conflict {"reason":"AlreadyExists","code":409}`,
		},
		"each type of cause is named once": {
			err:  apierrors.NewApplyConflict(conflicts, "2 conflicts"),
			want: `(409) Reason: Conflict {"reason":"Conflict","code":409} {"reason":"FieldManagerConflict"}`,
		},
		"a module's phrase comes before the status": {
			plugin: Plugin{Phrases: func(error) []string { return []string{"Scale request failed"} }},
			err:    fmt.Errorf("Failed to patch existing object: %w", exists),
			want:   `Scale request failed: (409) Reason: Conflict {"reason":"AlreadyExists","code":409}`,
		},
		"a refused connection gets the phrases of urllib3": {
			err: &cluster.ConnectionError{Host: "https://127.0.0.1:1", Err: syscall.ECONNREFUSED},
			want: "HTTPSConnectionPool(host='127.0.0.1', port=1): Max retries exceeded with url: " +
				"Failed to establish a new connection: [Errno 111] Connection refused",
		},
		"text that only looks like a connection error gets no phrase": {err: errors.New("cannot reach the API server")},
	} {
		t.Run(name, func(t *testing.T) {
			task := Task{
				Request: Request{Kind: Module, Name: "k8s"}, DisplaySettings: change.DisplaySettings{Redactor: &redact.Redactor{}},
				plugin: c.plugin,
			}
			sentence, phrases, _ := strings.Cut(task.FailureResult(c.err)["msg"].(string), "\n(In kubernetes.core's words: ")
			expect.Equal(t, "sentence", sentence, c.err.Error())
			expect.Equal(t, "phrases", strings.TrimSuffix(phrases, ")"), c.want)
		})
	}
}
