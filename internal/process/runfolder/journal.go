package runfolder

import (
	"bytes"
	"context"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The journal is one file that the callback and every engine append to. Each record is a line with a
// label, a space, and the record in base64, sealed with the label's own key. So an engine on a managed
// host gets a key that opens only its own records, and a line that a full disk has cut short spoils no other.
const journalName = "journal"

// JournalWriter appends records to the run's journal. It is not safe for concurrent use.
type JournalWriter struct {
	label  string
	cipher cipher.AEAD
	file   *os.File     // nil on a managed host
	open   *flock.Flock // held until Close, so that a reader can wait for the writers
	unsent []byte
}

// OpenJournal returns a writer of records under a label. On a managed host, the label's key comes with the request.
func (f *Folder) OpenJournal(label string) (w *JournalWriter, err error) {
	w = &JournalWriter{label: label}
	key := f.Carried[journalName].Key
	if f.Path != "" {
		key = f.keyOf(journalName + " " + label)
	}
	if w.cipher, err = newCipher(key); err != nil || f.Path == "" {
		return w, err
	}
	w.open = flock.New(filepath.Join(f.Path, journalName))
	if err := w.open.RLock(); err != nil {
		return nil, err
	}
	w.file, err = os.OpenFile(w.open.Path(), os.O_WRONLY|os.O_APPEND, 0)
	return w, err
}

// Append adds one record.
func (w *JournalWriter) Append(record []byte) error {
	line := base64.StdEncoding.AppendEncode([]byte("\n"+w.label+" "), w.cipher.Seal(nil, nil, record, nil))
	if w.file == nil {
		w.unsent = append(w.unsent, line...)
		return nil
	}
	_, err := w.file.Write(line)
	return err
}

// Close returns, on a managed host, the lines for the controller to append.
func (w *JournalWriter) Close() (unsent []byte, err error) {
	if w.file == nil {
		return w.unsent, nil
	}
	return nil, errors.Join(w.file.Close(), w.open.Close())
}

// AwaitWriters waits until no engine has the journal open, and reports whether that came about in time.
func (f *Folder) AwaitWriters(patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(filepath.Join(f.Path, journalName))
	defer func() { _ = lock.Close() }()
	return await(ctx, lock) == nil
}

// ReadJournal returns the records in the order of their appending, and how many lines were damaged.
func (f *Folder) ReadJournal() (records [][]byte, damaged int, err error) {
	content, err := os.ReadFile(filepath.Join(f.Path, journalName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fmt.Errorf("cannot read the run's journal: %w", err)
	}
	ciphers := map[string]cipher.AEAD{}
	for line := range bytes.FieldsFuncSeq(content, func(r rune) bool { return r == '\n' }) {
		label, text, _ := bytes.Cut(line, []byte(" "))
		if ciphers[string(label)] == nil {
			if ciphers[string(label)], err = newCipher(f.keyOf(journalName + " " + string(label))); err != nil {
				return nil, 0, err
			}
		}
		sealed, _ := base64.StdEncoding.AppendDecode(nil, text) // What is not base64 does not open either.
		if record, err := ciphers[string(label)].Open(sealed[:0], nil, sealed, nil); err == nil {
			records = append(records, record)
		} else {
			damaged++
		}
	}
	return records, damaged, nil
}
