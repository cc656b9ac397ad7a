// Package recording keeps a named history in a cluster. It stores each write of a run before the write is sent, holds the
// history's lock meanwhile, and reads the runs back.
//
// A run has one Secret with its [history.Run], and more Secrets with the parts of its batches of entries.
package recording

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
	"github.com/hawser-k8s/hawser/internal/store"
)

// The labels of a history's Secrets. Every format version keeps them, so that any release can number and prune the runs.
const (
	historyLabel = "hawser.dev/history"       // the history's name
	runLabel     = "hawser.dev/history-run"   // the run's number
	idLabel      = "hawser.dev/history-id"    // the run's ID
	batchLabel   = "hawser.dev/history-batch" // the ID of the batch of which the Secret has a part; a run's own Secret lacks it
)

const concurrentWrites = 32

var secrets = object.MustBuiltinResource(object.Secret)

// History is a named history in one cluster.
type History struct {
	// Store must write to the real cluster, without a guard or a journal.
	Store *store.Store
	Name  history.Name
}

// NewID returns a random ID that is valid in names and labels.
func NewID() string {
	const length = 12
	return strings.ToLower(rand.Text()[:length])
}

func (h History) secretName(run history.Run, suffixes ...string) string {
	return strings.Join(append([]string{"hawser.history", h.Name.Name, strconv.Itoa(run.Number)}, suffixes...), ".")
}

func (h History) newSecret(name string, run history.Run, data map[string][]byte) object.Object {
	secret := object.Object{"apiVersion": "v1", "kind": object.Secret, "type": object.HistorySecretType, "metadata": map[string]any{
		"namespace": h.Name.Namespace, "name": name,
		"labels": map[string]any{historyLabel: h.Name.Name, runLabel: strconv.Itoa(run.Number), idLabel: run.ID},
	}}
	setData(secret, "version", []byte(strconv.Itoa(history.FormatVersion)))
	for key, value := range data {
		setData(secret, key, value)
	}
	return secret
}

func setData(secret object.Object, key string, value []byte) {
	secret.Set(base64.StdEncoding.EncodeToString(value), "data", key)
}

func dataOf(secret object.Object, key string) []byte {
	decoded, _ := base64.StdEncoding.DecodeString(secret.String("data", key)) // The server stores only valid base64.
	return decoded
}

// numberIn returns the number under a key of a Secret, or 0.
func numberIn(secret object.Object, key string) int {
	number, _ := strconv.Atoi(string(dataOf(secret, key)))
	return number
}

func runNumberOf(secret object.Object) int {
	number, _ := strconv.Atoi(secret.Label(runLabel))
	return number
}

func checkVersion(secret object.Object) error {
	switch version := numberIn(secret, "version"); {
	case version > history.FormatVersion:
		return &history.NewerFormatError{Version: version}
	case version < 1:
		return history.ErrDamaged
	}
	return nil
}

// list returns the history's Secrets that also match more label selectors.
func (h History) list(ctx context.Context, metadataOnly bool, selectors ...string) ([]object.Object, error) {
	selector := strings.Join(append(selectors, historyLabel+"="+h.Name.Name), ",")
	return h.Store.Find(ctx, secrets, cluster.Query{Namespace: h.Name.Namespace, LabelSelector: selector, MetadataOnly: metadataOnly})
}

// runSecrets returns the Secret of each run, sorted by the run's number.
func (h History) runSecrets(ctx context.Context) ([]object.Object, error) {
	found, err := h.list(ctx, false, "!"+batchLabel)
	slices.SortFunc(found, func(a, b object.Object) int { return runNumberOf(a) - runNumberOf(b) })
	return found, err
}

func (h History) write(ctx context.Context, m mutation.Mutation) error {
	m.IsBookkeeping = true
	_, err := h.Store.Write(ctx, m)
	return err
}

// storeBatch stores a batch and returns its ID. The first part is written last, so a batch whose writer was killed halfway
// has no first part, and is ignored.
func (h History) storeBatch(ctx context.Context, run history.Run, b history.Batch) (id string, _ error) {
	encoded, err := b.Encode()
	if err != nil {
		return "", err
	}
	id = NewID()
	chunks := slices.Collect(slices.Chunk(encoded, history.MaxPartSize))
	parts := make([]object.Object, len(chunks))
	for i, chunk := range chunks {
		data := map[string][]byte{"part": []byte(strconv.Itoa(i + 1)), "parts": []byte(strconv.Itoa(len(chunks))), "content": chunk}
		parts[i] = h.newSecret(h.secretName(run, id, strconv.Itoa(i+1)), run, data)
		parts[i].Set(id, "metadata", "labels", batchLabel)
	}
	create := func(part object.Object) (struct{}, error) {
		return struct{}{}, h.write(ctx, mutation.NewCreate(secrets, part, mutation.Options{}))
	}
	const atOnce = 4
	if _, err = parallel.Map(parts[1:], atOnce, create); err == nil {
		_, err = create(parts[0])
	}
	return id, err
}

func (h History) deleteAll(ctx context.Context, found []object.Object) error {
	_, err := parallel.Map(found, concurrentWrites, func(secret object.Object) (struct{}, error) {
		if err := h.write(ctx, mutation.NewDelete(secrets, secret, metav1.DeleteOptions{})); err != nil && !apierrors.IsNotFound(err) {
			return struct{}{}, fmt.Errorf("cannot delete the Secret %s/%s: %w", secret.Namespace(), secret.Name(), err)
		}
		return struct{}{}, nil
	})
	return err
}
