package state

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	helm "helm.sh/helm/v4/pkg/release/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestLacksLookedUpValue(t *testing.T) {
	line := func(text string) texts { return texts{{"c", "k"}: text} }
	for name, c := range map[string]struct {
		password, stored, rendered string // SALT stands for the random value
		want                       bool
	}{
		"the same password":          {"word-one", "word-one:x1", "word-one:SALT", false},
		"a new password":             {"word-two", "word-one:x1", "word-two:SALT", true},
		"right beside the salt":      {"word-two", "word-onex1", "word-twoSALT", true},
		"escaped for JSON":           {"a<b>c", `"old",x1`, `"a\u003cb\u003ec",SALT`, true},
		"in base64":                  {"word-two", "b2xk x1", "d29yZC10d28= SALT", true},
		"not used on this line":      {"word-two", "x1", "SALT", false},
		"the same as one salt":       {"aaaa", "x1", "SALT", false},
		"too short to be looked for": {"1", "x", "1SALT", false},
	} {
		found := YAML(t, "{apiVersion: v1, kind: Secret, data: {password: %q}}", base64.StdEncoding.EncodeToString([]byte(c.password)))
		first, second := line(strings.ReplaceAll(c.rendered, "SALT", "aaaa")), line(strings.ReplaceAll(c.rendered, "SALT", "bbbb"))
		Equal(t, name, lacksLookedUpValue(line(c.stored), first, second, []object.Object{found}), c.want)
	}
}

func TestIsConfirmed(t *testing.T) {
	for name, c := range map[string]struct {
		stored, rendered string
		want             bool
	}{
		"between the same characters": {"pw=Winter;x1", "pw=Winter;SALT", true},
		"right beside the salt":       {"pw=Winterx1", "pw=WinterSALT", false},
		"the start of an earlier one": {"pw=Winter-2026;x1", "pw=Winter;SALT", false},
		"the end of an earlier one":   {"pw=MidWinter;x1", "pw=Winter;SALT", false},
		"not in the render":           {"x1", "SALT", false},
	} {
		line := func(text, salt string) texts { return texts{{"c", "k"}: strings.ReplaceAll(text, "SALT", salt)} }
		Equal(t, name, isConfirmed("Winter", line(c.stored, ""), line(c.rendered, "aa"), line(c.rendered, "bb")), c.want)
	}
}

func TestChangedSince(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2026, 1, 1, 12, 0, second, 0, time.UTC) }
	for name, c := range map[string]struct {
		created, written int
		description      string
		want             bool
	}{
		"older":                          {1, 4, "", false},
		"created in the same second":     {5, 5, "", false},
		"written in the same second":     {1, 5, "", true},
		"created again later":            {6, 6, "", true},
		"older than a rollback, at best": {1, 4, "Rollback to 1", true},
	} {
		o := YAML(t, "metadata: {creationTimestamp: %q, managedFields: [{time: %q}]}",
			at(c.created).Format(time.RFC3339), at(c.written).Format(time.RFC3339))
		rev := &revision.Revision{Info: &helm.Info{FirstDeployed: at(2),
			LastDeployed: at(5).Add(time.Second / 2), Description: c.description}}
		Equal(t, name, changedSince(o, rev), c.want)
	}
}
