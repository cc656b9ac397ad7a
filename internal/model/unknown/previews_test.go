package unknown

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestASecondPreviewAddsToTheGapsThatAreKnown(t *testing.T) {
	write := func(text string) PreviewedWrite {
		o := YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: '%s'}}", text)
		return PreviewedWrite{Ref: o.Ref(), Request: o, Changed: []object.Path{{"data", "k"}}}
	}
	known := func(fixed ...string) *UnpredictableFields {
		pattern := TextWithGaps{Fixed: fixed, Gaps: make([]string, max(len(fixed)-1, 0))}
		return &UnpredictableFields{Fields: []string{"data.k"}, Templates: map[string][]TextWithGaps{"data.k": {pattern}}}
	}
	var s Set
	s.AddServerAssigned("10.0.0.1")
	for name, c := range map[string]struct {
		known *UnpredictableFields
		want  string
	}{
		"only an assigned address":        {nil, "host * sum 1f password *"},
		"a hash that a chart has found":   {known("host ", " sum ", " password one"), "host * sum * password *"},
		"a field with no fixed text":      {known(), "*"},
		"an outline of some other object": {known("port ", ""), "*"},
	} {
		t.Run(name, func(t *testing.T) {
			found := s.ComparePreviewedWrites(write("host 10.0.0.1 sum 1f password one"), write("host 10.0.0.1 sum 1f password two"),
				c.known)
			Equal(t, name, strings.Join(found.Templates["data.k"][0].Fixed, "*"), c.want)
		})
	}
}
