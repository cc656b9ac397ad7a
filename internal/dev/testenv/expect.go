package testenv

import "github.com/hawser-k8s/hawser/internal/dev/expect"

// T is the part of a test that assertions need.
type T = expect.T

// The assertions of package expect are repeated here, so that an end-to-end test needs only one import.
var (
	Must      = expect.Must
	Equal     = expect.Equal
	Contains  = expect.Contains
	Lacks     = expect.Lacks
	JSON      = expect.JSON
	Documents = expect.Documents
	YAML      = expect.YAML
)
