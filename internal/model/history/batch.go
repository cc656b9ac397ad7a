package history

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// MaxPartSize is the size of the parts into which a Batch is split. A Secret may hold 1 MiB.
const MaxPartSize = 768 << 10

// maxBatchSize limits a decompressed Batch, so that a forged record cannot exhaust the memory.
const maxBatchSize = 2 << 30

// Batch is a group of entries and results that are stored together. While a run goes on, each call stores batches of its
// own. At the end they are replaced by one final Batch with all the run's entries.
type Batch struct {
	// Call is the [Source.Call] of the entries and results, and Number counts the batches that the call has stored before
	// this one, so that a missing batch is noticed. Neither is set in a final Batch.
	Call    string   `json:"call,omitempty"`
	Number  int      `json:"number,omitempty"`
	Entries []Entry  `json:"entries,omitempty"`
	Results []Result `json:"results,omitempty"`
	// Secrets are the secret values that occur in the entries outside the data of Secrets, so that reports can mask them.
	Secrets []string `json:"secrets,omitempty"`
	// Report is what the run's report says besides the changes, such as the failures. Only a final Batch has it.
	Report json.RawMessage `json:"report,omitempty"`
}

// Encode returns the batch as gzipped JSON.
func (b Batch) Encode() ([]byte, error) {
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // The level is valid, so this cannot fail.
	if err := json.NewEncoder(writer).Encode(b); err != nil {
		return nil, err
	}
	err := writer.Close()
	return compressed.Bytes(), err
}

// DecodeBatch parses what [Batch.Encode] returns. The checksum of gzip shows any damage.
func DecodeBatch(encoded []byte) (b Batch, _ error) {
	reader, err := gzip.NewReader(bytes.NewReader(encoded))
	if err != nil {
		return b, ErrDamaged
	}
	content, err := io.ReadAll(io.LimitReader(reader, maxBatchSize))
	if err != nil || kjson.Unmarshal(content, &b) != nil {
		return Batch{}, ErrDamaged
	}
	return b, nil
}
