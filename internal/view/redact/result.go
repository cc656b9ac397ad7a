package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// AddNoLogCredentials registers credentials that must be removed from the whole task result, even a successful one, as
// Ansible does for a no_log option.
func (r *Redactor) AddNoLogCredentials(credentials ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noLog = append(r.noLog, credentials...)
}

// MaskMessageAndCredentials is like MaskMessage, but also masks the credentials passed to AddNoLogCredentials. It is
// for text that goes into the report, which another process renders without knowing those credentials.
func (r *Redactor) MaskMessageAndCredentials(message string) string {
	encoded, _ := json.Marshal(message) // Encoding a string cannot fail.
	return replaceNoLogCredentials(r.MaskMessage(message), r.noLogCredentialsIn(encoded)).(string)
}

// EncodeResult encodes an Ansible task result as JSON, without the credentials passed to AddNoLogCredentials. If
// masksAllSecrets is set, it masks all other secrets too. That is for a failed result, which Ansible prints in full.
func (r *Redactor) EncodeResult(result map[string]any, masksAllSecrets bool) ([]byte, error) {
	encoded, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	concealed := r.noLogCredentialsIn(encoded)
	if !masksAllSecrets && len(concealed) == 0 { // There is nothing to mask, so the slow decoding of a large result is skipped.
		return encoded, nil
	}
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil {
		return nil, err
	}
	object.ReplaceScalars(decoded, func(scalar any) any { return replaceNoLogCredentials(scalar, concealed) })
	if masksAllSecrets {
		r.maskSecretsIn(decoded)
		object.ReplaceScalars(decoded, func(scalar any) any {
			if text, isText := scalar.(string); isText {
				return r.MaskDistinctiveSecrets(text)
			}
			return scalar
		})
	}
	return json.Marshal(decoded)
}

// noLogCredentialsIn returns the credentials passed to AddNoLogCredentials that occur in an encoded result, the longest
// first.
func (r *Redactor) noLogCredentialsIn(encoded []byte) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(r.noLog), func(credential string) bool {
		quoted, _ := json.Marshal(credential)
		return credential == "" || !bytes.Contains(encoded, quoted[1:len(quoted)-1])
	})
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}

// replaceNoLogCredentials replaces credentials in a string with the same placeholders that Ansible uses for no_log options.
func replaceNoLogCredentials(scalar any, credentials []string) any {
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

// maskSecretsIn masks the Kubernetes objects inside a task result. It skips "diff", which is already masked in a way
// that shows what changed.
func (r *Redactor) maskSecretsIn(value any) {
	switch v := value.(type) {
	case map[string]any:
		if o := object.Object(v); secret.IsSecret(o) && o["metadata"] != nil {
			// When a wait fails, the task's result is the Secret itself plus a "results" key for the other objects,
			// which must not be masked whole.
			maskPaths(nil, o, slices.DeleteFunc(secretPaths(o), func(path object.Path) bool { return path[0] == "results" }))
		}
		if v["kind"] != nil && v["metadata"] != nil {
			secret.ReplacementFunc(masked).ReplaceInObject(v, r.find)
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
