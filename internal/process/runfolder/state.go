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

// RunState is one file of the folder: JSON values by key, of which the latest counts. Each task appends
// one sealed frame, and a value is decoded only when it is asked for. The nil RunState is empty and
// keeps nothing. It is safe for concurrent use.
type RunState struct {
	name   string
	cipher cipher.AEAD
	turn   *flock.Flock // nil on a managed host
	kept   bool         // the task holds the turn until the Folder is closed
	unsent []byte       // on a managed host, the frames for the controller to append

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

func unseal(name string, c Carried) (*RunState, error) {
	aead, err := newCipher(c.Key)
	if err != nil {
		return nil, err
	}
	s := &RunState{name: name, cipher: aead, values: map[string][]byte{}, added: map[string]any{}}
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

// plain keeps a key, which may hold an object's name, from ending its line.
var plain = strings.NewReplacer("\n", `\n`, "\x00", `\0`)

func (s *RunState) seal() []byte {
	var lines []byte
	for key, value := range s.added {
		encoded, _ := json.Marshal(value) // The values are plain data.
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

// Get decodes into a value what an earlier task put under a key, and reports whether there is any.
func (s *RunState) Get(key string, into any) bool {
	if s == nil {
		return false
	}
	encoded, found := s.values[plain.Replace(key)]
	return found && kjson.Unmarshal(encoded, into) == nil
}

// Keys returns those of earlier tasks that have a prefix, in order.
func (s *RunState) Keys(prefix string) []string {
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

// IsEmpty reports whether no earlier task has put anything in the state.
func (s *RunState) IsEmpty() bool { return s == nil || len(s.values) == 0 }

// ReadOnly returns the state as one that drops what is put in it.
func (s *RunState) ReadOnly() *RunState { return &RunState{values: s.values, added: map[string]any{}} }

// Put leaves a value for later tasks. It is encoded by Save, or when the Folder is closed.
func (s *RunState) Put(key string, value any) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.added[plain.Replace(key)] = value
}

// Discard drops what has been put and not saved.
func (s *RunState) Discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.added)
}

// Save adds to the file what has been put, so that Get finds it and a killed task does not lose it.
// It must not be called at the same time as Get.
func (s *RunState) Save() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	sealed := s.seal()
	if s.turn == nil || len(sealed) == 0 {
		s.unsent = append(s.unsent, sealed...)
		return nil
	}
	if err := await(context.Background(), s.turn); err != nil {
		return err
	}
	err := appendWhole(s.turn.Path(), sealed)
	if !s.kept {
		err = errors.Join(err, s.turn.Close())
	}
	return err
}

// appendWhole takes back the part that a full disk has accepted, which would make the file unreadable.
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
