package object

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ErrNewerFormat is the error for data that Hawser stored in the cluster with a format version that this release cannot
// read.
var ErrNewerFormat = errors.New("a newer Hawser wrote it; upgrade Hawser")

const (
	packedVersion    = "v1:"
	maxUnpackedBytes = 64 << 20
)

// CompressToText encodes data that Hawser stores in an annotation or a ConfigMap, as "v1:" followed by gzipped JSON in
// base64.
func CompressToText(record Object) string {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(CanonicalJSON(record)) // Writing to a bytes.Buffer never fails.
	_ = writer.Close()
	return packedVersion + base64.StdEncoding.EncodeToString(compressed.Bytes())
}

// DecompressFromText decodes the text that [CompressToText] returns.
func DecompressFromText(packed string) (Object, error) {
	encoded, known := strings.CutPrefix(packed, packedVersion)
	if version, _, found := strings.Cut(packed, ":"); !known && found && strings.HasPrefix(version, "v") {
		return nil, ErrNewerFormat
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	var content []byte
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(reader, maxUnpackedBytes))
	}
	var record Object
	if err == nil {
		record, err = Decode(content)
	}
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return record, nil
}
