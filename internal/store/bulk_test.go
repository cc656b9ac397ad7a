package store_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestReadAll(t *testing.T) {
	var given []string
	for i := range 20 {
		given = append(given, configMap(fmt.Sprint("c", i), ""))
	}
	f := newFixture(t, strings.Join(given, ", "))
	proxy := f.StartProxy(t, nil)
	for name, c := range map[string]struct{ wanted, found, requests int }{
		"a few objects are read one by one":      {3, 3, 3},
		"many objects are read with one list":    {20, 20, 1},
		"the list also shows which do not exist": {25, 20, 1},
	} {
		var refs []object.Ref
		for i := range c.wanted {
			refs = append(refs, object.MustBuiltinResource("ConfigMap").RefTo(f.ns, fmt.Sprint("c", i)))
		}
		objects, err := Connect(t, proxy.Kubeconfig).ReadAll(t.Context(), refs)
		Must(t, err)
		for i, o := range objects {
			Equal(t, name+": "+refs[i].Name+" is found", o.Name() == refs[i].Name, i < c.found)
		}
		Equal(t, name, len(proxy.TakeRequests()), c.requests)
	}

	objects, err := f.Client.ReadAll(t.Context(), []object.Ref{{APIVersion: "gone.example.com/v1", Kind: "Thing", Name: "a"}})
	Must(t, err)
	Equal(t, "an object of a kind that is not served does not exist", objects[0] == nil, true)
}
