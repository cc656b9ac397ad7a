package module

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/engine/pod"
	"github.com/hawser-k8s/hawser/internal/store"
)

// The functions in this file are the Phrases of the plugins. Each returns what kubernetes.core says for an error,
// where that differs from Hawser's own message. test/differential compares them with the real collection.

// phrasedError is an error that a module raises itself, together with the phrase that kubernetes.core has for it.
type phrasedError struct {
	error
	phrase string
}

func (e *phrasedError) Unwrap() error { return e.error }

// attachedPhrases returns the phrase of a [phrasedError].
func attachedPhrases(err error) []string {
	if phrased, ok := errors.AsType[*phrasedError](err); ok {
		return []string{phrased.phrase}
	}
	return nil
}

// rejected returns the error of type E inside err, if the server rejected the request behind it.
func rejected[E error](err error) (E, bool) {
	typed, ok := errors.AsType[E](err)
	return typed, ok && task.HTTPErrorIn(err).Code != 0
}

func readPhrases(err error) []string {
	if _, ok := rejected[*store.ReadError](err); ok {
		return []string{fmt.Sprintf("Exception '%d", task.HTTPErrorIn(err).Code)}
	}
	return nil
}

func jsonPatchPhrases(err error) []string {
	if read, ok := errors.AsType[*store.ReadError](err); ok {
		return []string{fmt.Sprintf("%s %s: Failed to retrieve requested object", read.Ref.Kind, read.Ref.Name)}
	}
	return attachedPhrases(err)
}

func scalePhrases(err error) []string {
	if _, ok := rejected[*edit.Error](err); ok {
		return []string{"Scale request failed"}
	}
	return attachedPhrases(err)
}

// NodeErrorPhrases returns what kubernetes.core says when it cannot read or patch a node.
func NodeErrorPhrases(err error) []string {
	if read, ok := rejected[*store.ReadError](err); ok {
		return []string{fmt.Sprintf("Failed to retrieve node '%s' due to: %s", read.Ref.Name, http.StatusText(task.HTTPErrorIn(err).Code))}
	}
	if _, ok := rejected[*edit.Error](err); ok {
		return []string{"Failed to patch node due to"}
	}
	return attachedPhrases(err)
}

func execPhrases(err error) []string {
	if code := task.HTTPErrorIn(err).Code; code != 0 {
		return []string{fmt.Sprintf("Handshake status %d %s", code, http.StatusText(code))}
	}
	return nil
}

func cpPhrases(err error) []string {
	if read, ok := errors.AsType[*store.ReadError](err); ok {
		ref := read.Ref
		return []string{fmt.Sprintf("Namespace=%s Kind=%s Name=%s: Failed requested object", ref.Namespace, ref.Kind, ref.Name)}
	}
	if exec, ok := errors.AsType[*pod.ExecError](err); ok {
		phrase := fmt.Sprintf("Error while running/parsing from pod %s/%s", exec.Container.Namespace, exec.Container.Pod)
		return append([]string{phrase}, execPhrases(err)...)
	}
	return nil
}

func k8sLookupPhrases(err error) []string {
	if cluster.IsNotServed(err) {
		return []string{"No matches found for"}
	}
	return attachedPhrases(err)
}
