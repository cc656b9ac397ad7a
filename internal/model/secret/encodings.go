package secret

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
)

// These are the length limits for the secrets whose encoded forms are masked too.
const (
	minEmbeddedLength = 8 // the base64 of a shorter value could occur in unrelated base64 by chance
	maxEmbeddedLength = 128
)

// embeddedForms returns the forms in which templates commonly embed a credential: URL-escaped, quoted for YAML, inside a
// longer base64 string, or, for a large number, in the exponent notation that Helm prints.
func embeddedForms(value string) []string {
	if len(value) > maxEmbeddedLength {
		return nil
	}
	all := []string{url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(value, "'", "''")}
	if number, err := strconv.ParseUint(value, 10, 64); err == nil && number >= 1e6 {
		all = append(all, strconv.FormatFloat(float64(number), 'e', -1, 64))
	}
	if len(value) >= minEmbeddedLength {
		all = append(all, embeddedBase64(value)...)
	}
	return all
}

// embeddedBase64 returns the three forms that a value can have inside the base64 of a longer string, such as
// USER:PASSWORD, depending on its offset. Each omits the characters at its ends that also depend on the neighbouring bytes.
func embeddedBase64(value string) (forms []string) {
	const byteBits, characterBits = 8, 6
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		first := (offset*byteBits + characterBits - 1) / characterBits
		forms = append(forms, encoded[first:(offset+len(value))*byteBits/characterBits])
	}
	return forms
}
