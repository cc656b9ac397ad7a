package helm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const keepPolicy = "helm.sh/resource-policy: keep"

func claim(name, annotations string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {%s}},\n"+
		"  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n", name, annotations)
}

// workload returns a Deployment that makes no pods, with extra fields for its spec, its pod's spec and its container.
func workload(spec, pod, container string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {%s paused: true, selector: {matchLabels: {app: web} },
  template: {metadata: {labels: {app: web} }, spec: {%s containers: [{%s name: web, image: "lab.test/web:1"}]} } }
`, spec, pod, container)
}

// gadgets returns the CRD of the test's own Gadget, whose last version is the stored one.
func (l fixture) gadgets(versions ...string) string {
	var defined []string
	for i, version := range versions {
		defined = append(defined, fmt.Sprintf("{name: %s, served: true, storage: %t, "+
			"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true} } }",
			version, i == len(versions)-1))
	}
	return fmt.Sprintf("---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.%[1]s.test},\n"+
		"  spec: {group: %[1]s.test, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [%[2]s]} }\n",
		l.ns, strings.Join(defined, ", "))
}

func (l fixture) gadget(version, metadata, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s.test/%s, kind: Gadget, metadata: {%s}, spec: {%s} }\n", l.ns, version, metadata, spec)
}

// expectPresent checks that an object exists and is not being deleted. If uid is not empty, the object must have that UID.
func (l fixture) expectPresent(kind, name, uid string) {
	l.t.Helper()
	live := l.Get(l.t, kind, l.ns, name)
	if live == nil || live.IsTerminating() || uid != "" && live.UID() != uid {
		l.t.Fatalf("%s %s has been deleted", kind, name)
	}
}

// expectKept checks that the preview and the real run both make the wanted changes, and both warn of an object that they do
// not delete.
func (l fixture) expectKept(chart, options, warning string, want ...string) {
	l.t.Helper()
	preview, real := l.expectChanges(chart, options, want...)
	testenv.Contains(l.t, preview["warnings"], warning)
	testenv.Equal(l.t, "the warnings of the run", real["warnings"], preview["warnings"])
}

func TestAKeptObjectIsLeftAndNamed(t *testing.T) {
	t.Parallel()
	list := func(metadata, item string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: List, metadata: {%s}, items: [%s]}\n", metadata, strings.TrimPrefix(item, "---"))
	}
	for name, template := range map[string]string{
		"in the chart":         claim("data", keepPolicy),
		"an item of a List":    list("", claim("data", keepPolicy)),
		"in a kept List":       list("annotations: {"+keepPolicy+"}", claim("data", "")),
		"only the live object": claim("data", ""),
	} {
		for _, options := range []string{"", "state: absent"} {
			t.Run(name+" "+options, func(t *testing.T) {
				l := newFixture(t)
				l.helm(l.chart(greeter+template), "")
				if !strings.Contains(template, keepPolicy) {
					l.kubectl("annotate", "pvc/data", "helm.sh/resource-policy=keep")
				}
				l.expectKept(l.chart(""), options, "because it has the annotation helm.sh/resource-policy", "-ConfigMap words")
				l.expectPresent("PersistentVolumeClaim", "data", "")
			})
		}
	}
}

func TestAReplacementKeepsAPolicyThatWasAddedByHand(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "")
	l.kubectl("annotate", "configmap/words", "helm.sh/resource-policy=keep")
	l.helm(l.chart(greeter), "force: true")
	l.expectKept(l.chart(greeter), "state: absent", "/words, because it has the annotation", "-Release app")
}

func TestACRDThatMovesToTheCRDsFolderStays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ options, file string }{
		"by default":        {"", "crds/gadget.yaml"},
		"with upgrade_crds": {"upgrade_crds: true", "crds/gadget.yaml"},
		"with skip_crds":    {"skip_crds: true", "crds/gadget.yaml"},
		"of a subchart":     {"", "charts/crds/crds/gadget.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			l.helm(l.chart(l.gadgets("v1")+greeter), "wait: true")
			l.Apply(t, l.ns, l.gadget("v1", "name: mine", ""))
			moved := l.chart("", c.file, l.gadgets("v1"), "charts/crds/Chart.yaml", "{apiVersion: v2, name: crds, version: 1.0.0}")
			l.expectKept(moved, c.options, ".test is not deleted, because the chart has it in crds/", "-ConfigMap words")
			for _, revision := range []int{1, 2} {
				l.engine.Run(t, "helm_rollback", "{name: app, namespace: %s, revision: %d}", l.ns, revision)
			}
			l.helm(moved, "state: absent")
			l.expectPresent(l.ns+".test/v1 Gadget", "mine", "")
		})
	}
}

func TestAnObjectThatBecomesAHookStays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ kind, annotations, want string }{
		"a ConfigMap":               {"ConfigMap", "helm.sh/hook: pre-upgrade", "~ConfigMap data"},
		"one for after the upgrade": {"ConfigMap", "helm.sh/hook: post-upgrade", "~ConfigMap data"},
		"one that does not run now": {"ConfigMap", "helm.sh/hook: pre-install", "~Release app"},
		"one to be deleted": {
			"ConfigMap", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded", "~ConfigMap data",
		},
		"a claim": {"PersistentVolumeClaim", "helm.sh/hook: pre-upgrade", "~PersistentVolumeClaim data"},
		"a claim to be deleted": {
			"PersistentVolumeClaim", "helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-succeeded", "~PersistentVolumeClaim data",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			chart := func(annotations string) string {
				if c.kind == "ConfigMap" {
					return l.chart("{apiVersion: v1, kind: ConfigMap, metadata: {name: data, annotations: {" + annotations + "} } }")
				}
				return l.chart(claim("data", annotations))
			}
			l.helm(chart(""), "")
			uid := l.Get(t, c.kind, l.ns, "data").UID()
			l.expectKept(chart(c.annotations), "", "/data is not deleted, because it is now a hook", c.want)
			l.expectChanges(chart(c.annotations), "values: {again: true}", "~Release app")
			l.helm(chart(""), "")
			l.expectPresent(c.kind, "data", uid)
			testenv.Equal(t, "back among the objects", l.Get(t, c.kind, l.ns, "data").Annotation("helm.sh/hook"), "")
		})
	}
}

func TestAKeptHookIsUpdatedInPlace(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(strings.Replace(greeter, "name: words",
		"name: words\n  annotations: {helm.sh/hook: 'pre-install,pre-upgrade', "+keepPolicy+"}", 1))
	l.helm(chart, "")
	uid := l.Get(t, "ConfigMap", l.ns, "words").UID()
	l.expectKept(chart, "values: {greeting: hi}", "/words is updated in place and not deleted", "~ConfigMap words")
	l.expectPresent("ConfigMap", "words", uid)
	testenv.Equal(t, "the greeting", l.data("words")["greeting"], "hi")
}

func TestAHookOverwritesNothingThatHelmWouldRefuse(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ existing, policy string }{
		"its policy deletes nothing first": {keepPolicy, "hook-failed"},
		"it never was this hook":           {keepPolicy, "hook-succeeded"},
		"it is a hook that was to stay":    {keepPolicy + ", helm.sh/hook: post-install", "hook-succeeded"},
		"it is another release's":          {keepPolicy + ", meta.helm.sh/release-name: other", "before-hook-creation"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			l.Apply(t, l.ns, "{kind: ConfigMap, metadata: {name: taken, annotations: {%s}}, data: {only: copy}}", c.existing)
			l.fails(l.chart(hook("name: taken", "pre-install", c.policy)+"data: {only: new}"), "", "already exists")
			testenv.Equal(t, "its data", l.data("taken")["only"], "copy")
		})
	}
}

func TestAnImmutableObjectThatBecomesAHookIsNotRecreatedUnasked(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(immutableConfigMap("a", "")), "")
	l.fails(l.chart(immutableConfigMap("b", "helm.sh/hook: pre-upgrade")), "", "set recreate: true")
	l.expect("ConfigMap", "frozen", "{k: a}", "data")
}

func TestAHookThatHoldsWhatStaysIsNotDeleted(t *testing.T) {
	l := newFixture(t)
	const runs = "helm.sh/hook: 'pre-install,pre-upgrade'"
	team := l.ns + "-team"
	chart := l.chart(claim("data", runs) + workload("", mountsData, "") + strings.Replace(namespace(team),
		"name: "+team, "name: "+team+", annotations: {"+runs+"} ", 1) +
		strings.Replace(configMap("inner", ""), "name: inner", "name: inner\n  namespace: "+team, 1))
	l.helm(chart, "")
	uid := l.Get(t, "PersistentVolumeClaim", l.ns, "data").UID()
	_, real := l.expectChanges(chart, "values: {again: true}", "~Release app")
	testenv.Contains(t, real["warnings"], "Deployment web still mounts it", "it holds ConfigMap "+team+"/inner")
	l.expectPresent("PersistentVolumeClaim", "data", uid)
}

func TestAnObjectThatIsAlsoANewHookEndsAsTheManifestSays(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "")
	l.helm(l.chart(greeter+hook("name: words", "pre-upgrade", "before-hook-creation")+"data: {migrate: x}"), "")
	l.expect("ConfigMap", "words", "{greeting: hello}", "data")
}

func TestAHelmTestKeepsAMountedClaim(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(claim("data", "helm.sh/hook: 'pre-install,test'")+workload("", mountsData, "")), "")
	uid := l.Get(t, "PersistentVolumeClaim", l.ns, "data").UID()
	l.engine.Run(t, "helm_test", "{name: app, namespace: %s}", l.ns)
	l.expectPresent("PersistentVolumeClaim", "data", uid)

	l.fails(l.chart(claim("data", "helm.sh/hook: 'pre-install,test'")+workload("", "", "")+hook("name: Bad", "pre-upgrade", "hook-failed")),
		"", "Bad")
	l.engine.Run(t, "helm_test", "{name: app, namespace: %s}", l.ns)
	l.expectPresent("PersistentVolumeClaim", "data", uid)
}

func TestATypedListWhoseItemsHaveNoKind(t *testing.T) {
	l := newFixture(t)
	chart := l.chart("{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: '{{ .Values.name }}'} }]}")
	l.helm(chart, "values: {name: a}")
	l.expectChanges(chart, "values: {name: b}", "+ConfigMap b", "-ConfigMap a")
	l.expectChanges(chart, "state: absent", "-ConfigMap b")
}

const mountsData = "volumes: [{name: v, persistentVolumeClaim: {claimName: data} }],"

func TestAClaimThatIsStillMountedStays(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(claim("data", "")+claim("unused", "")+workload("", mountsData, "")), "")
	l.expectKept(l.chart(workload("", mountsData, "")), "",
		"/data is not deleted, because Deployment "+l.ns+"/web still mounts it", "-PersistentVolumeClaim unused")
	l.expectPresent("PersistentVolumeClaim", "data", "")
}

func TestNoKeptObjectIsDeletedByACascade(t *testing.T) {
	t.Parallel()
	t.Run("a claim of an owner", func(t *testing.T) {
		l := newFixture(t)
		l.Apply(t, "", l.gadgets("v1"))
		l.helm(l.chart(l.gadget("v1", "name: db", "")), "")
		l.Apply(t, l.ns, strings.Replace(claim("data", ""), "name: data",
			"name: data, ownerReferences: [{apiVersion: %s.test/v1, kind: Gadget, name: db, uid: %s}]", 1),
			l.ns, l.Get(t, l.ns+".test/v1 Gadget", l.ns, "db").UID())
		l.expectKept(l.chart(workload("", mountsData, "")), "",
			"/db is not deleted, because PersistentVolumeClaim "+l.ns+"/data would go with it", "+Deployment web")
	})
	t.Run("a kept object of a CRD", func(t *testing.T) {
		l := newFixture(t)
		l.helm(l.chart(l.gadgets("v1")+greeter), "wait: true")
		l.Apply(t, l.ns, l.gadget("v1", "name: mine, annotations: {"+keepPolicy+"}", ""))
		l.expectKept(l.chart(""), "state: absent", "because Gadget "+l.ns+"/mine would go with it", "-ConfigMap words")
	})
	t.Run("what an earlier upgrade kept in a namespace", func(t *testing.T) {
		l := newFixture(t)
		team := l.ns + "-team"
		l.helm(l.chart(greeter+namespace(team)+
			strings.Replace(claim("data", keepPolicy), "name: data", "name: data, namespace: "+team, 1)), "")
		l.helm(l.chart(greeter+namespace(team)), "")
		l.expectKept(l.chart(""), "state: absent", "because PersistentVolumeClaim "+team+"/data would go with it", "-ConfigMap words")
	})
}
