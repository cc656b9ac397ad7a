package state

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/render"
)

func TestMatchesWhereStable(t *testing.T) {
	objects := func(data ...string) (out render.ParsedManifests) {
		for _, d := range data {
			o := YAML(t, "{kind: ConfigMap, metadata: {name: c}, %s}", d)
			out = append(out, render.KeyedObject{Key: o.String("as"), Object: o})
		}
		return out
	}
	for name, c := range map[string]struct {
		stored, first, second render.ParsedManifests
		want                  bool
	}{
		"the same":                   {objects("k: x"), objects("k: x"), objects("k: x"), true},
		"an edit":                    {objects("k: old"), objects("k: x"), objects("k: x"), false},
		"a random value":             {objects("k: old"), objects("k: a"), objects("k: b"), true},
		"an edit beside it":          {objects("k: r, j: old"), objects("k: a, j: x"), objects("k: b, j: x"), false},
		"a random line of a file":    {objects(`k: "p=r\nq=1"`), objects(`k: "p=a\nq=1"`), objects(`k: "p=b\nq=1"`), true},
		"another line of that file":  {objects(`k: "p=r\nq=0"`), objects(`k: "p=a\nq=1"`), objects(`k: "p=b\nq=1"`), false},
		"a list in random order":     {objects("k: [b, a, c]"), objects("k: [a, b, c]"), objects("k: [c, b, a]"), true},
		"another item in that list":  {objects("k: [b, a, d]"), objects("k: [a, b, c]"), objects("k: [c, b, a]"), false},
		"a new object":               {objects("as: a"), objects("as: a", "as: b"), objects("as: a", "as: b"), false},
		"a dropped object":           {objects("as: a", "as: b"), objects("as: a"), objects("as: a"), false},
		"an object of a random name": {objects("as: r"), objects("as: a"), objects("as: b"), true},
	} {
		Equal(t, name, matchesWhereStable(c.stored, c.first, c.second), c.want)
	}
}
