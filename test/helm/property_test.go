package helm

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

var lives = flag.Int("lives", 6, "how many seeds the property test tries")

// generator generates random versions of a chart, and random edits of its objects.
type generator struct{ *rand.Rand }

func (c generator) one(choices ...string) string { return choices[c.IntN(len(choices))] }

// some returns a random selection of the items, in their order, with a random digit in place of each "?".
func (c generator) some(items ...string) string {
	items = slices.DeleteFunc(slices.Clone(items), func(string) bool { return c.IntN(3) == 0 })
	return regexp.MustCompile(`\?`).ReplaceAllStringFunc(strings.Join(items, ", "), func(string) string { return c.one("1", "2") })
}

// version returns the template of a random chart. It lists a variable twice only for client-side apply, because
// server-side apply refuses that.
func (c generator) version(l fixture, serverSide bool) string {
	variables := []string{
		"{name: A, value: a?}", "{name: B, " + c.one("value: b?", "valueFrom: {fieldRef: {fieldPath: metadata.name} }") + "}",
	}
	if !serverSide {
		variables = append(variables, "{name: A, value: again?}")
	}
	web := workload(
		c.some("replicas: ?", "strategy: {type: "+c.one("Recreate", "RollingUpdate, rollingUpdate: {maxSurge: ?}")+"}",
			"minReadySeconds: ?")+", revisionHistoryLimit: 1,",
		c.some("nodeSelector: {"+c.some("a: x?", "b: x?")+"}", "serviceAccountName: s?")+", hostname: web,",
		c.some("env: ["+c.some(variables...)+"]", "livenessProbe: {"+c.one("exec: {command: [x?]}", "httpGet: {port: 8?}")+"}",
			"ports: [{name: http, containerPort: 8?}]")+", args: [x],")
	objects := []string{
		strings.ReplaceAll(regexp.MustCompile(`\{, `).ReplaceAllString(web, "{"), "app: web", "app: "+c.one("web", "web", "web", "shop")),
		configMap("first", c.some("a: x?", "b: x?", "c: x?")),
		"---\n{apiVersion: v1, kind: ConfigMap, data: {a: x}, metadata: {name: second, labels: {" + c.some("a: x?", "b: x?") +
			"}, annotations: {" + c.one("", "", "", keepPolicy) + "} } }\n",
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {" + c.some("a: word?", "b: word?") +
			"}, data: {" + c.some("c: eA==") + "} }\n",
		service(strings.TrimSuffix("{name: http, port: "+c.one("80", "81")+"}, "+c.some("{name: tcp, port: 53}",
			"{name: udp, port: 53, protocol: UDP}"), ", ")),
		l.gadget("v1", "name: gear",
			"size: x, "+c.some("a: x?", "list: ["+c.some("x?", "y?")+"]", "inner: {"+c.some("a: x?", "b: x?")+"}")),
		claim("data", ""),
	}
	return strings.Join(slices.DeleteFunc(objects, func(string) bool { return c.IntN(5) == 0 }), "")
}

// objects returns the objects of a namespace, without the fields that differ between two installs and without the
// "hand" keys that editByHand adds.
func (l fixture) objects(namespace string) map[string]object.Object {
	list, err := object.Decode([]byte(l.kubectl("get", "-n", namespace, "-o", "json", "-l", "app.kubernetes.io/managed-by=Helm",
		"configmaps,secrets,services,deployments,pvc,gadgets."+l.ns+".test")))
	testenv.Must(l.t, err)
	objects := map[string]object.Object{}
	for _, o := range list.MapsAt("items") {
		if o.IsTerminating() {
			continue
		}
		o = o.Normalised()
		for _, path := range []string{"metadata.namespace", "metadata.finalizers",
			"spec.clusterIP", "spec.clusterIPs", "metadata.labels.hand",
			"metadata.annotations[meta.helm.sh/release-namespace]", "metadata.annotations[deployment.kubernetes.io/revision]"} {
			parsed, err := object.ParsePath(path)
			testenv.Must(l.t, err)
			o.DeleteWithEmptyParents(parsed...)
		}
		objects[o.Kind()+" "+o.Name()] = o
	}
	return objects
}

// editByHand edits a field that the chart has written, adds a label, or deletes an object. After a failed upgrade it
// edits only fields that every version of the chart has. Editing a field that only the failed revision has would make
// the editor its owner, and the field would then rightly stay.
func (c generator) editByHand(l fixture, afterFailure bool) {
	edits := [][]string{
		{"Deployment", "web", "spec", "template", "spec", "hostname"}, {l.ns + ".test/v1 Gadget", "gear", "spec", "size"},
		{"ConfigMap", "first", "data", "a"}, {"Secret", "login", "data", "b"}, {l.ns + ".test/v1 Gadget", "gear", "spec", "a"},
		{l.ns + ".test/v1 Gadget", "gear", "spec", "inner", "b"},
	}
	if afterFailure {
		edits = edits[:2]
	}
	edit := edits[c.IntN(len(edits))]
	live := l.Get(l.t, edit[0], l.ns, edit[1])
	switch {
	case live.Get(edit[2:]...) == nil:
	case c.IntN(4) == 0:
		l.Delete(l.t, edit[0], l.ns, edit[1])
	default:
		patch := object.Object{
			"apiVersion": live.APIVersion(), "kind": live.Kind(),
			"metadata": map[string]any{"name": edit[1], "labels": map[string]any{"hand": "x"}},
		}
		patch.Set("hand", edit[2:]...)
		l.Apply(l.t, l.ns, testenv.JSON(patch))
	}
}

// A release goes through random versions of a chart, with failed upgrades and hand edits between them. After each
// successful upgrade, its objects must equal a fresh Helm 3 install of that version, and the preview must have shown
// exactly the changes that were made.
func TestAReleaseEndsAsAFreshInstallWould(t *testing.T) {
	t.Parallel()
	failures := []string{
		refusedService, hook("name: Bad", "pre-install,pre-upgrade", "hook-failed"),
		hook("name: Bad", "post-install,post-upgrade", "hook-failed"),
	}
	namedAsLeft := regexp.MustCompile(`(\w+) \S+/(\S+) is not deleted`)
	for seed := range *lives {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l, c := newFixture(t), generator{rand.New(rand.NewPCG(20270101, uint64(seed)))}
			l.Apply(t, "", l.gadgets("v1"))
			left := map[string]bool{}
			noteLeft := func(result object.Object) {
				for _, named := range namedAsLeft.FindAllStringSubmatch(fmt.Sprint(result["warnings"]), -1) {
					left[named[1]+" "+named[2]] = true
				}
			}
			for step := range 5 {
				serverSide := seed%3 == 1 && step >= 2
				options := fmt.Sprintf("recreate: true, force_conflicts: %t, values: {step: %d}", serverSide, step)
				c.editByHand(l, false)
				for range c.IntN(3) {
					failure := strings.Replace(c.one(failures...), "name: dns", "name: refused", 1)
					noteLeft(l.fails(l.chart(c.version(l, serverSide)+failure), options+c.one("", "", ", cleanup_on_fail: true")))
					c.editByHand(l, true)
				}
				template := c.version(l, serverSide)
				t.Logf("step %d, with {%s}:\n%s", step, options, template)
				preview, real := l.check().helm(l.chart(template), options), l.helm(l.chart(template), options)
				testenv.Equal(t, "the preview", withoutAssigned(preview), withoutAssigned(real))
				noteLeft(real)

				fresh := l.NewNamespace(t)
				l.helm3("install", "app", l.chart(template), "-n", fresh)
				got, want := l.objects(l.ns), l.objects(fresh)
				for name := range left {
					delete(got, name)
					delete(want, name)
				}
				if testenv.Equal(t, "the objects", got, want); t.Failed() {
					return
				}
			}
		})
	}
}

// withoutAssigned returns a diff without the lines that the server or a controller assigns.
func withoutAssigned(result object.Object) string {
	assigned := regexp.MustCompile(`\d+\.\d+\.\d+\.\d+|\\n *deployment.kubernetes.io/revision: [^\n]*?\d+\\"`)
	return assigned.ReplaceAllString(testenv.JSON(result["diff"]), "")
}
