package unknown

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhatTwoRendersDisagreeOn(t *testing.T) {
	var s Set
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {a: same, b: [same, %s]}}"
	s.AddChartRenders(YAML(t, job, "fixed", "x"), YAML(t, job, "fixed", "y"))
	s.AddChartRenders(YAML(t, job, "run-12a", "x"), YAML(t, job, "run-12b", "x"))
	for name, want := range map[string][]string{"fixed": {"fixed", "spec.b[1]"}, "run-77": {"run-*", "metadata.name"}, "other": {"other"}} {
		t.Run(name, func(t *testing.T) {
			pattern, fields := s.VaryingFieldsOf(YAML(t, job, name, "z").Ref())
			got := []string{pattern}
			for _, field := range fields {
				got = append(got, field.String())
			}
			Equal(t, name, got, want)
		})
	}
}

func TestWhichTextsContainAnUnknownValue(t *testing.T) {
	var s Set
	s.AddRandomValues("s3cr3tvalue", "abc")
	s.AddServerAssigned("10.0.0.1")
	for text, want := range map[string]bool{
		"postgres://u:s3cr3tvalue@db": true, "czNjcjN0dmFsdWU=": true, "http://10.0.0.1:80": true,
		"10.0.0.1/32": true, "http://10.0.0.1/8": true, "10.0.0.1/16": false, "allow 10.0.0.1/8;": false,
		"10.0.0.12": false, "abc": false, "": false,
	} {
		Equal(t, text, s.AnyValueOccursIn(text), want)
	}
}

func TestWhatTwoNamesHaveInCommon(t *testing.T) {
	for want, names := range map[string][2]string{
		"run-*":       {"run-12a", "run-12b"},
		"*-viewer":    {"2027-01-02-viewer", "2027-01-03-viewer"},
		"chart-*-web": {"chart-1798-web", "chart-1799-web"},
		"probe-*":     {"probe-assumed-node-a", "probe-assumed-node-b"},
		"*":           {"abc", "abd"},
	} {
		Equal(t, want, commonNamePattern(names[0], names[1]), want)
		Equal(t, want+" matches", []bool{NameMatches(want, names[0]), NameMatches(want, "-")}, []bool{true, want == "*"})
	}
}
