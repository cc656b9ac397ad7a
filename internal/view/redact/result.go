package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// Conceal keeps credentials out of a whole result, failed or not, as Ansible does for a no_log option.
func (r *Redactor) Conceal(credentials ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noLog = append(r.noLog, credentials...)
}

// MessageWithoutCredentials is Message, without what Conceal was given. A report is masked in another process, which does not know that.
func (r *Redactor) MessageWithoutCredentials(message string) string {
	encoded, _ := json.Marshal(message) // It is a string.
	return conceal(r.Message(message), r.concealedIn(encoded)).(string)
}

// Result returns an Ansible result as JSON. Ansible prints all of a failed one unasked, so with
// unasked every secret in it is hidden; otherwise only what Conceal was given.
func (r *Redactor) Result(result map[string]any, unasked bool) ([]byte, error) {
	encoded, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	concealed := r.concealedIn(encoded)
	if !unasked && len(concealed) == 0 { // Decoding a large result again is slow.
		return encoded, nil
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil {
		return nil, err
	}
	object.Rewrite(decoded, func(scalar any) any { return conceal(scalar, concealed) })
	if unasked {
		r.maskSecretsIn(decoded)
		object.Rewrite(decoded, func(scalar any) any {
			if text, isText := scalar.(string); isText {
				return r.Text(text)
			}
			return scalar
		})
	}
	return json.Marshal(decoded)
}

// concealedIn returns the credentials that really are in an encoded result, the longest first.
func (r *Redactor) concealedIn(encoded []byte) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(r.noLog), func(credential string) bool {
		quoted, _ := json.Marshal(credential)
		return credential == "" || !bytes.Contains(encoded, quoted[1:len(quoted)-1])
	})
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}

// conceal uses Ansible's words.
func conceal(scalar any, credentials []string) any {
	text, isText := scalar.(string)
	if !isText {
		return scalar
	}
	if slices.Contains(credentials, text) {
		return "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
	}
	for _, credential := range credentials {
		text = strings.ReplaceAll(text, credential, "********")
	}
	return text
}

// maskSecretsIn leaves alone a diff, whose Secrets are masked already in a way that says more.
func (r *Redactor) maskSecretsIn(value any) {
	switch v := value.(type) {
	case map[string]any:
		if o := object.Object(v); secret.IsSecret(o) && o["metadata"] != nil {
			// A task with several objects has their results beside the one that a wait failed on.
			mask(nil, o, slices.DeleteFunc(secretPaths(o), func(path object.Path) bool { return path[0] == "results" }))
		}
		if v["kind"] != nil && v["metadata"] != nil {
			secret.Replacer(masked).InObject(v, r.find)
		}
		for key, item := range v {
			if key != "diff" {
				r.maskSecretsIn(item)
			}
		}
	case []any:
		for _, item := range v {
			r.maskSecretsIn(item)
		}
	}
}
