package values

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
)

// downloadError means that a values file could not be downloaded.
type downloadError struct {
	url string
	err error
}

func (e *downloadError) Error() string { return e.url + ": " + e.err.Error() }
func (e *downloadError) Unwrap() error { return e.err }

// readError wraps the failure to read or parse a values file.
func readError(err error) error {
	helm3 := "failed to parse " + err.Error()
	if download, ok := errors.AsType[*downloadError](err); ok {
		helm3 = download.err.Error()
	} else if file, ok := errors.AsType[*fs.PathError](err); ok && file.Op == "open" {
		helm3 = err.Error()
	}
	return helmtext.WithHelm3Message(fmt.Errorf("cannot read values: %w", err), helm3)
}

// syntaxError is the error for an argument of --set or a similar flag. Unlike Helm's, it does not quote the value.
func syntaxError(flag, argument string) error {
	problem := MaskSetArgument(argument) +
		`: write KEY=VALUE, with \ before a comma in the value, and a key that fits the values given before it`
	return helmtext.WithHelm3Message(fmt.Errorf("failed parsing %s %s", flag, problem), "failed parsing "+flag+" data: "+problem)
}
