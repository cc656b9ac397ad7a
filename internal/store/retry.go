package store

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
)

// IsWriteConflict reports whether a write failed because another writer got in after the read.
func IsWriteConflict(err error) bool {
	overOwnership := apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) && !overOwnership
}

// Rejected reports whether validation or admission has refused a write. That verdict may rest on other
// objects, and no retry has met it yet.
func Rejected(err error) bool {
	if err == nil || mutation.InDoubt(err) {
		return false
	}
	denied := strings.Contains(err.Error(), "denied the request") // A webhook chooses its own code.
	return denied || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// Retry calls attempt, which reads, decides and writes, until that fails in a way that again does
// not accept. It keeps to the pauses and the window of the one retry policy.
func (s *Store) Retry(ctx context.Context, again func(error) bool, attempt func(first bool) error) error {
	first := true
	return s.client.Repeat(ctx, func() (bool, error) {
		err := attempt(first)
		first = false
		return err != nil && again(err), err
	})
}
