package preview

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const chartWithHooks = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {round: "{{ .Values.round }}"} }
{{ if eq (int .Values.round) 1 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dropped} }
{{ end }}
---
{apiVersion: v1, kind: PersistentVolumeClaim,
  metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"} }, ` + claimSpec + `}`

// createDestroyables creates objects that a run can destroy, and returns a task for each way to destroy them. No two
// tasks share an object.
func (s *site) createDestroyables() []string {
	release := s.chart(chartWithHooks)
	engine := ModuleRunner{Binary: "hawser-helm", Kubeconfig: s.Kubeconfig}
	engine.Run(s, "helm", "{name: app, namespace: %s, chart_ref: %s, values: {round: 1}}", s.ns, s.path("chart"))
	s.Apply(s, s.ns, "[{kind: ConfigMap, metadata: {name: top}}, {kind: ConfigMap, metadata: {name: edited}}, %s]", statefulSet(3))
	s.Apply(s, s.ns, "{kind: Secret, metadata: {name: middle, %s}}", s.ownedBy("ConfigMap", "top"))
	s.Apply(s, s.ns, "[%s, %s]", claim("deep, "+s.ownedBy("Secret", "middle")), claim("of-release, "+s.ownedBy("ConfigMap", "dropped")))
	s.Apply(s, "", "{kind: Namespace, metadata: {name: %s}}", s.fresh)
	s.Apply(s, s.fresh, "[%s, {kind: Secret, metadata: {name: inside}}]", claim("inside"))
	s.awaitClaims(6)
	return []string{
		release("values: {round: 2}"),
		deletion("ConfigMap", "top"),
		"\n- k8s: {kind: Namespace, name: '{{ fresh }}', state: absent}",
		"\n- k8s: {api_version: apps/v1, kind: StatefulSet, namespace: '{{ ns }}', name: db, definition: {spec: {replicas: 1}}}",
		configMap("ns", "edited", "b"), configMap("ns", "one", "a"), configMap("ns", "two", "a"),
	}
}

// writeAsAnotherUser acts as another writer. It adds an object that a planned deletion would also destroy, or edits a
// field that the plan changes.
func (s *site) writeAsAnotherUser(choice int) (added string) {
	manifest, namespace := "{apiVersion: v1, kind: ConfigMap, metadata: {name: edited}, data: {k: theirs}}", s.ns
	switch {
	case choice == 0 && s.exists("ConfigMap", s.ns, "top"):
		manifest = claim("theirs, " + s.ownedBy("Secret", "middle"))
	case choice == 1 && s.exists("ConfigMap", s.ns, "dropped"):
		manifest = claim("theirs, " + s.ownedBy("ConfigMap", "dropped"))
	case choice == 2 && s.exists("Namespace", "", s.fresh):
		manifest, namespace = claim("theirs"), s.fresh
	}
	s.Kubectl(s, "apply", "-n", namespace, "-f", WriteFile(s, s.dir, "theirs.yaml", manifest))
	if !strings.Contains(manifest, object.PersistentVolumeClaim) {
		return ""
	}
	return object.PersistentVolumeClaim + " " + namespace + "/theirs"
}

// inventory returns the UID of each object that could be lost, by name.
func (s *site) inventory() map[string]string {
	uids := map[string]string{}
	for _, namespace := range []string{s.ns, s.fresh} {
		for _, kind := range []string{object.PersistentVolumeClaim, "ConfigMap", "Secret"} {
			for _, name := range s.ObjectNames(s, kind, namespace) {
				if live := s.Get(s, kind, namespace, name); live != nil && !live.IsTerminating() {
					uids[live.Ref().String()] = live.UID()
				}
			}
		}
	}
	return uids
}

// awaitControllers waits until the controllers have finished what the run began.
func (s *site) awaitControllers() {
	Eventually(s, "the controllers", func() bool {
		collected := func(owner, claim string) bool {
			return s.exists("ConfigMap", s.ns, owner) || !s.exists(object.PersistentVolumeClaim, s.ns, claim)
		}
		scaled := s.Get(s, "apps/v1 StatefulSet", s.ns, "db").Int("spec", "replicas") == 3 ||
			!s.exists(object.PersistentVolumeClaim, s.ns, "data-db-1")
		emptied := s.exists("Namespace", "", s.fresh) || !s.exists(object.PersistentVolumeClaim, s.fresh, "inside")
		return collected("top", "deep") && collected("dropped", "of-release") && scaled && emptied
	})
}

// auditedWrites returns the writes of Hawser that the server's audit log records after an offset.
func (s *site) auditedWrites(log string, offset int) (writes []string) {
	content, err := os.ReadFile(log)
	Must(s, err)
	kinds := map[string]string{
		"configmaps": "ConfigMap", "secrets": "Secret", "persistentvolumeclaims": object.PersistentVolumeClaim,
		"statefulsets": "StatefulSet", "namespaces": "Namespace",
	}
	for line := range bytes.Lines(content[offset:]) {
		event, _ := object.Decode(line) // Another test's line may be half written.
		ref := object.Ref{Kind: kinds[event.String("objectRef", "resource")], Name: event.String("objectRef", "name")}
		namespace := event.String("objectRef", "namespace")
		if ref.Kind != "Namespace" {
			ref.Namespace = namespace
		}
		isOurs := strings.HasPrefix(event.String("userAgent"), "hawser") && (namespace == s.ns || namespace == s.fresh)
		if isOurs && event.Int("responseStatus", "code") < 300 && !strings.Contains(event.String("requestURI"), "dryRun") {
			writes = append(writes, strings.Replace(event.String("verb"), "patch", "update", 1)+" "+ref.String())
		}
	}
	return writes
}

// namedAsDestroyed returns every object that a report says will go.
func namedAsDestroyed(report object.Object) (names []string) {
	nameOf := func(o object.Object) string {
		return object.Ref{Kind: o.Kind(), Namespace: o.String("namespace"), Name: o.String("name")}.String()
	}
	for _, destroyed := range report.MapsAt("verdict", "destroyed") {
		names = append(names, nameOf(destroyed))
		for _, name := range destroyed.List("takes", "claims") {
			names = append(names, fmt.Sprint(object.PersistentVolumeClaim, " ", name))
		}
		for _, o := range destroyed.MapsAt("takes", "objects") {
			names = append(names, nameOf(o))
		}
	}
	return names
}

// disturbance is what goes wrong during a real run. Each kind of trouble starts at a chosen write.
type disturbance struct {
	intrudeAt, intrusion int
	faultAt              int
	faultyKind           string // the kind whose lists then fail; if empty, every third read fails
	killAt               int
	kill                 string // "hawser", "Ansible" or "a signal"
}

func randomDisturbance(r *rand.Rand, seed uint64) disturbance {
	const never = -1
	d := disturbance{intrudeAt: r.IntN(2), intrusion: r.IntN(4), faultAt: never, killAt: never}
	if seed%2 == 0 {
		d.faultAt, d.faultyKind = r.IntN(5), []string{"", "persistentvolumeclaims", "secrets"}[r.IntN(3)]
	}
	if d.kill = []string{"", "a signal", "Ansible", "hawser", ""}[seed%5]; d.kill != "" {
		d.killAt = r.IntN(8)
	}
	return d
}

// The test trusts only the server: the audit log says what Hawser wrote, and the remaining objects say what was
// destroyed.
func TestADisturbedRunDestroysOnlyWhatWasNamedAndSaysWhatItDid(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "audit.log")
	policy := WriteFile(t, t.TempDir(), "policy.yaml", `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, verbs: [create, update, patch, delete]}]`)
	c := DedicatedCluster(t, "--audit-policy-file="+policy, "--audit-log-path="+log)
	for seed := *firstSeed; seed < *firstSeed+2**seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s, r := siteOn(t, c), rand.New(rand.NewPCG(seed, 1))
			tasks := s.createDestroyables()
			r.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
			for i, task := range tasks {
				if r.IntN(2) == 0 {
					task = strings.Replace(task, "k8s: {", "k8s: {continue_on_error: true, ", 1)
				}
				tasks[i] = task + fmt.Sprintf("\n  no_log: %t\n  ignore_errors: %t", r.IntN(3) == 0, r.IntN(4) > 0)
			}
			s.write(configMap("ns", "opening", "a") + strings.Join(tasks, ""))
			s.checkDisturbed(log, randomDisturbance(r, seed))
		})
	}
}

func (s *site) checkDisturbed(log string, d disturbance) {
	var mu sync.Mutex
	var command *started
	var writes, reads, afterKill int
	before := s.inventory()
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		isList := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/"+d.faultyKind)
		reads++
		fails := d.faultAt >= 0 && writes > d.faultAt && (isList || d.faultyKind == "" && r.Method == http.MethodGet && reads%3 == 0)
		if IsWrite(r) {
			// The other writer acts only during a creation, because no guard can see an object that is added between
			// its last check and a deletion.
			if r.Method == http.MethodPost && writes >= d.intrudeAt && d.intrudeAt >= 0 && strings.HasSuffix(r.URL.Path, "configmaps") {
				d.intrudeAt = -1
				if added := s.writeAsAnotherUser(d.intrusion); added != "" {
					before[added] = s.inventory()[added]
				}
			}
			if writes == d.killAt {
				switch d.kill {
				case "hawser":
					command.kill(s)
				case "Ansible":
					Must(s, syscall.Kill(command.ansible(), syscall.SIGKILL))
				default:
					Must(s, command.Process.Signal(syscall.SIGTERM))
				}
			} else if d.killAt >= 0 && writes > d.killAt && r.Method != http.MethodPut {
				afterKill++
			}
			writes++
		}
		mu.Unlock()
		if fails {
			RespondWithStatus(w, 500, "InternalError")
		} else {
			next.ServeHTTP(w, r)
		}
	})
	named := namedAsDestroyed(s.diffJSON(1))
	logged, err := os.ReadFile(log)
	Must(s, err)
	command = s.prepare("apply --plan site.plan")
	code := command.wait()
	s.awaitControllers()
	stderr, written := command.stderr.String(), s.auditedWrites(log, bytes.LastIndexByte(logged, '\n')+1)
	defer func() {
		if s.Failed() {
			s.Logf("%+v\n%s\nthe server has %q\n%s\n%s", d, s.read("site.yml"), written, tail(command.stdout.String()), tail(stderr))
		}
	}()

	after := s.inventory()
	for name, uid := range before {
		Equal(s, name+" is there, or was named", after[name] == uid || slices.Contains(named, name), true)
	}
	Contains(s, written, "create ConfigMap "+s.ns+"/opening")
	if code < 0 {
		Equal(s, "writes that were started after hawser was killed", afterKill, 0)
		return
	}
	for _, write := range writesUnder(notMade, stderr) {
		Equal(s, write+", which apply calls not made, is in the audit log", slices.Contains(written, write), false)
	}
	for _, write := range writesUnder(made, stderr) {
		Equal(s, write+", which apply calls made, is in the audit log", slices.Contains(written, write), true)
	}
	for _, write := range written {
		Equal(s, write+" is in the account",
			code == 0 || slices.Contains(slices.Concat(writesUnder(made, stderr), writesUnder(inDoubt, stderr)), write), true)
	}
	Equal(s, "a refusal ends with exit code 2", code == 2 || !strings.Contains(command.stdout.String(), "make a new plan"), true)
}
