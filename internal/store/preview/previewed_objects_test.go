package preview

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

func TestWhatALaterTaskRemembers(t *testing.T) {
	live := func(kind string) object.Object {
		return YAML(t, "{apiVersion: %s, kind: %s, metadata: {namespace: ns, name: o, uid: u}}",
			object.MustBuiltinResource(kind).APIVersion, kind)
	}
	deletion := func(kind string) mutation.Mutation {
		return mutation.NewDelete(object.MustBuiltinResource(kind), live(kind), metav1.DeleteOptions{})
	}
	kind := object.MustBuiltinResource("ConfigMap")
	creation := mutation.NewCreate(kind, live("ConfigMap"), mutation.Options{})
	update := mutation.NewReplace(kind, live("ConfigMap"), live("ConfigMap"), mutation.Options{})
	for name, c := range map[string]struct {
		writes                  []mutation.Mutation
		stored, takesDependants bool
	}{
		"an update":                  {[]mutation.Mutation{update}, true, false},
		"a creation":                 {[]mutation.Mutation{creation}, false, false},
		"a deletion":                 {[]mutation.Mutation{deletion("ConfigMap")}, true, true},
		"a deletion and a creation":  {[]mutation.Mutation{deletion("ConfigMap"), creation}, false, true},
		"a Job, which orphans a pod": {[]mutation.Mutation{deletion("Job")}, true, false},
	} {
		path, first := t.TempDir(), c.writes[0]
		task := func(work func(*Layer)) {
			folder := &runfolder.Folder{Path: path, Key: []byte("key")}
			shared, err := folder.ReadAndLock(t.Context(), "preview")
			Must(t, err)
			work(New(nil, Options{PreviewedObjects: NewPreviewedObjects(shared)}))
			_, err = folder.Close()
			Must(t, err)
		}
		for _, m := range c.writes {
			task(func(l *Layer) {
				e, remembered := l.previewed.entry(m.Ref)
				if !remembered {
					e = entry{Stored: m.Live, Now: m.Live}
				}
				l.previewed.remember(e, m, m.Target)
			})
		}
		task(func(l *Layer) {
			Equal(t, name, []bool{l.RealVersionOf(first.Ref) != nil, l.previewed.wasDeletedWithDependants("u")},
				[]bool{c.stored, c.takesDependants})
		})
	}
}
