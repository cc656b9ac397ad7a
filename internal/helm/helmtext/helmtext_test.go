package helmtext

import (
	"errors"
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

type withCause struct{ cause error }

func (e withCause) Error() string { return "outer: " + e.cause.Error() }
func (e withCause) Cause() error  { return e.cause }

func TestAsHelm3(t *testing.T) {
	timeout := WithHelm3Message(errors.New("timed out"), "context deadline exceeded")
	prefixed := func(err error) error { return WithHelm3Message(fmt.Errorf("Pod a/c: %w", err), err.Error()) }
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"an error with no other wording is unchanged":  {errors.New("something else: entirely"), "something else: entirely"},
		"a wrapped error is reworded in place":         {fmt.Errorf("failed: %w", timeout), "failed: context deadline exceeded"},
		"outer and inner errors are both reworded":     {prefixed(timeout), "context deadline exceeded"},
		"each of several joined errors is visited":     {errors.Join(errors.New("a"), timeout), "a\ncontext deadline exceeded"},
		"a cause that is not unwrapped is visited":     {withCause{timeout}, "outer: context deadline exceeded"},
		"the same text without the type is left alone": {errors.New("timed out"), "timed out"},
		"a rejected object starts Helm 3's list of errors": {
			prefixed(errors.New(`pods "c" is forbidden: quota`)), SingleErrorPrefix + `pods "c" is forbidden: quota`,
		},
		"an empty CRD file has Helm 3's words": {
			errors.New("failed to install CRD crds/a.yaml: resources are empty"), "failed to install CRD crds/a.yaml: no objects visited",
		},
		"a missing kind has Helm 3's words": {
			errors.New(`unable to decode "": Object 'Kind' is missing`), `error validating "": error validating data: kind not set`,
		},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "message", Helm3ErrorMessage(c.err), c.want) })
	}
}

func TestSchemaComplaint(t *testing.T) {
	for name, c := range map[string]struct{ line, pointer, masked string }{
		"a wrong type quotes no value": {"- at '/a': got number, want string", "/a", "- at '/a': got number, want string"},
		"a value that misses a pattern is masked, and the pattern stays": {
			"- at '/pin': 'hunter2' does not match pattern '^[0-9]+$'", "/pin", "- at '/pin': *** does not match pattern '^[0-9]+$'",
		},
		"a value of the wrong format is masked with the parser's remark": {
			"- at '/url': 'hunter2' is not valid uri: relative url", "/url", "- at '/url': *** is not valid uri",
		},
		"a chart's heading is not a complaint": {"web:", "", "web:"},
	} {
		t.Run(name, func(t *testing.T) {
			pointer, masked, _ := ParseSchemaErrorLine(c.line, "***")
			Equal(t, "pointer and line", []string{pointer, masked}, []string{c.pointer, c.masked})
		})
	}
}

func TestIsNotOwned(t *testing.T) {
	err := errors.New(`ConfigMap "a" in namespace "shop" exists and cannot be imported into the current release`)
	Equal(t, "the named object", IsNotOwnedByRelease(err, object.Ref{Kind: "ConfigMap", Namespace: "shop", Name: "a"}), true)
	Equal(t, "another object", IsNotOwnedByRelease(err, object.Ref{Kind: "ConfigMap", Namespace: "shop", Name: "b"}), false)
}

func TestRollbackSource(t *testing.T) {
	Equal(t, "of a rollback", RollbackTargetRevision("Rollback to 12"), 12)
	Equal(t, "of an upgrade", RollbackTargetRevision("Upgrade complete"), 0)
}
func TestAnErrorThatIsWrappedTwiceIsRewordedOnce(t *testing.T) {
	timeout := WithHelm3Message(errors.New("timed out"), "1 error occurred: timed out")
	message := Helm3ErrorMessage(errors.Join(fmt.Errorf("failed pre-install: %w", timeout), fmt.Errorf("%.0w", timeout)))
	Contains(t, message, "failed pre-install: 1 error occurred: timed out")
}
