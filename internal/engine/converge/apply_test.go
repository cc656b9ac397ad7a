package converge_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestApplyKeepsWhatOthersPutInADroppedField(t *testing.T) {
	l := NewK8sFixture(t)
	l.ExpectChange("apply: true, definition: %s",
		DeploymentYAML(`env: [{name: OURS, value: x}], livenessProbe: {httpGet: {port: 80}}, resources: {limits: {cpu: "1"}},`,
			"nodeSelector: {ours: x},", ""))
	l.Run("definition: %s",
		DeploymentYAML(`env: [{name: THEIRS, value: x}], resources: {limits: {memory: 1Gi}},`, "nodeSelector: {theirs: x},", ""))
	pod := object.Object(l.ExpectChange("apply: true, definition: %s", DeploymentYAML("", "", "")).Map("result",
		"spec", "template", "spec"))
	Contains(t, pod, `"env":[{"name":"THEIRS"`, `"nodeSelector":{"theirs":"x"}`, `"limits":{"memory":"1Gi"}`)
	Lacks(t, pod, "OURS", "livenessProbe")
}

func TestApplyDropsACustomFieldWithItsDefaults(t *testing.T) {
	l := NewK8sFixture(t)
	part := `{type: object, properties: {ours: {type: string}, theirs: {type: string}, mode: {type: string, default: strict}}}`
	l.Run("definition: %s", GadgetCRD(`{type: object, properties: {a: `+part+`, b: `+part+`, raw: `+FreeFormSchema+`}}`))
	l.ExpectChange(Gadget + ", apply: true, " +
		"definition: {metadata: {finalizers: [example.com/ours]}, spec: {a: {ours: x}, b: {ours: x}, raw: {$patch: delete}}}")
	l.RunAsController(Gadget + ", definition: {metadata: {finalizers: [example.com/theirs]}, spec: {b: {theirs: x}}}")
	r := l.ExpectChange(Gadget + ", apply: true, definition: {spec: {raw: {$patch: replace}}}")
	Equal(t, "spec", JSON(r.Get("result", "spec")), `{"b":{"mode":"strict","theirs":"x"},"raw":{"$patch":"replace"}}`)
	Equal(t, "finalizers", r.Get("result", "metadata", "finalizers"), []string{"example.com/theirs"})
}

func TestPortsThatShareANumber(t *testing.T) {
	for name, mode := range UpdateModeArgs {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			args := mode + ", kind: Service, name: dns, definition: {spec: {type: NodePort, ports: [%s]}}"
			first := l.ExpectChange(args, "{name: tcp, port: 53}").MapsAt("result", "spec", "ports")
			ports := l.ExpectChange(args, "{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP, targetPort: 5353}").MapsAt("result",
				"spec", "ports")
			Equal(t, "ports", []any{len(ports), ports[0]["nodePort"], ports[1]["protocol"]}, []any{2, first[0]["nodePort"], "UDP"})
			ports = l.ExpectChange(args, "{name: udp, port: 53, protocol: UDP, targetPort: 54}").MapsAt("result", "spec", "ports")
			Equal(t, "ports left", len(ports), map[bool]int{true: 2, false: 1}[name == "patch"])
		})
	}
}

func TestSwitchingStrategyClearsTheOldOnesDefaults(t *testing.T) {
	l := NewK8sFixture(t)
	l.ExpectChange("apply: true, definition: %s", DeploymentYAML("", "", ""))
	r := l.ExpectChange("apply: true, definition: %s", DeploymentYAML("", "", "strategy: {type: Recreate},"))
	Equal(t, "strategy", r.Get("result", "spec", "strategy"), map[string]any{"type": "Recreate"})
}

func TestStringDataOnTheServersSide(t *testing.T) {
	OnNewestAndOldestKubernetes(t, func(t *testing.T, l *K8sFixture) {
		const task = "apply: true, server_side_apply: {field_manager: %s}, kind: Secret, name: s, definition: {%s}"
		l.Kubectl(t, "apply", "--server-side", "-n", l.NS, "-f",
			WriteFile(t, t.TempDir(), "s.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: x, b: x, c: x}}"))
		l.ExpectChange(task, "other", "data: {c: eA==}")
		Equal(t, "what stays", l.ExpectChange(task, "kubectl", "stringData: {a: x}").Get("result", "data"),
			map[string]any{"a": "eA==", "c": "eA=="})
	})
}

func TestStringDataKeysAreDropped(t *testing.T) {
	for _, name := range []string{"apply", "force", "ssa"} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.ExpectChange(UpdateModeArgs[name] + ", kind: Secret, name: s, definition: {stringData: {a: first-value, b: x}}")
			r := l.ExpectChange(UpdateModeArgs[name] + ", kind: Secret, name: s, definition: {stringData: {a: second-value}}")
			Equal(t, "data", r.Get("result", "data"), map[string]any{"a": "c2Vjb25kLXZhbHVl"})
			Equal(t, "diff", []any{r.Get("diff", "before", "data"), r.Get("diff", "after", "data")},
				[]map[string]string{{"a": "*** (before)", "b": "***"}, {"a": "*** (after)"}})
		})
	}
}

func TestALargeRecordKeepsOnlyTheShape(t *testing.T) {
	l := NewK8sFixture(t)
	big := strings.Repeat("x", 300_000)
	r := l.ExpectChange("apply: true, definition: %s", DeploymentYAML(`env: [{name: BIG, value: `+big+
		`}, {name: GOES, value: x}], ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}],`, "", ""))
	live := object.Object(r.Map("result"))
	shape, err := object.DecompressFromText(live.Annotation(object.CompactLastAppliedAnnotation))
	Must(t, err)
	Contains(t, shape, `{"name":"BIG","value":0}`)
	Equal(t, "standard record", live.Annotation(object.LastAppliedAnnotation), "")

	r = l.ExpectChange("apply: true, definition: %s",
		DeploymentYAML(`env: [{name: BIG, value: small}], ports: [{containerPort: 53}],`, "", ""))
	live = r.Map("result")
	Lacks(t, live["spec"], "GOES", "UDP")
	Equal(t, "our record", live.Annotation(object.CompactLastAppliedAnnotation), "")
	Contains(t, live.Annotation(object.LastAppliedAnnotation), `"value":"small"`)

	l.Run(`kind: ConfigMap, name: future, definition: {metadata: {annotations: {hawser.dev/applied-shape: "v2:?"}}}`)
	Contains(t, l.RunExpectingFailure("kind: ConfigMap, name: future, apply: true")["msg"], "a newer Hawser wrote it")
}

func TestKubectlAndHawserTakeTurns(t *testing.T) {
	l := NewK8sFixture(t)
	kubectl := func(data string) {
		file := WriteFile(t, t.TempDir(), "a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: "+data+"}")
		l.Kubectl(t, "-n", l.NS, "apply", "-f", file)
	}
	kubectl("{a: x, b: x}")
	l.ExpectNoChange("kind: ConfigMap, name: a, apply: true, definition: {data: {a: x, b: x}}")
	l.ExpectChange("kind: ConfigMap, name: a, apply: true, definition: {data: {a: x, c: x}}")
	kubectl("{a: x}")
	Equal(t, "data", l.LiveObject("ConfigMap", "a")["data"], map[string]any{"a": "x"})
}

func TestStartingToManageAnObjectIsAChange(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("kind: ConfigMap, name: a, definition: {data: {a: x}}")
	Contains(t, l.ExpectChange("kind: ConfigMap, name: a, apply: true, definition: {data: {a: x}}").Get("diff", "prepared"),
		"an apply record is started")
	Contains(t, l.ExpectChange("kind: ConfigMap, name: a, definition: {data: {a: x}}, "+ServerSide).Get("diff", "prepared"),
		"test becomes a field manager")
	Contains(t, l.ExpectNoChange("kind: ConfigMap, name: a, server_side_apply: {field_manager: x}")["warnings"], "ignored without apply")
}

func TestLeftovers(t *testing.T) {
	for _, name := range []string{"apply", "ssa"} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run("definition: %s",
				DeploymentYAML(`env: [{name: OLD, value: x}, {name: KEPT, value: x}], livenessProbe: {httpGet: {port: 80}},`,
					"nodeSelector: {old: x},", ""))
			l.Run(`kind: Deployment, name: web, definition: {metadata: {labels: {example.com/old: x}, finalizers: [example.com/f]}}`)
			l.Kubectl(t, "-n", l.NS, "rollout", "restart", "deployment/web")
			l.RunAsController("kind: Deployment, name: web, definition: {metadata: {labels: {theirs: x}}, spec: {replicas: 2}}")

			args := UpdateModeArgs[name] + ", definition: " + DeploymentYAML(`env: [{name: KEPT, value: x}],`, "", "")
			r := l.ExpectChange(args)
			Equal(t, "leftover_fields", r["leftover_fields"], []string{
				"metadata.labels[example.com/old]", "spec.template.spec.containers[0].env[0]",
				"spec.template.spec.containers[0].livenessProbe", "spec.template.spec.nodeSelector",
			})
			Contains(t, r["warnings"], "take_ownership")
			Equal(t, "leftovers of a later run", l.ExpectNoChange(args)["leftover_fields"], nil)

			live := object.Object(l.ExpectChange(args + ", take_ownership: true, hidden_fields: [metadata.managedFields]").Map("result"))
			Lacks(t, live, "OLD", "livenessProbe", "nodeSelector", "example.com/old")
			Contains(t, live, `"theirs":"x"`, `"replicas":2`, "example.com/f", "restartedAt", "KEPT")
		})
	}
}

func TestServerDefaultsAreNoLeftovers(t *testing.T) {
	OnNewestAndOldestKubernetes(t, func(t *testing.T, l *K8sFixture) {
		for _, definition := range []string{
			"{kind: Service, metadata: {name: s}, spec: {type: NodePort, ports: [{port: 80}]}}",
			"{kind: Namespace, metadata: {name: NS}}",
			"{kind: PersistentVolumeClaim, metadata: {name: c}, " +
				"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
			`{kind: Job, metadata: {name: j}, ` +
				`spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "lab.test/a:1"}]}}}}`,
			GadgetCRD(FreeFormSchema),
		} {
			l.Run("definition: %s", definition)
			Equal(t, definition, l.ExpectChange("apply: true, definition: %s", definition)["leftover_fields"], nil)
			l.ExpectNoChange("apply: true, take_ownership: true, definition: %s", definition)
		}
	})
}

func TestAnyTextSurvives(t *testing.T) {
	const text = `"del \x7F next \x85 line \u2028 mark \uFEFF 😀 <&> {{ x }} \t\r\n"`
	for name, mode := range UpdateModeArgs {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			r := l.ExpectChange("%s, kind: ConfigMap, name: a, definition: {data: {k: %s}}", mode, text)
			Equal(t, "data", r.Get("result", "data", "k"), "del \x7f next \u0085 line \u2028 mark \ufeff 😀 <&> {{ x }} \t\r\n")
		})
	}
}

// A selector is replaced whole, so a key that someone added to it is a difference.
func TestAFieldThatIsReplacedWholeIsComparedWhole(t *testing.T) {
	for _, name := range []string{"patch", "apply"} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			const budget = "kind: PodDisruptionBudget, name: b, definition: {spec: {minAvailable: 1, selector: {matchLabels: {%s}}}}, "
			l.ExpectChange(budget+UpdateModeArgs[name], "a: b")
			l.Run(budget+"merge_type: merge", "extra: x")
			Lacks(t, l.ExpectChange(budget+UpdateModeArgs[name], "a: b").Get("result", "spec"), "extra")
		})
	}
}
