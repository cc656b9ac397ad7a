package store

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

// IsWriteConflict reports whether a write failed because another client changed or created the object after it was
// read.
func IsWriteConflict(err error) bool {
	overOwnership := apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) && !overOwnership
}

// IsRejectedByValidation reports whether validation or admission refused a write. Such a refusal can depend on other
// objects, so the write may succeed once they exist.
func IsRejectedByValidation(err error) bool {
	if err == nil || mutation.IsUnknownOutcome(err) {
		return false
	}
	return servertext.IsDeniedByAdmission(err) || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// Retry calls attempt, which should read an object, decide what to change and write it. It repeats that, with the
// client's usual back-off, for as long as attempt fails with an error for which again returns true.
func (s *Store) Retry(ctx context.Context, again func(error) bool, attempt func(first bool) error) error {
	first := true
	return s.client.RetryWithBackoff(ctx, func() (bool, error) {
		err := attempt(first)
		first = false
		return err != nil && again(err), err
	})
}
