package mutation

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhetherAWriteWithALostResponseTookEffect(t *testing.T) {
	state := func(uid, version, data string) object.Object {
		return YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, uid: %s, resourceVersion: '%s'}, data: {%s}}", uid, version,
			data)
	}
	resource, live := object.MustBuiltinResource("ConfigMap"), state("u", "1", "a: old")
	create := NewCreate(resource, state("", "", "a: new"), Options{})
	update := NewPatchFromDiff(resource, live, state("u", "1", "a: new"), "1", Options{})
	deletion := NewDelete(resource, live, metav1.DeleteOptions{})
	for name, c := range map[string]struct {
		write Mutation
		now   object.Object
		want  LostWriteResult
	}{
		"a creation whose object exists":            {create, state("u", "1", "a: new, default: x"), TookEffect},
		"a creation whose object does not exist":    {create, nil, HadNoEffect},
		"another client's creation":                 {create, state("u", "1", "a: theirs"), Undetermined},
		"an update of an object that is unchanged":  {update, live, HadNoEffect},
		"an update beside another client's":         {update, state("u", "3", "a: new, b: theirs"), TookEffect},
		"only another client's update":              {update, state("u", "2", "a: old, b: theirs"), HadNoEffect},
		"another client's update of the same field": {update, state("u", "2", "a: theirs"), Undetermined},
		"an update of what has gone":                {update, nil, Undetermined},
		"a patch whose result only the server knows": {
			NewPatch(resource, live, types.MergePatchType, nil, Options{}), state("u", "2", "a: new"), Undetermined,
		},
		"a deletion":                     {deletion, nil, TookEffect},
		"a deletion with a successor":    {deletion, state("v", "2", ""), TookEffect},
		"a deletion that did not arrive": {deletion, state("u", "2", ""), HadNoEffect},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, c.write.CheckLostWrite(c.now), c.want)
		})
	}
}
