package ownership

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	configMap  = "apiVersion: v1, kind: ConfigMap, "
	secret     = "apiVersion: v1, kind: Secret, "
	service    = "apiVersion: v1, kind: Service, "
	deployment = "apiVersion: apps/v1, kind: Deployment, "
	port80     = `'k:{"port":80,"protocol":"TCP"}'`
)

// parse returns an object with the given YAML fields and managedFields entries.
func parse(t *testing.T, fields string, entries ...string) object.Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	if err != nil {
		t.Fatal(err)
	}
	o, err := object.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	if len(entries) > 0 {
		o.Set(parse(t, "list: ["+strings.Join(entries, ", ")+"]")["list"], "metadata", "managedFields")
	}
	return o
}

func updated(manager, fields string) string {
	return fmt.Sprintf("{manager: %s, operation: Update, fieldsV1: {%s}}", manager, fields)
}

func applied(manager, fields string) string {
	return fmt.Sprintf("{manager: %s, operation: Apply, fieldsV1: {%s}}", manager, fields)
}

func through(subresource, entry string) string {
	return "{subresource: " + subresource + ", " + entry[1:]
}

func TestLeftoverCandidates(t *testing.T) {
	for name, c := range map[string]struct {
		live       object.Object
		definition string
		want       string
	}{
		"a key that kubectl added": {
			parse(t, configMap+"data: {a: x, b: x}", updated("kubectl-edit", "f:data: {.: {}, f:a: {}, f:b: {}}")),
			"data: {a: x}", "data.b",
		},
		"the topmost field": {
			parse(t, configMap+"data: {a: x, b: x}", updated("hawser", "f:data: {f:a: {}}"),
				updated("OpenAPI-Generator", "f:data: {f:b: {}}")),
			"", "data",
		},
		"not a controller's key, nor the mapping that holds it": {
			parse(t, configMap+"data: {a: x, b: x}", updated("hawser", "f:data: {.: {}, f:a: {}}"),
				updated("operator", "f:data: {f:b: {}}")),
			"", "data.a",
		},
		"not a webhook's key": {
			parse(t, configMap+"data: {a: x, b: x}", updated("hawser", "f:data: {.: {}, f:a: {}}")),
			"", "data.a",
		},
		"not what was scaled": {
			parse(t, deployment+"spec: {replicas: 2}", through("scale", updated("kubectl", "f:spec: {f:replicas: {}}"))),
			"spec: {}", "",
		},
		"not finalizers or the set's label": {
			parse(t, configMap+"metadata: {finalizers: [f], labels: {a: x, "+object.ApplySetPartOfLabel+": s}}",
				updated("hawser",
					`f:metadata: {f:finalizers: {'v:"f"': {}}, f:labels: {.: {}, f:a: {}, f:`+object.ApplySetPartOfLabel+": {}}}")),
			"", "metadata.labels.a",
		},
		"inside an item whose definition leaves out a key": {
			parse(t, service+"spec: {ports: [{port: 80, protocol: TCP, name: web}]}",
				updated("hawser", "f:spec: {f:ports: {"+port80+": {.: {}, f:port: {}, f:name: {}}}}")),
			"spec: {ports: [{port: 80}]}", "spec.ports[0].name",
		},
		"nothing from an entry that does not parse": {
			parse(t, configMap+"data: {a: x}", updated("hawser", "f:data: {f:a: {}}, nonsense: {}")),
			"", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := merge.FormatKeyedPaths(LiveFieldsMissingFromManifest(c.live, parse(t, c.definition)), c.live)
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOtherOwner(t *testing.T) {
	live := parse(t, service,
		applied("me", "f:spec: {f:type: {}}"),
		updated("me", "f:spec: {f:clusterIP: {}}"),
		updated("them", `f:metadata: {f:finalizers: {'v:"a"': {}}}, f:spec: {f:selector: {}, f:ports: {`+port80+": {f:name: {}}}}"))
	spec := merge.KeyedPath{{Name: "spec"}}
	port := func(number int64) merge.KeyedPath {
		return append(spec.Child(merge.PathStep{Name: "ports"}),
			merge.PathStep{Keys: map[string]any{"port": number}}, merge.PathStep{Name: "name"})
	}
	for name, c := range map[string]struct {
		field merge.KeyedPath
		want  string
	}{
		"only applied by the exception": {spec.Child(merge.PathStep{Name: "type"}), ""},
		"updated under the same name":   {spec.Child(merge.PathStep{Name: "clusterIP"}), "me"},
		"inside an atomic field":        {append(spec, merge.PathStep{Name: "selector"}, merge.PathStep{Name: "app"}), "them"},
		"an item by some of its keys":   {port(80), "them"},
		"another item":                  {port(81), ""},
		"a value of a set":              {merge.KeyedPath{{Name: "metadata"}, {Name: "finalizers"}, {Value: "a"}}, "them"},
		"another value of a set":        {merge.KeyedPath{{Name: "metadata"}, {Name: "finalizers"}, {Value: "b"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := OtherManagerOfField(live, c.field, "me"); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestAppliedBy(t *testing.T) {
	live := parse(t, configMap, applied("a", ""), updated("b", ""), through("status", applied("c", "")))
	for manager, want := range map[string]bool{"a": true, "b": false, "c": false, "d": false} {
		if got := IsAppliedBy(live, manager); got != want {
			t.Errorf("%s: got %v", manager, got)
		}
	}
}

func TestManagersOf(t *testing.T) {
	live := parse(t, configMap, applied("a", "f:data: {f:x: {}}"), updated("b", "f:data: {f:x: {}, f:y: {}}"), updated("c", "f:data: {}"))
	a, b, c := Manager{"a", true}, Manager{"b", false}, Manager{"c", false}
	for path, want := range map[string][]Manager{"": {a, b, c}, "data": {a, b, c}, "data x": {a, b}, "data y": {b}, "data z": nil} {
		if got := ManagersOf(live, strings.Fields(path)...); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", path, got, want)
		}
	}
}

func TestDroppedStringData(t *testing.T) {
	mine := applied("me", "f:stringData: {f:a: {}, f:b: {}, f:gone: {}}")
	for name, c := range map[string]struct {
		live object.Object
		want string
	}{
		"dropped":              {parse(t, secret+"data: {a: x, b: x}", mine), "data.b"},
		"shared as data":       {parse(t, secret+"data: {a: x, b: x}", mine, updated("them", "f:data: {f:b: {}}")), ""},
		"shared as stringData": {parse(t, secret+"data: {a: x, b: x}", mine, applied("them", "f:stringData: {f:b: {}}")), ""},
		"not a Secret":         {parse(t, configMap+"data: {a: x, b: x}", mine), ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := merge.FormatKeyedPaths(DroppedStringDataKeys(c.live, parse(t, "data: {a: x}"), "me"), c.live)
			if strings.Join(got, " ") != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestDropControllerFields(t *testing.T) {
	const whole = "spec: {type: a, ports: [{port: 80, name: a}, {port: 80, protocol: UDP, name: b}]}"
	for name, c := range map[string]struct{ entry, want string }{
		"a controller's field": {
			updated("operator", "f:spec: {f:type: {}}"),
			"spec: {ports: [{port: 80, name: a}, {port: 80, protocol: UDP, name: b}]}",
		},
		"an item keeps its keys": {
			updated("operator", "f:spec: {f:ports: {"+port80+": {.: {}, f:port: {}, f:name: {}}}}"),
			"spec: {type: a, ports: [{port: 80}, {port: 80, protocol: UDP, name: b}]}",
		},
		"kubectl's field":         {updated("kubectl-patch", "f:spec: {f:type: {}}"), whole},
		"a dashboard's field":     {updated("k9s", "f:spec: {f:type: {}}"), whole},
		"a field that is missing": {updated("operator", "f:status: {f:phase: {}}"), whole},
	} {
		t.Run(name, func(t *testing.T) {
			wanted := parse(t, whole)
			DropControllerFields(wanted, parse(t, service, c.entry))
			if !object.Equal(wanted, parse(t, c.want)) {
				t.Errorf("%s: got %s", name, object.CanonicalJSON(wanted))
			}
		})
	}
}

func TestAdmissionDefault(t *testing.T) {
	const block, record = "spec: {block: {a: 1, b: 1}}", "spec: {block: {a: 1}}"
	mine, leaf := updated("me", "f:spec: {f:block: {.: {}, f:a: {}}}"), updated("me", "f:spec: {f:block: {}}")
	const ports = "spec: {ports: [{port: 1, protocol: TCP, x: {b: 1}}, {port: 80, protocol: TCP, x: {b: 1}}]}"
	port := updated("me", "f:spec: {f:ports: {"+port80+": {f:x: {f:b: {}}}}}")
	for name, c := range map[string]struct {
		live         object.Object
		record, path string
		want         bool
	}{
		"a field that nobody owns": {parse(t, block, mine), record, "spec block b", true},
		"a field that another manager owns": {
			parse(t, block, mine, updated("them", "f:spec: {f:block: {f:b: {}}}")), record, "spec block b", false,
		},
		"no managers at all":                       {parse(t, block), record, "spec block b", false},
		"in an atomic block":                       {parse(t, block, leaf), record, "spec block b", false},
		"in a block that was applied empty":        {parse(t, block, leaf), "spec: {block: {}}", "spec block b", true},
		"in an item whose manager owns it":         {parse(t, ports, port), "", "spec ports 1 x b", false},
		"in an item whose manager does not own it": {parse(t, ports, port), "", "spec ports 0 x b", true},
		"a label":        {parse(t, "metadata: {labels: {b: x}}", mine), "", "metadata labels b", false},
		"a Secret's key": {parse(t, secret+"data: {b: x}", applied("them", "f:stringData: {f:b: {}}")), "", "data b", false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := IsSetByAdmission(c.live, parse(t, c.record), strings.Fields(c.path)); got != c.want {
				t.Errorf("%s: got %v", name, got)
			}
		})
	}
}

func TestDroppedAliases(t *testing.T) {
	podSpec := func(fields string) string { return deployment + "spec: {template: {spec: {" + fields + "}}}" }
	owning := func(name string) string { return "f:spec: {f:template: {f:spec: {f:" + name + ": {}}}}" }
	current, old := applied("me", owning("serviceAccountName")), applied("me", owning("serviceAccount"))
	for name, c := range map[string]struct {
		entries    []string
		definition string
		want       int
	}{
		"dropped":                  {[]string{current}, "", 2},
		"the old name dropped":     {[]string{old}, "", 2},
		"the old name changed":     {[]string{old}, "serviceAccount: b", 2},
		"changed":                  {[]string{current}, "serviceAccountName: b", 0},
		"set under its other name": {[]string{current}, "serviceAccount: a", 0},
		"shared":                   {[]string{current, updated("them", owning("serviceAccount"))}, "", 0},
		"never applied":            {[]string{applied("me", owning("hostname"))}, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			live := parse(t, podSpec("serviceAccountName: a, serviceAccount: a"), c.entries...)
			if got := DroppedFieldsThatApplyKeeps(live, parse(t, podSpec(c.definition)), "me"); len(got) != c.want {
				t.Errorf("%s: got %v", name, got)
			}
		})
	}
}
