package preview

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// storedHistory returns the decompressed content of the history's Secrets that have a batch in one part.
func (s *recordedSite) storedHistory() (text string) {
	for _, name := range s.ObjectNames(s, "Secret", s.home) {
		encoded, err := base64.StdEncoding.DecodeString(s.Get(s, "Secret", s.home, name).String("data", "content"))
		Must(s, err)
		if reader, err := gzip.NewReader(bytes.NewReader(encoded)); err == nil {
			content, _ := io.ReadAll(reader)
			text += string(content)
		}
	}
	Contains(s, text, "entries")
	return text
}

func TestAHistoryListsItsLatestRunsAndPrintsTheirReports(t *testing.T) {
	s := newRecordedSite(t)
	s.write(configMap("ns", "one", "{{ value }}") + failure + "\n  when: value == 'c' and not ansible_check_mode")
	s.shell("git init -q && git add site.yml && git -c user.name=test -c user.email=test@example.com commit -qm site")
	commit, err := exec.Command("git", "-C", s.dir, "rev-parse", "HEAD").Output()
	Must(t, err)
	for _, value := range []string{"a", "b", "b"} {
		s.withCallback("HAWSER_HISTORY_MAX=2").RunPlaybook(t, s.path("site.yml"), "-e", "value="+value)
	}
	Equal(t, "the runs, of which the last changed nothing", s.runs(), []string{"1 succeeded", "2 succeeded"})
	_, stderr := s.hawser(2, "apply --yes --history-max 2 --history "+s.history, "-e", "value=c")
	Contains(t, stderr, "To take the run back: hawser playbook undo "+s.history)
	Equal(t, "the Secrets, two for each run", len(s.ObjectNames(t, "Secret", s.home)), 4)

	list, _ := s.expect(0, "history")
	Contains(t, regexp.MustCompile(`\n3 +[\d-]+ [\d:]+ UTC +\S+@\S+ +(.*)`).FindString(list), "site.yml", string(commit[:12]), "failed",
		"1 updated")
	for _, format := range []string{"text", "markdown", "json", "html"} {
		report, _ := s.expect(0, "history 3 -o "+format)
		Contains(t, report, "it goes wrong", "1 updated", strings.TrimSpace(string(commit)))
		list, _ := s.expect(0, "history -o "+format)
		Contains(t, list, "site.yml", "failed")
	}
	for _, words := range []string{"history 1", "undo 1 --yes", "undo 4 --yes"} {
		_, stderr := s.expect(2, words)
		Contains(t, stderr, "; it has runs 2 to 3")
	}
}

func TestALargeRunIsSplitAndADamagedOrNewerRecordIsAnError(t *testing.T) {
	s := newRecordedSite(t)
	for _, name := range []string{"a", "b"} {
		random := make([]byte, 700<<10)
		_, _ = rand.Read(random)
		s.Apply(t, s.ns, "{kind: Secret, metadata: {name: %s, labels: {big: y}}, data: {k: %s}}", name,
			base64.StdEncoding.EncodeToString(random))
	}
	before := s.snapshot()
	s.record("\n- k8s: {kind: Secret, namespace: '{{ ns }}', label_selectors: [big], state: absent}")
	names := s.ObjectNames(t, "Secret", s.home)
	Equal(t, "the run's Secret, and its parts", len(names), 3)
	for _, c := range []struct{ secret, key, value, want string }{
		{names[0], "version", "2", "it has format version 2, and this Hawser reads up to 1; upgrade Hawser"},
		{names[0], "run", "{", "it is damaged"},
		{names[2], "content", "other", "it is damaged"},
		{names[2], "parts", "3", "it is damaged"},
	} {
		original := s.Get(t, "Secret", s.home, c.secret).String("data", c.key)
		s.Apply(t, s.home, "{kind: Secret, metadata: {name: %s}, stringData: {%s: %q}}", c.secret, c.key, c.value)
		for _, words := range []string{"history 1", "undo --yes"} {
			_, stderr := s.expect(2, words)
			Contains(t, stderr, "cannot read run 1 of the history "+s.history+" from the Secret "+s.home+"/hawser.history.site.1", c.want)
		}
		s.Apply(t, s.home, "{kind: Secret, metadata: {name: %s}, data: {%s: %q}}", c.secret, c.key, original)
	}
	s.undoAndCompare(before, "")
}

func TestAMissingNamespaceOrRightIsAnErrorBeforeTheFirstWrite(t *testing.T) {
	s := newRecordedSite(t)
	s.write("\n- command: env touch {{ playbook_dir }}/ran" + configMap("ns", "one", "a") + "\n  ignore_errors: true" +
		configMap("ns", "two", "a"))
	_, stderr := s.hawser(2, "apply --yes --history "+s.fresh+"/site")
	Contains(t, stderr, "create it first, with 'kubectl create namespace "+s.fresh+"'", "Nothing was written.")
	_, err := os.Stat(s.path("ran"))
	Equal(t, "no task has run", os.IsNotExist(err), true)

	user := s.NewUserWithRules(t, s.ns, `[{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]`)
	s.ansible.Kubeconfig = s.KubeconfigFor(t, "", user, "")
	printed, err := s.withCallback().TryPlaybook(t, s.path("site.yml"))
	Equal(t, "the callback's exit code", fmt.Sprint(err), "exit status 2")
	Equal(t, "the ConfigMaps", s.ObjectNames(t, "ConfigMap", s.ns), []string{})

	// The commands that the error names are the whole fix.
	for _, command := range regexp.MustCompile(`'kubectl (create [^']*)'`).FindAllStringSubmatch(printed, 2) {
		s.Kubectl(t, strings.Fields(strings.NewReplacer(`"`, "", `\`, "").Replace(command[1]))...)
	}
	Eventually(t, "the rights", func() bool {
		return exec.Command(KubectlPath(t), "--kubeconfig", s.ansible.Kubeconfig, "-n", s.home, "get", "leases").Run() == nil
	})
	s.record(configMap("ns", "one", "a"))
	Contains(t, s.undo(0, ""), "The undo of run 1 is done.")

	s.ansible.Kubeconfig = s.Kubeconfig
	s.write("\n- k8s: {kind: Namespace, name: " + s.home + ", state: absent}")
	Contains(t, s.apply(2, ""), "Namespace "+s.home+" is needed to undo this run", "Nothing was written.")
	s.setenv("HAWSER_HISTORY=" + s.history)
	printed, _ = s.ansible.TryPlaybook(t, s.path("site.yml"))
	Contains(t, printed, "HAWSER_HISTORY needs its callback")
}

func TestASecondRunSaysWhoHoldsTheLockOrWaitsForIt(t *testing.T) {
	s := newRecordedSite(t)
	s.record(configMap("ns", "one", "a"))
	s.write(configMap("ns", "one", "b") + "\n  ignore_errors: true")
	s.giveLockTo("somebody@elsewhere")
	printed, err := s.withCallback().TryPlaybook(t, s.path("site.yml"))
	Equal(t, "the callback's exit code", fmt.Sprint(err), "exit status 2")
	for _, printed := range []string{printed, s.apply(2, ""), s.undo(2, "--lock-timeout 100ms")} {
		Contains(t, printed, "the lock "+s.history+" is held by somebody@elsewhere", "--lock-timeout")
	}
	Equal(t, "the ConfigMap", s.data("one")["k"], "a")

	expire, _ := FaultAtNthRequest(2, func(r *http.Request) bool {
		return r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "leases/site")
	},
		BeforeRequest(s.expireLock))
	s.useProxy(expire)
	Contains(t, s.apply(0, "--lock-timeout 1m"), "is held by somebody@elsewhere", "This is run 2")
}

func TestAHolderThatHasLostTheLockWritesNothingMore(t *testing.T) {
	s := newRecordedSite(t)
	s.write("\n- k8s: {namespace: '{{ ns }}', continue_on_error: true, " + ConfigMapsArg(3, "a") + "}\n  ignore_errors: true" +
		"\n- command: env kubectl -n {{ ns }} create configmap unguarded")
	steal, _ := FaultAtNthRequest(0, writeTo("/configmaps"), BeforeRequest(func() { s.giveLockTo("the thief") }))
	s.useProxy(steal)
	Contains(t, s.apply(2, "--undo-on-failure"), "this run has lost the lock "+s.history+" to the thief")
	Equal(t, "the ConfigMaps", s.ObjectNames(t, "ConfigMap", s.ns), []string{"c000"})
	Equal(t, "the lock's holder", s.lockHolder(), "the thief")
	list, _ := s.expect(0, "history")
	Contains(t, list, "1 created")
	s.expireLock()
	s.undo(0, "")
	Equal(t, "the ConfigMaps after the undo", s.ObjectNames(t, "ConfigMap", s.ns), []string{})
}

func TestALostLockStopsARetryAndTheTasksOfOtherCollections(t *testing.T) {
	s := newRecordedSite(t)
	steal, _ := FaultAtNthRequest(0, writeTo("/configmaps"), func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		s.giveLockTo("the thief")
		RespondWithStatus(w, 503, "ServiceUnavailable")
	})
	s.useProxy(steal)
	s.write(configMap("ns", "one", "a"))
	printed, _ := s.withCallback().TryPlaybook(t, s.path("site.yml"))
	Contains(t, printed, "has lost the lock")
	Equal(t, "the ConfigMaps", s.ObjectNames(t, "ConfigMap", s.ns), []string{})

	// The playbook takes the lock from itself, and then waits until the process that renews it has noticed.
	s.expireLock()
	s.write(configMap("ns", "one", "a") + `
- shell: |
    env kubectl -n ` + s.home + ` patch lease site -p '{"spec": {"holderIdentity": "the thief"}}'
    for i in $(seq 60); do sleep 1; [ -z "$(find "$TMPDIR" -name lock-missing)" ] || exit 0; done; exit 1
- command: env touch {{ playbook_dir }}/ran`)
	s.setenv("TMPDIR=" + t.TempDir())
	Contains(t, s.apply(2, ""), "no further task is started")
	_, err := os.Stat(s.path("ran"))
	Equal(t, "no further task has run", os.IsNotExist(err), true)
}

func TestARealWriteInACheckRunIsRecorded(t *testing.T) {
	s := newRecordedSite(t)
	s.write(configMap("ns", "previewed", "a") + configMap("ns", "real", "a") + "\n  check_mode: false")
	Contains(t, s.withCallback().RunPlaybook(t, s.path("site.yml"), "--check"), "This is run 1")
	Contains(t, s.undo(0, ""), "The undo of run 1 is done. 1 deleted.")
}

// The task that waits is not Hawser's, so only the process that lasts as long as the run can renew the lock.
func TestTheLockIsRenewedInBetweenTasks(t *testing.T) {
	t.Parallel()
	for _, starter := range []string{"hawser", "ansible-playbook"} {
		t.Run(starter, func(t *testing.T) {
			s := newRecordedSite(t)
			tasks := configMap("ns", "one", "a") + `
- shell: |
    renewed() { env kubectl -n ` + s.home + ` get lease site -o jsonpath={.spec.renewTime}; }
    first=$(renewed); for i in $(seq 20); do sleep 2; [ "$(renewed)" = "$first" ] || exit 0; done; exit 1`
			if s.write(tasks); starter == "hawser" {
				s.apply(0, "")
			} else {
				s.record(tasks)
			}
			Equal(t, "the lock's holder at the end", s.lockHolder(), "")
		})
	}
}

func TestOfTwoRacingRunsOneWritesAtATime(t *testing.T) {
	s := newRecordedSite(t)
	var mu sync.Mutex
	var writers []string
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if IsWrite(r) && strings.Contains(r.URL.Path, "/configmaps") {
			body, _ := io.ReadAll(r.Body)
			mu.Lock()
			writers = append(writers, regexp.MustCompile(`run-\w`).FindString(string(body)))
			mu.Unlock()
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		next.ServeHTTP(w, r)
	})
	before := s.snapshot()
	s.write(configMap("ns", "one", "{{ value }}") + configMap("ns", "two", "{{ value }}") + configMap("ns", "three", "{{ value }}"))
	var racers sync.WaitGroup
	for _, value := range []string{"run-a", "run-b"} {
		command := s.command("apply --yes --lock-timeout 5m --history "+s.history, "-e", "value="+value)
		racers.Go(func() {
			if printed, err := command.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, printed)
			}
		})
	}
	racers.Wait()
	Equal(t, "the writes, and the turns that the runs took", []int{len(writers), len(slices.Compact(writers))}, []int{6, 2})
	Equal(t, "the runs", s.runs(), []string{"1 succeeded", "2 succeeded"})
	s.undoAndCompare(before, "1")
}

func TestEachClusterThatARunWritesToHasItsRecord(t *testing.T) {
	s := newRecordedSite(t)
	other := SharedCluster(t, Oldest)
	other.Apply(t, "", "[{kind: Namespace, metadata: {name: %s}}, {kind: Namespace, metadata: {name: %s}}]", s.ns, s.home)
	tasks := configMap("ns", "here", "a") + "\n- k8s: {kubeconfig: " + other.Kubeconfig +
		", kind: ConfigMap, namespace: '{{ ns }}', name: there}"
	s.record(tasks)
	Contains(t, s.undo(0, ""), "what run 1 wrote to "+other.Server+", until it is undone there too")
	s.undo(0, "--kubeconfig "+other.Kubeconfig)
	s.write(tasks + failure + "\n  when: not ansible_check_mode")
	Equal(t, "the undos that are done", strings.Count(s.apply(2, "--undo-on-failure"), "The undo of run 3 is done."), 2)
	Equal(t, "the ConfigMaps", append(s.ObjectNames(t, "ConfigMap", s.ns), other.ObjectNames(t, "ConfigMap", s.ns)...), []string{})
}
