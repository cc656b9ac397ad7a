package task

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// The tasks of a plan pass on, in their host's book, the secrets that they have met. A later task may
// copy one into an object whose diff is shown.
const (
	secretKey = "secret/"
	// A longer value is a file, and the credentials in it are passed on by themselves.
	longestPassedOn = 256
)

func (t *Task) recallSecrets() error {
	book, err := t.hostBook()
	for _, key := range book.Keys(secretKey) {
		t.Secrets().Import(secret.Export{Distinct: []string{strings.TrimPrefix(key, secretKey)}})
	}
	t.state.secrets = book
	return err
}

func (t *Task) passOnSecrets() {
	if t.state.secrets == nil {
		return
	}
	for _, value := range t.Secrets().Known().Distinct {
		if len(value) <= longestPassedOn && !t.state.secrets.Get(secretKey+value, new(bool)) {
			t.state.secrets.Put(secretKey+value, true)
		}
	}
}
