package store_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// withoutAssignedValues returns the objects as JSON, without the values that differ from one creation to the next.
func withoutAssignedValues(objects []object.Object) (texts []string) {
	for _, o := range objects {
		o = o.Normalised()
		object.DropNulls(o)
		texts = append(texts, regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|\b(127|198)\.[\d.]+`).ReplaceAllString(JSON(o), "assigned"))
	}
	return texts
}

// Each case is previewed by dry runs, previewed with reads alone, and then really run. All three must agree.
func TestAPreviewOfSeveralTasksAgreesWithTheirRun(t *testing.T) {
	t.Parallel()
	one, two := configMap("a", `data: {k: "1"}`), configMap("a", `data: {k: "2"}`)
	frozen := func(value string) string { return configMap("a", "immutable: true, data: {k: "+value+"}") }
	service := func(ports string) string {
		return "{kind: Service, metadata: {name: s}, spec: {ports: [" + ports + "]}}"
	}
	pod := func(fields string) string {
		return `{kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, ` + fields + `}]}}`
	}
	quota := `{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {configmaps: "5"}}}`
	for name, c := range map[string]struct {
		given []string
		tasks []step
		want  string
	}{
		"a second task finds what the first created": {nil, []step{patch(one), patch(one), patch(two)}, "create, none, update"},
		"a second task sees an earlier update":       {[]string{one}, []step{patch(two), patch(two), patch(one)}, "update, none, update"},
		"a deleted object is created again":          {[]string{one}, []step{remove(one), remove(one), patch(two)}, "delete, none, create"},
		"a new object can be deleted":                {nil, []step{patch(one), remove(one), remove(one)}, "create, delete, none"},
		"a new object can be replaced":               {nil, []step{patch(one), replace(configMap("a", "data: {j: x}"))}, "create, update"},
		"an apply removes a key that an earlier apply set": {
			nil, []step{apply(configMap("a", "data: {k: x, j: x}")), apply(configMap("a", "data: {k: x}"))}, "create, update",
		},
		"a server-side apply removes a key that an earlier one set": {
			nil, []step{applyAs("m", configMap("a", "data: {k: x, j: x}")), applyAs("m", configMap("a", "data: {k: x}"))}, "create, update",
		},
		"two managers conflict on a new object": {nil, []step{applyAs("m", one), applyAs("n", two)}, "create, Conflict"},
		"a server-side apply follows a patch of another key": {
			[]string{one}, []step{patch(configMap("a", "data: {j: x}")), applyAs("m", configMap("a", "data: {i: x}"))}, "update, update",
		},
		"a new immutable object rejects an update": {nil, []step{patch(frozen("x")), patch(frozen("z"))}, "create, Invalid"},
		"a workload gets the server's defaults": {
			nil, []step{apply(workload("Deployment", "", "a:1")), apply(workload("Deployment", "replicas: 2,", "a:2"))}, "create, update",
		},
		"a Service is created again at its name": {
			[]string{service("{port: 80}")}, []step{remove(service("")), patch(service("{port: 81}"))}, "delete, create",
		},
		"a Service's only port can be renumbered":     {[]string{service("{port: 80}")}, []step{patch(service("{port: 81}"))}, "update"},
		"a Service with two unnamed ports is invalid": {nil, []step{patch(service("{port: 80}, {port: 81}"))}, "Invalid"},
		"a container needs an image":                  {nil, []step{patch(pod(""))}, "Invalid"},
		"a pod's command cannot change": {
			[]string{pod("image: a")}, []step{patch(pod("image: b")), patch(pod("image: b, command: [x]"))}, "update, Invalid",
		},
		"an unbound claim cannot grow": {[]string{claim("c")}, []step{patch(strings.Replace(claim("c"), "1Gi", "2Gi", 1))}, "Invalid"},
		"an invalid name is rejected":  {nil, []step{patch(configMap("A_", ""))}, "Invalid"},
		"an object can go into a new namespace": {
			nil, []step{patch(newNamespace), patch("{kind: Secret, metadata: {name: s, namespace: NS-new}, stringData: {k: x}}")},
			"create, create",
		},
		"an invalid object is rejected in a new namespace too": {
			nil, []step{patch(newNamespace), patch("{kind: Secret, metadata: {name: S_, namespace: NS-new}}")}, "create, Invalid",
		},
		"a quota that is not reached changes nothing": {nil, []step{patch(one), patch(quota)}, "create, create"},
		"a new CRD defaults and validates its objects": {
			nil, []step{
				patch(widgetCRD("size: {type: integer, default: 1}, name: {type: string}")), patch(widget("name: a")),
				patch(widget("size: big")), applyAs("m", widget("name: a")),
			}, "create, create, Invalid, update",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.given...)
			outcome := func(open func() *store.Store) (summaries string, objects []string) {
				var all []string
				for _, task := range c.tasks {
					words, after := f.summary(open(), task)
					all, objects = append(all, words), append(objects, withoutAssignedValues(after)...)
				}
				return strings.Join(all, ", "), objects
			}
			previewed := map[string][]string{}
			for name, readOnly := range map[string]bool{"by dry runs": false, "with reads alone": true} {
				options := store.Options{Mode: store.Preview, ReadOnly: readOnly, PreviewedObjects: f.playbookMemory()}
				var summaries string
				summaries, previewed[name] = outcome(func() *store.Store { return f.Client.NewStore(options) })
				Equal(t, name, summaries, c.want)
			}
			summaries, objects := outcome(func() *store.Store { return f.Client })
			Equal(t, "the run", summaries, c.want)
			for name := range previewed {
				Equal(t, "the objects "+name, previewed[name], objects)
			}
		})
	}
}

func TestWhatAListFindsAfterPreviewedWrites(t *testing.T) {
	t.Parallel()
	a, b := configMap("a", ""), configMap("b", "")
	for name, c := range map[string]struct {
		given          []string
		tasks          []step
		kind, selector string
		want           string // the names; a name that a controller would choose is shown as its first four characters and *
	}{
		"a new object is listed in order": {[]string{b}, []step{patch(a)}, "ConfigMap", "", "a b"},
		"a deleted object is left out":    {[]string{a, b}, []step{remove(a)}, "ConfigMap", "", "b"},
		"a selector sees a previewed label": {
			[]string{a, b}, []step{patch("{kind: ConfigMap, metadata: {name: b, labels: {x: z}}}")}, "ConfigMap", "x=z", "b",
		},
		"a deleted namespace is empty": {[]string{a}, []step{remove(ownNamespace)}, "ConfigMap", "", ""},
		"a namespace that is created again has only its new objects": {
			[]string{a}, []step{remove(ownNamespace), patch(ownNamespace), patch(b)}, "ConfigMap", "", "b",
		},
		"dependants go with their owner, at any depth": {
			[]string{a, ownedBy("Secret", "child", "", "ConfigMap a"), ownedBy("Secret", "grandchild", "", "Secret child")},
			[]step{remove(a)}, "Secret", "", "",
		},
		"a dependant stays while it has another owner": {
			[]string{a, b, ownedBy("Secret", "child", "", "ConfigMap a", "ConfigMap b")}, []step{remove(a)}, "Secret", "", "child",
		},
		"a dependant's name is free once its owner is deleted": {
			[]string{a, ownedBy("Secret", "child", "", "ConfigMap a")},
			[]step{remove(a), patch("{kind: Secret, metadata: {name: child}}")}, "Secret", "", "child",
		},
		"a new Deployment has pods": {nil, []step{patch(workload("Deployment", "replicas: 2,", "a:1"))}, "Pod", "app=web", "web-* web-*"},
		"a new StatefulSet has claims": {
			nil, []step{patch(workload("StatefulSet", claimTemplates, "a:1"))}, "PersistentVolumeClaim", "", "data*",
		},
		"a workload that is deleted again has no pods": {
			nil, []step{patch(workload("Deployment", "", "a:1")), remove(workload("Deployment", "", "a:1"))}, "Pod", "", "",
		},
		"a live workload that is scaled up gains pods": {
			[]string{workload("Deployment", "replicas: 0,", "a:1")}, []step{patch(workload("Deployment", "replicas: 1,", "a:1"))},
			"Pod", "", "web-*",
		},
		"a deleted pod of a new StatefulSet comes back": {
			nil, []step{patch(workload("StatefulSet", "", "a:1")), remove("{kind: Pod, metadata: {name: web-0}}")}, "Pod", "", "web-*",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.given...)
			before, memory := f.ObjectNames(t, c.kind, f.ns), f.playbookMemory()
			f.mustRun(f.Client.NewStore(store.Options{Mode: store.Preview, PreviewedObjects: memory}), c.tasks...)
			reader := f.Client.NewStore(store.Options{Mode: store.PreviewReader, PreviewedObjects: memory})
			resource, query := object.MustBuiltinResource(c.kind), cluster.Query{Namespace: f.ns, LabelSelector: c.selector}
			found, err := reader.Find(t.Context(), resource, query)
			Must(t, err)
			var names []string
			for _, o := range found {
				byName, err := reader.GetExisting(t.Context(), resource, f.ns, o.Name())
				Must(t, err)
				Equal(t, "the UID when it is read by name", byName.UID(), o.UID())
				if name := o.Name(); assume.IsAssumed(o) {
					names = append(names, name[:4]+"*")
				} else {
					names = append(names, name)
				}
			}
			Equal(t, "found", strings.Join(names, " "), c.want)
			raw, err := reader.ListJSON(t.Context(), resource, query)
			Must(t, err)
			Equal(t, "the length of the list as JSON", len(raw), len(found))
			Equal(t, "the real objects", f.ObjectNames(t, c.kind, f.ns), before)
		})
	}
}

func TestAPreviewAddsUpWritesAgainstAQuota(t *testing.T) {
	f := newFixture(t)
	s := f.Client.NewStore(store.Options{Mode: store.Preview, PreviewedObjects: f.playbookMemory()})
	f.mustRun(s, patch(`{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {secrets: "1"}}}`),
		patch("{kind: Secret, metadata: {name: a}}"))
	_, err := f.run(s, patch("{kind: Secret, metadata: {name: b}}"))
	Contains(t, err, "exceeded quota")
}

func TestWhatIsMissingIsOnlyAWarningUnlessItIsAPreflight(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ manifest, warning string }{
		"a namespace": {"{kind: Secret, metadata: {name: s, namespace: NS-new}}", "does not exist and is not defined here"},
		"a CRD":       {widget(""), "is not served and is not defined here"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var warnings []string
			s, err := store.Open(f.Client.Config(), f.Client.Secrets, func(warning string) { warnings = append(warnings, warning) })
			Must(t, err)
			report, err := f.run(s.NewStore(store.Options{Mode: store.Preview}), patch(c.manifest))
			Must(t, err)
			Equal(t, "it is marked as predicted", report.Changes()[0].PredictionReason != "", true)
			Contains(t, warnings, c.warning)
			_, err = f.run(s.PreflightStore(), patch(c.manifest))
			Equal(t, "the preflight fails", err != nil, true)
		})
	}
}

func TestPlainCheckModeReadsTheClusterAndWarnsOfStaleResults(t *testing.T) {
	f := newFixture(t, configMap("changed", "data: {k: old}"), configMap("same", ""))
	memory, configMaps := f.playbookMemory(), object.MustBuiltinResource("ConfigMap")
	f.mustRun(f.Client.NewStore(store.Options{Mode: store.Preview, PreviewedObjects: memory}),
		patch(configMap("changed", "data: {k: new}")))
	for name, c := range map[string]struct {
		query cluster.Query
		warns bool
	}{
		"an object that the preview changed": {cluster.Query{Name: "changed"}, true},
		"another object":                     {cluster.Query{Name: "same"}, false},
		"a list that has the changed object": {cluster.Query{}, true},
		"a list that does not have it":       {cluster.Query{LabelSelector: "a=b"}, false},
	} {
		warned := false
		s := f.Client.NewStore(store.Options{
			Mode: store.WarningReader, PreviewedObjects: memory, OnStaleRead: func(object.Ref) { warned = true },
		})
		_, err := s.Resolve(t.Context(), "v1", "ConfigMap")
		Must(t, err)
		c.query.Namespace = f.ns
		found, err := s.Find(t.Context(), configMaps, c.query)
		Must(t, err)
		Lacks(t, found, `"new"`)
		Equal(t, name, warned, c.warns)
	}
}

func TestAPreviewKnowsWhichPodsDoNotRunYet(t *testing.T) {
	f := newFixture(t, "{kind: Pod, metadata: {name: live}, "+podSpec+"}", "{kind: Pod, metadata: {name: deleted}, "+podSpec+"}")
	memory := f.playbookMemory()
	s := f.Client.NewStore(store.Options{Mode: store.Preview, PreviewedObjects: memory})
	f.mustRun(s, patch("{kind: Pod, metadata: {name: new}, "+podSpec+"}"), remove("{kind: Pod, metadata: {name: deleted}}"),
		patch(workload("StatefulSet", "", "a:1")))
	for pod, want := range map[string]bool{"live": false, "unknown": false, "new": true, "deleted": true, "web-0": true} {
		Equal(t, pod, s.IsPodChangedByPreview(t.Context(), f.ns, pod), want)
	}
	identifiers := memory.KubectlArgsForNewPods([]string{f.ns})
	Equal(t, "the words that select a new pod", slices.Contains(identifiers, "new") && slices.Contains(identifiers, "app=web"), true)
	Lacks(t, identifiers, "live")
}

func TestAPreviewGetsNoRealToken(t *testing.T) {
	f := newFixture(t, "{kind: ServiceAccount, metadata: {name: robot}}")
	request := patch("{apiVersion: authentication.k8s.io/v1, kind: TokenRequest, metadata: {name: robot}, spec: {}}")
	report, err := f.run(f.Client.NewStore(store.Options{Mode: store.Preview}), request)
	Must(t, err)
	Contains(t, report.Outcomes[0].Object.String("status", "token"), "known-only-when-applied")
}

func TestAUserWhoMayOnlyRead(t *testing.T) {
	f := newFixture(t, widgetCRD("size: {type: integer, default: 1}"), "{kind: Secret, metadata: {name: s}}")
	reader := f.as(f.expand(`[{apiGroups: ["", NS.example.com], resources: [configmaps, widgets], verbs: [get, list]}]`))
	log := &journal.Log{}
	readOnly := func() *store.Store {
		return reader.NewStore(store.Options{Mode: store.Preview, ReadOnly: true, Journal: log})
	}

	_, err := f.run(reader.NewStore(store.Options{Mode: store.Preview}), patch(configMap("a", "")))
	Contains(t, err, "use --read-only")

	Eventually(t, "a default from the OpenAPI document, since the user may not read CRDs", func() bool {
		_, after := f.summary(readOnly(), patch(widget("")))
		return len(after) == 1 && after[0].Int("spec", "size") == 1
	})

	for _, task := range []step{patch("{kind: Secret, metadata: {name: s}}"), remove("{kind: Secret, metadata: {name: s}}")} {
		report, err := f.run(readOnly(), task)
		Must(t, err)
		Equal(t, "a Secret that cannot be read may change", report.MayChange(), true)
	}
	Contains(t, journal.UncomparedObjects(log.Entries()), "Secret")

	_, err = f.run(reader, patch("{kind: Secret, metadata: {name: s}}"))
	Contains(t, err, "forbidden")
}

func TestAReadOnlyStoreRefusesARealWrite(t *testing.T) {
	f := newFixture(t)
	_, err := f.run(f.Client.NewStore(store.Options{ReadOnly: true}), patch(configMap("a", "")))
	Contains(t, err, "read-only")
	Equal(t, "objects", f.ObjectNames(t, "ConfigMap", f.ns), []string{})
}
