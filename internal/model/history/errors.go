package history

import (
	"errors"
	"fmt"
)

// ErrDamaged is the error for a record that cannot be decoded, or of which a part is missing. It quotes nothing from the
// record, which contains secrets.
var ErrDamaged = errors.New("it is damaged or has been edited; restore it from a backup, or undo only the runs after it")

// ErrNoRuns is the error for a history without a run.
var ErrNoRuns = errors.New("it has no runs in this cluster; check its name and the kubeconfig's context")

// NewerFormatError is the error for a record that a later release of Hawser wrote.
type NewerFormatError struct{ Version int }

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("it has format version %d, and this Hawser reads up to %d; upgrade Hawser", e.Version, FormatVersion)
}

// NoSuchRunError is the error for a run number that a history does not have.
type NoSuchRunError struct {
	Number int
	Kept   Range
}

func (e *NoSuchRunError) Error() string {
	return fmt.Sprintf("it has no run %d; it has %s", e.Number, e.Kept)
}
