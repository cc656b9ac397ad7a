package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// AppendHashToName appends a hash of a ConfigMap's or a Secret's content to its name or generateName. The hash must
// equal the one that kubernetes.core computes, or switching to Hawser would restart every pod that mounts the object.
// That hash ignores stringData and binaryData, so an object that uses them gets a warning.
func AppendHashToName(o object.Object, warn func(string)) {
	nameKey := "name"
	if o.Name() == "" {
		nameKey = "generateName"
	}
	name := o.String("metadata", nameKey)
	hashed := map[string]any{"data": "", "kind": o.Kind(), nameKey: name}
	if o.Kind() == "Secret" {
		hashed["type"] = ""
	}
	for _, key := range []string{"data", "type"} {
		if value, given := o[key]; given && hashed[key] != nil {
			hashed[key] = value
		}
	}
	sum := sha256.Sum256(object.CanonicalJSON(hashed))
	suffix := strings.NewReplacer("0", "g", "1", "h", "3", "k", "a", "m", "e", "t").Replace(hex.EncodeToString(sum[:5]))
	o.Set(name+"-"+suffix, "metadata", nameKey)
	for _, key := range []string{"stringData", "binaryData"} {
		if len(o.Map(key)) > 0 {
			warn(fmt.Sprintf("%s: the hash in its name ignores %s, so a change there keeps the name; use data", o.Ref(), key))
		}
	}
}
