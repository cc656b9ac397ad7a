package render

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// DeterministicTemplateFuncs returns replacements for the template functions that are random or read the clock. The set
// with second == true always gives different results from the other set. Two ordinary renders could agree by chance, on
// today's date or on a small random number.
func DeterministicTemplateFuncs(second bool) template.FuncMap {
	letter := "a"
	digit := "1"
	sign := "^" // The real randAscii can return spaces and punctuation, so the sample must not be only letters.
	shift := time.Duration(0)
	if second {
		letter = "b"
		digit = "2"
		sign = "~"
		shift = unknown.SecondPreviewClockOffset
	}
	repeat := func(s string) func(int) string { return func(n int) string { return strings.Repeat(s, max(n, 0)) } }
	keys := func(dicts ...map[string]any) []string {
		all := []string{}
		for _, dict := range dicts {
			all = slices.AppendSeq(all, maps.Keys(dict))
		}
		slices.Sort(all)
		if second {
			slices.Reverse(all)
		}
		return all
	}
	return template.FuncMap{
		"randAlpha": repeat(letter), "randAlphaNum": repeat(letter), "randNumeric": repeat(digit),
		"randAscii": func(n int) string { return repeat(letter)(n-1) + repeat(sign)(min(n, 1)) },
		"randBytes": func(n int) string { return base64.StdEncoding.EncodeToString([]byte(repeat(letter)(n))) },
		"randInt": func(low, high int) int {
			if second {
				return high - 1
			}
			return low
		},
		"now":  func() time.Time { return time.Now().Add(shift) },
		"keys": keys,
		"values": func(dict map[string]any) []any {
			all := []any{}
			for _, key := range keys(dict) {
				all = append(all, dict[key])
			}
			return all
		},
		"shuffle": func(s string) string {
			runes := []rune(s)
			if second {
				slices.Reverse(runes)
			}
			return string(runes)
		},
	}
}

// VariantsForFirstRender returns the cases for the first of the two renders that reveal which parts of a chart's output
// vary.
func VariantsForFirstRender(number int) []RandomnessVariant {
	return []RandomnessVariant{{Revision: number, Functions: DeterministicTemplateFuncs(false)}, {Revision: number}}
}

// VariantsForSecondRender returns the cases for the second render. They differ from VariantsForFirstRender in
// everything that can vary between two runs with the same chart and values.
func VariantsForSecondRender(number int) []RandomnessVariant {
	if number > 1 {
		number++
	}
	// The release's own objects are hidden from lookup, because they did not exist when the release was first rendered.
	return []RandomnessVariant{
		{Revision: number, Functions: DeterministicTemplateFuncs(true), HelmVersion: "v4.999.0", OwnHidden: true},
		{Revision: number, Functions: DeterministicTemplateFuncs(true), HelmVersion: "v4.999.0"},
		{Revision: number},
	}
}

// RepeatableVariant is like the first of VariantsForFirstRender, but also makes the salting and encrypting functions
// deterministic.
func RepeatableVariant(number int) RandomnessVariant {
	functions := DeterministicTemplateFuncs(false)
	digest := func(arguments ...string) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, arguments))) }
	for _, name := range []string{"bcrypt", "htpasswd", "encryptAES", "uuidv4"} {
		functions[name] = digest
	}
	return RandomnessVariant{Revision: number, Functions: functions}
}
