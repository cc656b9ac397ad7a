package drain

import (
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PodListError means that a node's pods could not be listed.
type PodListError struct {
	Node string
	Err  error
}

func (e *PodListError) Error() string {
	return fmt.Sprintf("cannot list the pods of node %s: %v", e.Node, e.Err)
}
func (e *PodListError) Unwrap() error { return e.Err }

// PodsLeftError means that a drain did not remove every pod. Its message names the pods, starting with those whose
// removal the server rejected.
type PodsLeftError struct {
	FirstRejected object.Ref // zero if the pods were only slow to terminate
	message       string
	cause         error // the server's error for FirstRejected
}

func (e *PodsLeftError) Error() string { return e.message }
func (e *PodsLeftError) Unwrap() error { return e.cause }
