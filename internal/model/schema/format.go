package schema

import (
	"maps"
	"net/mail"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

// format returns the validator for the schema's string format, such as "ipv4", and whether the API server knows that
// format. The validator is nil for a format that is not checked here, because its rules are complex or only newer
// servers enforce it.
func (c CRDSchema) format() (test func(string) bool, isKnown bool) {
	switch name := strings.ReplaceAll(c.node.String("format"), "-", ""); name {
	case "uri":
		return func(text string) bool { return succeeds(url.ParseRequestURI(text)) }, true
	case "email":
		return func(text string) bool { return succeeds(mail.ParseAddress(text)) }, true
	case "ipv4":
		return func(text string) bool { return netutils.ParseIPSloppy(text) != nil && strings.Contains(text, ".") }, true
	case "ipv6":
		return isIPv6, true
	case "cidr":
		return isCIDR, true
	case "date":
		return isDate, true
	case "datetime":
		return isDateTime, true
	case "duration":
		return func(text string) bool { return succeeds(time.ParseDuration(text)) || matches(durationInWords, text) }, true
	default:
		if pattern, isPattern := formatPatterns[name]; isPattern {
			return func(text string) bool { return matches(pattern, text) }, true
		}
		return nil, slices.Contains(strings.Fields(uncheckedFormats), name)
	}
}

const (
	uncheckedFormats = "hostname mac isbn isbn10 isbn13 ssn creditcard rgbcolor k8sshortname k8slongname"
	durationInWords  = `(?i)\d\s*((ns|us|µs|ms|s|m|h|hr|d|w|wk)([^a-zµ]|$)|nano|micro|milli|sec|min|hour|day|week)`
	timeOfDay        = `^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$`
)

var formatPatterns = map[string]string{
	"password":     ``,
	"byte":         `^([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/]=|[A-Za-z0-9+/]{2})$`,
	"bsonobjectid": `(?i)^[0-9a-f]{24}$`,
	"hexcolor":     `(?i)^#?([0-9a-f]{3}){1,2}$`,
	"uuid":         `(?i)^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`,
	"uuid3":        `(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?3[0-9a-f]{3}-?[0-9a-f]{4}-?[0-9a-f]{12}$`,
	"uuid4":        `(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}$`,
	"uuid5":        `(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?5[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}$`,
}

func succeeds[T any](_ T, err error) bool { return err == nil }

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func isIPv6(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is6() && address.Zone() == ""
}

func isCIDR(text string) bool {
	_, _, err := netutils.ParseCIDRSloppy(text)
	return err == nil
}

func isDate(text string) bool { return succeeds(time.Parse(time.DateOnly, text)) }

func isDateTime(text string) bool {
	parts := strings.Split(strings.ToLower(text), "t")
	return len(parts) > 1 && isDate(parts[0]) && matches(timeOfDay, parts[1])
}

func (c CRDSchema) validateFormat(text string, at *field.Path) field.ErrorList {
	if test, _ := c.format(); test == nil || test(text) {
		return nil
	}
	return field.ErrorList{field.TypeInvalid(at, text, "must be of type "+c.node.String("format"))}
}

// hasUncheckedFormat reports whether a schema uses, at any depth, a string format that the server validates and this
// package does not.
func hasUncheckedFormat(part any) bool {
	switch v := part.(type) {
	case []any:
		return slices.ContainsFunc(v, hasUncheckedFormat)
	case map[string]any:
		test, isKnown := CRDSchema{node: v}.format()
		return isKnown && test == nil || hasUncheckedFormat(slices.Collect(maps.Values(v)))
	}
	return false
}
