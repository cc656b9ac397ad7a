// Package text reads and writes users' text files. It handles byte-order marks and UTF-16, limits the size of input,
// and writes atomically.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size limit, in bytes, of one manifest, values file, kubeconfig or download.
const MaxSize = 64 << 20

// ErrTooLarge is the error for input that is larger than MaxSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB; split it into several files", MaxSize>>20)

var errEncrypted = errors.New("it is encrypted with Ansible Vault, which only the controller can open; " +
	"pass its content with the file lookup, or decrypt it")

// DecryptedFiles maps the paths of Ansible Vault files to their decrypted content, so that no plaintext has to be
// written to disk. Other paths are read from the disk, and a nil map is valid.
type DecryptedFiles map[string][]byte

// ReadFile returns a file's content as UTF-8 without a byte-order mark. Errors include the file's name.
func (o DecryptedFiles) ReadFile(path string) ([]byte, error) {
	if data, ok := o[path]; ok {
		return ReadAsUTF8(path, bytes.NewReader(data))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: %w", path, ErrTooLarge)
	}
	return ReadAsUTF8(path, file)
}

// ReadAsUTF8 returns a stream's content as UTF-8 with no byte-order mark. Errors start with name.
func ReadAsUTF8(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err == nil {
		data, err = decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func decode(data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	// Files that were joined with cat keep their byte-order marks, each at the start of a line.
	if joined := []byte("\n\ufeff"); bytes.Contains(data, joined) {
		data = bytes.ReplaceAll(data, joined, []byte("\n"))
	}
	if bytes.HasPrefix(data, []byte("$ANSIBLE_VAULT;")) {
		return nil, errEncrypted
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not valid UTF-8 text; save the file as UTF-8", number)
		}
	}
	return data, nil
}
