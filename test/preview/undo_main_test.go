package preview

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// recordedSite is a site whose runs are recorded in the history site, in a namespace of its own.
type recordedSite struct {
	*site
	home, history string
}

func newRecordedSite(t *testing.T) *recordedSite { return newSite(t).recorded() }

func (s *site) recorded() *recordedSite {
	home := s.NewNamespace(s.T)
	return &recordedSite{s, home, home + "/site"}
}

// apply runs the playbook with hawser playbook apply, and returns all that it printed.
func (s *recordedSite) apply(code int, flags string) string {
	s.Helper()
	stdout, stderr := s.hawser(code, "apply --yes --history "+s.history+" "+flags)
	return stdout + stderr
}

// withCallback returns an Ansible that records its runs by itself, which is quicker than apply because it previews nothing.
func (s *recordedSite) withCallback(env ...string) Ansible {
	a := s.ansible
	a.Env = slices.Concat(a.Env, []string{"ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_HISTORY=" + s.history}, env)
	return a
}

// record writes the playbook, and runs it with the plan callback.
func (s *recordedSite) record(tasks string) string {
	s.Helper()
	s.write(tasks)
	return s.withCallback().RunPlaybook(s, s.path("site.yml"))
}

// withoutAnsible prepares "hawser playbook VERB HISTORY" with more words, in an empty folder and with nothing on its PATH.
func (s *recordedSite) withoutAnsible(words string) *started {
	args := slices.Insert(strings.Fields("playbook "+words), 2, s.history)
	c := &started{Cmd: exec.Command(HawserBinary(s), args...)}
	c.Dir, c.Env = s.TempDir(), []string{"KUBECONFIG=" + s.ansible.Kubeconfig, "HAWSER_RETRY_WINDOW=1"}
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	return c
}

func (s *recordedSite) expect(code int, words string) (stdout, stderr string) {
	s.Helper()
	c := s.withoutAnsible(words)
	if got := c.wait(); got != code {
		s.Fatalf("hawser playbook %s exited with %d, not %d:\n%s\n%s", words, got, code, tail(c.stdout.String()), tail(c.stderr.String()))
	}
	return c.stdout.String(), c.stderr.String()
}

// undo undoes without asking, and returns all that was printed.
func (s *recordedSite) undo(code int, more string) string {
	s.Helper()
	stdout, stderr := s.expect(code, "undo --yes "+more)
	return stdout + stderr
}

// runs returns "NUMBER OUTCOME" for each run of the history.
func (s *recordedSite) runs() (runs []string) {
	s.Helper()
	stdout, _ := s.expect(0, "history -o json")
	list, err := object.Decode([]byte(stdout))
	Must(s, err)
	for _, run := range list.MapsAt("runs") {
		runs = append(runs, fmt.Sprint(run["number"], " ", run["outcome"]))
	}
	return runs
}

func (s *recordedSite) lockHolder() string {
	return s.Get(s, "Lease", s.home, "site").String("spec", "holderIdentity")
}

// expireLock does to the lock of a killed run what a minute would.
func (s *recordedSite) expireLock() {
	s.Apply(s, s.home, "{kind: Lease, metadata: {name: site}, spec: {renewTime: '2001-01-01T00:00:00.000000Z'}}")
}

func (s *recordedSite) giveLockTo(holder string) {
	s.Apply(s, s.home, "{kind: Lease, metadata: {name: site}, spec: {holderIdentity: %q, leaseDurationSeconds: 45, renewTime: %q}}",
		holder, "2200-01-01T00:00:00.000000Z")
}

func (s *site) data(name string) map[string]any { return s.Get(s, "ConfigMap", s.ns, name).Map("data") }

// helm runs Helm 3 in the site's namespace.
func (s *site) helm(args ...string) string {
	s.Helper()
	command := exec.Command(PinnedToolPath(s, Incumbent, "helm"), append([]string{"--namespace", s.ns}, args...)...)
	command.Env = []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + s.dir}
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(output)
}

// helmHistory returns "REVISION STATUS DESCRIPTION" for each revision of the release app, as Helm 3 shows it.
func (s *site) helmHistory() (lines []string) {
	s.Helper()
	for _, r := range YAML(s, "all: %s", s.helm("history", "app", "-o", "json")).MapsAt("all") {
		description, _, _ := strings.Cut(r.String("description"), ":")
		lines = append(lines, fmt.Sprint(r["revision"], " ", r["status"], " ", description))
	}
	return lines
}

// snapshot returns what a user can tell of the site's objects and releases, by name.
func (s *site) snapshot() map[string]string {
	s.Helper()
	found := map[string]string{}
	add := func(o object.Object) {
		if o == nil || o.IsTerminating() || o.Name() == "kube-root-ca.crt" || o.Name() == "default" {
			return
		}
		appliers := slices.DeleteFunc(o.MapsAt("metadata", "managedFields"),
			func(m object.Object) bool { return m["operation"] != "Apply" })
		o = o.Copy()
		o.DropServerMetadata()
		o.DeleteWithEmptyParents("metadata", "annotations", "deployment.kubernetes.io/revision")
		o.Delete("metadata", "annotations", object.SetLastRunAnnotation)
		// A Service that the run has deleted and created again keeps its new address.
		o.Delete("spec", "clusterIP")
		o.Delete("spec", "clusterIPs")
		delete(o, "status")
		for _, manager := range appliers {
			o["applied by "+manager.String("manager")] = manager["fieldsV1"]
		}
		found[o.Ref().String()] = object.YAML(o)
	}
	kinds := []string{"ConfigMap", "Secret", "Service", "ServiceAccount", "Deployment", object.PersistentVolumeClaim}
	crd := s.Get(s, "CustomResourceDefinition", "", "widgets."+s.ns+".example.com")
	if add(crd); crd != nil && !crd.IsTerminating() {
		kinds = append(kinds, s.ns+".example.com/v1 Widget")
	}
	for _, namespace := range []string{s.ns, s.fresh} {
		add(s.Get(s, "Namespace", "", namespace))
		latest := map[string]object.Object{}
		for _, kind := range kinds {
			objects, err := s.Client.Find(context.Background(), s.Resource(s, kind), cluster.Query{Namespace: namespace})
			Must(s, err)
			for _, o := range objects {
				revision := helmrecord.Decode(o)
				if !helmrecord.Is(o) {
					add(o)
				} else if revision.Int("version") > latest[o.Label("name")].Int("version") {
					latest[o.Label("name")] = revision
				}
			}
		}
		for name, r := range latest {
			found["release "+namespace+"/"+name] = fmt.Sprint(r.String("info", "status"), JSON(r.Map("config")), "\n", r["manifest"])
		}
	}
	return found
}

// expectAsBefore fails unless the site is as a snapshot has it, apart from the objects that an undo's verdict names.
func (s *site) expectAsBefore(before map[string]string, verdict object.Object) {
	s.Helper()
	isNamed := func(name, _ string) bool {
		return slices.ContainsFunc(slices.Concat(verdict.List("cannotComeBack"), verdict.List("leftInPlace")), func(line any) bool {
			return strings.HasPrefix(fmt.Sprint(line), name+": ")
		})
	}
	before, now := maps.Clone(before), s.snapshot()
	maps.DeleteFunc(before, isNamed)
	maps.DeleteFunc(now, isNamed)
	Equal(s, "the cluster", now, before)
}

// undoAndCompare undoes with more words, and expects the site to be as before. It returns the undo's verdict.
func (s *recordedSite) undoAndCompare(before map[string]string, more string) object.Object {
	s.Helper()
	stdout, _ := s.expect(0, "undo --yes -o json "+more)
	report, err := object.Decode([]byte(stdout))
	Must(s, err)
	s.expectAsBefore(before, report.Map("verdict", "undo"))
	return report.Map("verdict", "undo")
}

const valueChart = `{apiVersion: v1, kind: ConfigMap, metadata: {name: charted}, data: {k: "{{ .Values.k }}", fixed: v} }`

const failure = "\n- fail: {msg: it goes wrong}"
