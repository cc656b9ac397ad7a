package change

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// changesInSecretFiles returns notes that list which paths change inside a Secret's YAML and JSON files, without
// showing any values.
func changesInSecretFiles(before, after object.Object) (notes []string) {
	const mostPaths = 20
	if before == nil || after.GroupKind() != object.Secret {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(after.Map("data"))) {
		if object.Equal(before.Get("data", key), after.Get("data", key)) {
			continue
		}
		was, is := secretFile(key, before), secretFile(key, after)
		if was == nil || is == nil {
			continue
		}
		var names []string
		for _, path := range object.DifferingPaths(was, is) {
			for i, step := range path {
				if mayBeCredential(step) {
					path[i] = redact.MaskText
				}
			}
			names = append(names, path.String())
		}
		if len(names) > mostPaths {
			names = append(names[:mostPaths], fmt.Sprintf("and %d more", len(names)-mostPaths))
		}
		notes = append(notes, fmt.Sprintf("inside %s: %s", key, cmp.Or(strings.Join(names, ", "), "only comments or layout")))
	}
	return notes
}

// secretFile parses one value of a Secret as a YAML or JSON mapping, and returns nil if it is not one. A single line
// that is not JSON is parsed only if its key looks like a file name, because it could be a password that contains a
// colon.
func secretFile(key string, secret object.Object) object.Object {
	content, _ := base64.StdEncoding.DecodeString(secret.String("data", key))
	named := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(key))
	if !named && !json.Valid(content) && !bytes.Contains(bytes.TrimSpace(content), []byte("\n")) {
		return nil
	}
	encoded, _ := yaml.YAMLToJSON(content)
	file, _ := object.Decode(encoded)
	return file
}

var (
	plainKey  = lazy.Regexp(`^[\w.-]*(:\d{1,5})?$`) // matches an identifier, or a host with an optional port
	longPart  = lazy.Regexp(`[A-Za-z0-9]{12,}`)
	camelCase = lazy.Regexp(`^[A-Z]?[a-z]{2,15}([A-Z]{1,5}[a-z]{2,15}|Id|In|On|To)*[A-Z]{0,5}$`)
)

// mayBeCredential reports whether a key inside a Secret's file might itself be secret. A file may use tokens as keys,
// and YAML parses "PASSWORD=a: b" as a mapping with the key "PASSWORD=a".
func mayBeCredential(key string) bool {
	const shortest = 12
	isRandom := func(part string) bool { return !camelCase().MatchString(part) }
	return !plainKey().MatchString(key) || slices.ContainsFunc(longPart().FindAllString(key, -1), isRandom) ||
		len(key) >= shortest && strings.ContainsAny(key, "0123456789") && !strings.Contains(key, ".")
}
