// Package text reads files as people save them, and is the one place that bounds their size.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxSize bounds one manifest, values file, kubeconfig or download.
const MaxSize = 64 << 20

// ErrTooLarge is the refusal of an input past MaxSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB; split it into several files", MaxSize>>20)

// Overlay holds, by path, the content of files that Ansible decrypted, so that no clear text has
// to be written to disk. A nil Overlay reads the disk alone.
type Overlay map[string][]byte

// ReadFile returns a file's content as clean UTF-8. Errors name the file.
func (o Overlay) ReadFile(path string) ([]byte, error) {
	if data, ok := o[path]; ok {
		return Read(path, bytes.NewReader(data))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: %w", path, ErrTooLarge)
	}
	return Read(path, file)
}

// Read returns a stream's content as UTF-8 with no byte-order mark. Errors start with name.
func Read(name string, r io.Reader) ([]byte, error) {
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
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return nil, errors.New("it is UTF-16 but ends in half a character; save it again as UTF-8")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// Files joined with cat keep their marks, each at the start of a line.
	if joined := []byte("\n\ufeff"); bytes.Contains(data, joined) {
		data = bytes.ReplaceAll(data, joined, []byte("\n"))
	}
	if bytes.HasPrefix(data, []byte("$ANSIBLE_VAULT;")) {
		return nil, errors.New("it is encrypted with Ansible Vault, which only the controller can open; pass its content with the file lookup, or decrypt it")
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", firstInvalidLine(data))
	}
	return data, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero half of a first ASCII character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

func firstInvalidLine(data []byte) int {
	number := 1
	for line := range bytes.Lines(data) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return number
}
