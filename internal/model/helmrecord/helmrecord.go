// Package helmrecord reads and edits the Secrets and ConfigMaps in which Helm stores the revisions of a release, without linking
// Helm.
package helmrecord

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Is reports whether an object is a Secret or ConfigMap in which Helm stores a release revision.
func Is(o object.Object) bool {
	isStorage := o.GroupKind() == object.Secret || o.GroupKind() == "ConfigMap"
	return isStorage && o.Label("owner") == "helm" && strings.HasPrefix(o.Name(), "sh.helm.release.")
}

// JSON returns the text of the revision that a record stores, or nil if it cannot be decoded.
func JSON(record object.Object) []byte {
	content, _ := io.ReadAll(open(record))
	return content
}

// Decode returns the revision that a record stores, or nil if it cannot be decoded.
func Decode(record object.Object) object.Object {
	revision, _ := object.Decode(JSON(record))
	return revision
}

// DeployedAt returns the time at which a record's revision was started, as Helm wrote it, or "" if it cannot be decoded.
// The time tells two revisions of one number apart, as after an uninstall and an install. Helm writes it before the chart,
// so the chart is not decompressed.
func DeployedAt(record object.Object) string {
	decoder := json.NewDecoder(open(record))
	for _, err := decoder.Token(); err == nil; {
		var key, value any
		if key, err = decoder.Token(); err == nil {
			err = decoder.Decode(&value)
		}
		if info, isMapping := value.(map[string]any); key == "info" && isMapping {
			return object.Object(info).String("last_deployed")
		}
	}
	return ""
}

// WithStatus returns a copy of a record whose revision has another status.
func WithStatus(record object.Object, status string) object.Object {
	revision := Decode(record)
	if revision == nil || record.Label("status") == status { // Helm cannot use a damaged record, whatever its status.
		return record
	}
	revision.Set(status, "info", "status")
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(object.CanonicalJSON(revision)) // Writing to a bytes.Buffer never fails.
	_ = writer.Close()
	encoded := base64.StdEncoding.EncodeToString(zipped.Bytes())
	if record.GroupKind() == object.Secret {
		encoded = base64.StdEncoding.EncodeToString([]byte(encoded))
	}
	record = record.Copy()
	record.Set(encoded, "data", "release")
	record.Set(status, "metadata", "labels", "status")
	return record
}

// open returns a reader of a record's JSON, which is empty if the record is damaged. Helm stores gzipped JSON in base64,
// and a Secret adds another layer of base64.
func open(record object.Object) io.Reader {
	encoded := base64.NewDecoder(base64.StdEncoding, strings.NewReader(record.String("data", "release")))
	if record.GroupKind() == object.Secret {
		encoded = base64.NewDecoder(base64.StdEncoding, encoded)
	}
	unzipped, err := gzip.NewReader(encoded)
	if err != nil {
		return &bytes.Buffer{}
	}
	return unzipped
}
