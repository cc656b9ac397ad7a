package store

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

func TestWhatARefusalForRightsLeadsTo(t *testing.T) {
	dry, reading := Options{Mode: Preview}, Options{Mode: Preview, ReadOnly: true}
	for name, c := range map[string]struct {
		options       Options
		refusal       string
		hints, goesOn bool
	}{
		"a dry run":                 {dry, `User "a" cannot patch resource "pods" in API group ""`, true, false},
		"a real write":              {Options{}, `User "a" cannot patch resource "pods" in API group ""`, false, false},
		"a quota":                   {dry, "exceeded quota: a", false, false},
		"a Secret, with dry runs":   {dry, `User "a" cannot get resource "secrets" in API group ""`, false, false},
		"a Secret":                  {reading, `User "a" cannot get resource "secrets" in API group ""`, false, true},
		"a release":                 {reading, `User "a" cannot list resource "secrets" in API group ""`, false, true},
		"another kind":              {reading, `User "a" cannot get resource "pods" in API group ""`, false, false},
		"a Secret, in a real write": {Options{ReadOnly: true}, `User "a" cannot get resource "secrets" in API group ""`, false, false},
	} {
		s := &Store{Options: c.options, Connection: &Connection{Secrets: &secret.Set{}, warn: func(string) {}}}
		s.Journal = &journal.Log{}
		refusal := apierrors.NewForbidden(kschema.GroupResource{}, "a", errors.New(c.refusal))
		hints, goesOn := strings.Contains(s.withReadOnlyHint(refusal).Error(), "--read-only"),
			s.SkipIfSecretsForbidden(object.Ref{}, refusal)
		Equal(t, name, []bool{hints, goesOn, len(journal.UncomparedObjects(s.Journal.Entries())) == 1}, []bool{c.hints, c.goesOn, c.goesOn})
	}
}
