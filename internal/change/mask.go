package change

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/object"
)

// Masked stands for a Secret's value. It says nothing of the value, not even its length.
const Masked = "***"

// mask hides the values of two states of a Secret, in a way that shows which keys changed.
func mask(before, after object.Object) {
	var paths []object.Path
	for _, secret := range []object.Object{before, after} {
		for _, field := range []string{"data", "stringData"} {
			if secret[field] != nil && secret.Map(field) == nil {
				secret[field] = Masked
			}
			for key := range secret.Map(field) {
				paths = append(paths, object.Path{field, key})
			}
		}
		// Other tools keep a copy of the whole object in an annotation, as kubectl does.
		for key, value := range secret.Map("metadata", "annotations") {
			if s, _ := value.(string); strings.Contains(s, `"data"`) || strings.Contains(s, `"stringData"`) {
				paths = append(paths, object.Path{"metadata", "annotations", key})
			}
		}
	}
	for _, path := range paths {
		old, had := before.Lookup(path...)
		current, has := after.Lookup(path...)
		oldMask, newMask := Masked, Masked
		if had && has && !object.Equal(old, current) {
			oldMask, newMask = Masked+" (before)", Masked+" (after)"
		}
		if had {
			before.Set(oldMask, path...)
		}
		if has {
			after.Set(newMask, path...)
		}
	}
}

// SecretValues returns every spelling in which the values of these objects could appear in a
// message. Objects that are not Secrets have none.
func SecretValues(objects ...object.Object) []string {
	var values []string
	for _, o := range objects {
		if o.GroupKind() != object.Secret {
			continue
		}
		object.Rewrite([]any{o["data"], o["stringData"]}, func(scalar any) any {
			value, isString := scalar.(string)
			if !isString && scalar != nil {
				value = string(object.Canonical(scalar))
			}
			values = append(values, value, base64.StdEncoding.EncodeToString([]byte(value)))
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
				values = append(values, string(decoded))
			}
			return scalar
		})
	}
	return values
}

// Scrub replaces secret values in a message, also where it quotes or escapes them. A value of
// under four bytes is replaced only in quotes, or the message would be lost with it.
func Scrub(message string, values []string) string {
	const shortest = 4
	var spellings []string
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortest {
			quoted, canonical := strconv.Quote(value), string(object.Canonical(value))
			twice := strconv.Quote(canonical[1 : len(canonical)-1])
			spellings = append(spellings, value, quoted[1:len(quoted)-1], canonical[1:len(canonical)-1], twice[1:len(twice)-1])
		} else if value != "" {
			spellings = append(spellings, `"`+value+`"`, `\"`+value+`\"`)
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, spelling := range spellings {
		message = strings.ReplaceAll(message, spelling, Masked)
	}
	return message
}
