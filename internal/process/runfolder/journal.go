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

// journalName is the file to which the Ansible callback and every engine process append their records. Each line has a
// label, a space, and one record in base64, encrypted with a key derived from the label. So a managed host's key opens
// only its own records, and a line truncated by a full disk does not damage other lines.
const journalName = "journal"

// JournalWriter appends records to the run's journal. It is not safe for concurrent use.
type JournalWriter struct {
	label  string
	cipher cipher.AEAD
	file   *os.File     // nil on a managed host
	open   *flock.Flock // a shared lock held until Close, so that a reader can wait for all writers
	unsent []byte
}

// OpenJournal returns a writer that appends journal records under a label. On a managed host, the label's key comes
// with the request.
func (f *Folder) OpenJournal(label string) (w *JournalWriter, err error) {
	w = &JournalWriter{label: label}
	key := f.SentFiles[journalName].Key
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

// Append encrypts one record and adds it to the journal.
func (w *JournalWriter) Append(record []byte) error {
	line := base64.StdEncoding.AppendEncode([]byte("\n"+w.label+" "), w.cipher.Seal(nil, nil, record, nil))
	if w.file == nil {
		w.unsent = append(w.unsent, line...)
		return nil
	}
	_, err := w.file.Write(line)
	return err
}

// Close releases the journal. On a managed host it returns the written lines, for the controller to append.
func (w *JournalWriter) Close() (unsent []byte, err error) {
	if w.file == nil {
		return w.unsent, nil
	}
	return nil, errors.Join(w.file.Close(), w.open.Close())
}

// AwaitJournalWriters waits until no process has the journal open for writing. It returns false if that takes longer than
// patience.
func (f *Folder) AwaitJournalWriters(patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(filepath.Join(f.Path, journalName))
	defer func() { _ = lock.Close() }()
	return acquire(ctx, lock) == nil
}

// ReadJournal returns the decrypted records in the order in which they were appended, and the number of damaged lines.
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
		// Invalid base64 also fails to decrypt, and is counted as damaged below.
		sealed, _ := base64.StdEncoding.AppendDecode(nil, text)
		if record, err := ciphers[string(label)].Open(sealed[:0], nil, sealed, nil); err == nil {
			records = append(records, record)
		} else {
			damaged++
		}
	}
	return records, damaged, nil
}
