package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/object"
)

// conceal hides credentials in an encoded result, with the words that Ansible uses. Decoding a
// large result again is slow, so that happens only if one is really in it.
func conceal(encoded []byte, secrets []string) []byte {
	secrets = slices.DeleteFunc(secrets, func(secret string) bool {
		quoted, _ := json.Marshal(secret)
		return secret == "" || !bytes.Contains(encoded, quoted[1:len(quoted)-1])
	})
	if len(secrets) == 0 {
		return encoded
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var result any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&result) // It has just been encoded.
	encoded, _ = json.Marshal(object.Rewrite(result, func(scalar any) any {
		s, isString := scalar.(string)
		if !isString {
			return scalar
		}
		if slices.Contains(secrets, s) {
			return "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
		}
		for _, secret := range secrets {
			s = strings.ReplaceAll(s, secret, "********")
		}
		return s
	}))
	return encoded
}
