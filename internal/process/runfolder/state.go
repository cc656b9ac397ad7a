package runfolder

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// SharedValues is a key-value store of JSON values in one encrypted file, shared by the tasks of a run. Each task appends
// its changes, and the latest value of a key wins. A nil SharedValues is empty and discards writes. It is safe for
// concurrent use.
type SharedValues struct {
	name      string
	cipher    cipher.AEAD
	lock      *flock.Flock // the lock on the file; nil on a managed host
	holdsLock bool         // the lock is held until the Folder is closed
	unsent    []byte       // on a managed host, the data for the controller to append

	mu     sync.Mutex
	values map[string][]byte
	added  map[string]any
}

const lengthSize = 4

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func decryptState(name string, c FileSentToHost) (*SharedValues, error) {
	aead, err := newCipher(c.Key)
	if err != nil {
		return nil, err
	}
	s := &SharedValues{name: name, cipher: aead, values: map[string][]byte{}, added: map[string]any{}}
	damaged := fmt.Errorf("the run's state %s is damaged, as by a full disk or a killed task; run the playbook again", name)
	for rest := c.Content; len(rest) > 0; {
		if len(rest) < lengthSize || len(rest)-lengthSize < int(binary.BigEndian.Uint32(rest)) {
			return nil, damaged
		}
		end := lengthSize + int(binary.BigEndian.Uint32(rest))
		frame := rest[lengthSize:end]
		lines, err := s.cipher.Open(frame[:0], nil, frame, nil)
		if err != nil {
			return nil, damaged
		}
		for line := range bytes.Lines(lines) {
			key, value, _ := bytes.Cut(line, []byte{0})
			s.values[string(key)] = value
		}
		rest = rest[end:]
	}
	return s, nil
}

// keyEscaper escapes newlines and NUL bytes in a key, which may contain an object's name, because the file uses them as
// separators.
var keyEscaper = strings.NewReplacer("\n", `\n`, "\x00", `\0`)

func (s *SharedValues) encryptAdditions() []byte {
	var lines []byte
	for key, value := range s.added {
		encoded, _ := json.Marshal(value) // The values are plain data, so encoding them cannot fail.
		lines = append(append(append(append(lines, key...), 0), encoded...), '\n')
		s.values[key] = encoded
	}
	clear(s.added)
	if len(lines) == 0 {
		return nil
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(lines)+s.cipher.Overhead()))
	return s.cipher.Seal(frame, nil, lines, nil)
}

// Get decodes the saved value of a key into into, and reports whether the key exists.
func (s *SharedValues) Get(key string, into any) bool {
	if s == nil {
		return false
	}
	encoded, found := s.values[keyEscaper.Replace(key)]
	return found && kjson.Unmarshal(encoded, into) == nil
}

// Keys returns the saved keys that start with a prefix, sorted.
func (s *SharedValues) Keys(prefix string) []string {
	if s == nil {
		return nil
	}
	var keys []string
	for key := range s.values {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// IsEmpty reports whether no task has saved any value in the state.
func (s *SharedValues) IsEmpty() bool { return s == nil || len(s.values) == 0 }

// WithoutSaving returns a view of the state whose writes never reach the file.
func (s *SharedValues) WithoutSaving() *SharedValues {
	return &SharedValues{values: s.values, added: map[string]any{}}
}

// Put sets a value for later tasks to read. The value is encoded only by Save, or when the Folder is closed.
func (s *SharedValues) Put(key string, value any) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.added[keyEscaper.Replace(key)] = value
}

// DiscardUnsaved drops the values that were Put and not yet saved.
func (s *SharedValues) DiscardUnsaved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.added)
}

// Save appends the values that were Put to the file, so that Get finds them and they survive if the task is killed. It
// must not be called concurrently with Get.
func (s *SharedValues) Save() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	sealed := s.encryptAdditions()
	if s.lock == nil || len(sealed) == 0 {
		s.unsent = append(s.unsent, sealed...)
		return nil
	}
	if err := acquire(context.Background(), s.lock); err != nil {
		return err
	}
	err := appendWhole(s.lock.Path(), sealed)
	if !s.holdsLock {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}

// appendWhole appends to a file. If a full disk accepts only part of the content, it truncates that part, which would
// make the whole file unreadable.
func appendWhole(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	written, err := file.Write(content)
	if info, unknown := file.Stat(); err != nil && unknown == nil {
		err = errors.Join(err, file.Truncate(info.Size()-int64(written)))
	}
	return errors.Join(err, file.Close())
}
