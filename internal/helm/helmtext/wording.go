package helmtext

import (
	"slices"
	"strings"
)

// ErrorWithHelm3Message is an error of Hawser's for which Helm 3 has other words.
type ErrorWithHelm3Message interface {
	error
	// Helm3Message returns what Helm 3 would say in place of the whole of Error().
	Helm3Message() string
}

// WithHelm3Message returns err with the message that Helm 3 gives for the same failure attached.
func WithHelm3Message(err error, message string) error { return &wordedError{err, message} }

type wordedError struct {
	error
	helm3 string
}

func (e *wordedError) Helm3Message() string { return e.helm3 }
func (e *wordedError) Unwrap() error        { return e.error }

// Helm3ErrorMessage returns the message that the helm 3 command would print for an error. Each [ErrorWithHelm3Message]
// error in its tree, from the outermost in, is replaced by its Helm 3 message. Then the messages of Helm 4 are replaced
// by Helm 3's.
func Helm3ErrorMessage(err error) string {
	message := err.Error()
	for _, worded := range wordedErrorsIn(err, nil) {
		message = strings.Replace(message, worded.Error(), worded.Helm3Message(), 1)
	}
	return inHelm3Words(message)
}

// wordedErrorsIn appends the [ErrorWithHelm3Message] errors in err's tree to found. An error that is in the tree twice
// is added once.
func wordedErrorsIn(err error, found []ErrorWithHelm3Message) []ErrorWithHelm3Message {
	//nolint:errorlint // This function walks the tree itself.
	if worded, ok := err.(ErrorWithHelm3Message); ok && !slices.Contains(found, worded) {
		found = append(found, worded)
	}
	switch wrapper := err.(type) { //nolint:errorlint // As above.
	case interface{ Unwrap() error }:
		found = wordedErrorsIn(wrapper.Unwrap(), found)
	case interface{ Cause() error }:
		found = wordedErrorsIn(wrapper.Cause(), found)
	case interface{ Unwrap() []error }:
		for _, cause := range wrapper.Unwrap() {
			found = wordedErrorsIn(cause, found)
		}
	}
	return found
}
