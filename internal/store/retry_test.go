package store

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
)

func TestIsWriteConflict(t *testing.T) {
	resource := object.MustBuiltinResource("ConfigMap")
	ownership := apierrors.NewApplyConflict([]metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict}}, "")
	for err, want := range map[error]bool{
		cluster.NewConflictError(resource, "c", errors.New("moved")):                     true,
		&mutation.UnknownOutcomeError{Err: cluster.NewAlreadyExistsError(resource, "c")}: true,
		ownership:                               false,
		cluster.NewNotFoundError(resource, "c"): false,
	} {
		Equal(t, err.Error(), IsWriteConflict(err), want)
	}
}

func TestRejected(t *testing.T) {
	resource := object.MustBuiltinResource("Service")
	quota := apierrors.NewForbidden(cluster.GroupResource(resource), "s", errors.New("exceeded quota"))
	for err, want := range map[error]bool{
		quota: true,
		apierrors.NewInternalError(errors.New(`admission webhook "hosts" denied the request`)): true,
		apierrors.NewInternalError(errors.New("etcd is away")):                                 false,
		apierrors.NewTooManyRequests("later", 1):                                               false,
		&mutation.UnknownOutcomeError{Err: quota}:                                              false,
		cluster.NewAlreadyExistsError(resource, "s"):                                           false,
		&plan.RefusalError{}: false,
	} {
		Equal(t, err.Error(), IsRejectedByValidation(err), want)
	}
}
