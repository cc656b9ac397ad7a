package playbooks

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// cloud is a cluster behind a credential plugin, which answers with the content of a file and counts its runs.
type cloud struct {
	Cluster
	ansible Ansible
	home    string
}

func newCloud(t *testing.T, intercept ProxyHandler) cloud {
	t.Parallel()
	c := cloud{Cluster: SharedCluster(t, Newest), home: t.TempDir()}
	plugin := WriteFile(t, c.home, "plugin", "#!/bin/sh\necho >> $HOME/runs\n"+
		`echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": '$(cat $HOME/answer)'}'`)
	server := ""
	if intercept != nil {
		server = c.StartProxy(t, intercept).URL
	}
	kubeconfig := c.KubeconfigFor(t, server,
		"{exec: {apiVersion: client.authentication.k8s.io/v1, provideClusterInfo: true, command: "+plugin+"}}", "")
	c.ansible = Ansible{Tools: Newest, Kubeconfig: kubeconfig, Env: []string{"HOME=" + c.home}}
	c.answer(t, c.Token, time.Hour)
	return c
}

func (c cloud) answer(t *testing.T, token string, lasts time.Duration) {
	status := map[string]any{"token": token}
	if lasts != 0 {
		status["expirationTimestamp"] = time.Now().Add(lasts).Format(time.RFC3339)
	}
	WriteFile(t, c.home, "answer", JSON(status))
}

// runs returns how often the plugin has run since the last call.
func (c cloud) runs(t *testing.T) int {
	content, _ := os.ReadFile(filepath.Join(c.home, "runs"))
	WriteFile(t, c.home, "runs", "")
	return len(content)
}

func (c cloud) play(t *testing.T, tasks string) []object.Object {
	t.Helper()
	results, printed := c.ansible.RunTasks(t, "%s", tasks)
	Lacks(t, printed, "fatal:", "failed:")
	return results
}

const read = "- k8s_info: {kind: Namespace, name: default}\n"

func TestACredentialPluginRunsOnceForAPlaybook(t *testing.T) {
	c := newCloud(t, nil)
	c.play(t, read+read+
		"  loop: [1, 2]\n- helm_info: {name: a, namespace: default}\n- debug: {msg: \"{{ query('kubernetes.core.k8s', kind='Node') }}\"}")
	Equal(t, "tasks, items, Helm and a lookup", c.runs(t), 1)

	many := WriteFile(t, c.home, "many.yml",
		"[{hosts: all, gather_facts: false, tasks: [{kubernetes.core.k8s_info: {kind: Namespace, name: default}}]}]")
	c.ansible.RunPlaybook(t, many, "-i", WriteFile(t, c.home, "hosts", "h[1:50] ansible_connection=local"), "-f", "50")
	Equal(t, "fifty forks, in another playbook", c.runs(t), 1)

	c.play(t, read+read+"  environment: {AWS_PROFILE: '{{ item }}'}\n  loop: [a, b, a]\n"+
		read+"  environment: {HAWSER_CREDENTIAL_CACHE: '{{ item }}'}\n  loop: ['off', off]")
	Equal(t, "other variables, and no cache", c.runs(t), 5)

	for lasts, why := range map[time.Duration]string{0: "no expiry", 5 * time.Second: "about to expire"} {
		c.answer(t, c.Token, lasts)
		c.play(t, read+read+"  loop: [1, 2]")
		Equal(t, why, c.runs(t), 3)
	}
}

func TestALoginAsSomeoneElseIsNoticed(t *testing.T) {
	c := newCloud(t, nil)
	files := []string{
		".aws/credentials", ".aws/sso/cache/a.json", ".config/gcloud/configurations/config_default", ".azure/azureProfile.json",
	}
	const whoAmI = "- k8s: {api_version: authentication.k8s.io/v1, kind: SelfSubjectReview}\n"
	tasks, want := whoAmI, []any{"admin"}
	for i, file := range append(files, c.ansible.Kubeconfig) {
		if !filepath.IsAbs(file) {
			file = WriteFile(t, c.home, file, "")
		}
		certificate, key, err := c.IssueCertificate(fmt.Sprint("user", i))
		Must(t, err)
		answer := JSON(map[string]any{"clientCertificateData": string(certificate),
			"clientKeyData": string(key), "expirationTimestamp": "2999-01-01T00:00:00Z"})
		tasks += fmt.Sprintf("- shell: cp %s $HOME/answer; echo >> %s\n%s", WriteFile(t, c.home, fmt.Sprint(i), answer), file, whoAmI)
		want = append(want, nil, fmt.Sprint("user", i))
	}
	WriteFile(t, c.home, "plugin", `#!/bin/sh
printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": %s}' "$(cat $HOME/answer)"`)
	var users []any
	for _, result := range c.play(t, tasks) {
		users = append(users, result.Get("result", "status", "userInfo", "username"))
	}
	Equal(t, "users", users, want)
}

func TestAPluginsFolderAndFilesAreItsInputToo(t *testing.T) {
	c := newCloud(t, nil)
	WriteFile(t, c.home, "plugin", `#!/bin/sh
printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
  "status": {"token": "%s", "expirationTimestamp": "2999-01-01T00:00:00Z"}}' "$(cat token $SUFFIX)"`)
	suffix := WriteFile(t, c.home, "suffix", "")
	c.ansible.Kubeconfig = c.KubeconfigFor(t, "", fmt.Sprintf(
		"{exec: {apiVersion: client.authentication.k8s.io/v1, command: %s/plugin, env: [{name: SUFFIX, value: %s}]}}", c.home, suffix), "")
	const play = "- {hosts: localhost, gather_facts: false, tasks: [%s{kubernetes.core.k8s_info: {kind: Namespace, name: default}, " +
		"register: r, failed_when: \"r.status | default(200) != %d\"}]}\n"
	WriteFile(t, c.home, "prod/token", c.Token)
	WriteFile(t, c.home, "prod/site.yml", fmt.Sprintf(play, "", 200))
	WriteFile(t, c.home, "prod/later.yml", fmt.Sprintf(play, "{shell: echo spoilt > "+suffix+"}, ", 401))
	WriteFile(t, c.home, "staging/token", "another")
	WriteFile(t, c.home, "staging/site.yml", fmt.Sprintf(play, "", 401))
	for _, second := range []string{"staging/site.yml", "prod/later.yml"} {
		printed, err := c.ansible.TryPlaybook(t, WriteFile(t, c.home, "all.yml",
			"[{import_playbook: prod/site.yml}, {import_playbook: "+second+"}]"))
		Equal(t, second+" has its own login\n"+printed, err, nil)
	}
}

func TestAPluginFindsTheFilesBesideItsKubeconfig(t *testing.T) {
	c := newCloud(t, nil)
	content, err := os.ReadFile(c.KubeconfigFor(t, "",
		"{exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, args: [./plugin]}}", ""))
	Must(t, err)
	c.ansible.Kubeconfig = WriteFile(t, c.home, "kubeconfig", string(content))
	c.play(t, read+read)
	Equal(t, "runs", c.runs(t), 1)

	WriteFile(t, c.home, "other", "exit 1")
	results, _ := c.ansible.RunTasks(t, "%s", read+"- shell: cp $HOME/other $HOME/plugin\n"+read+"  ignore_errors: true")
	Contains(t, results[2].String("msg"), "failed with exit code 1")
}

// setPluginScript replaces the credential plugin with a script, in which "answer FILE" prints a credential with the token
// from that file.
func (c cloud) setPluginScript(t *testing.T, script string) {
	WriteFile(t, c.home, "plugin", `#!/bin/sh
echo >> $HOME/runs
answer() { printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
  "status": {"token": "%s", "expirationTimestamp": "2999-01-01T00:00:00Z"}}' "$(cat "$1")"; }
`+script)
}

func TestALookupAndATaskShareALoginOnlyFromOneFolder(t *testing.T) {
	c := newCloud(t, nil)
	play := WriteFile(t, c.home, "plays/site.yml", `[{hosts: localhost, gather_facts: false, tasks: [
  {debug: {msg: "{{ query('kubernetes.core.k8s', kind='Node') }}"}}, {kubernetes.core.k8s_info: {kind: Node}}]}]`)
	WriteFile(t, c.home, "who", c.Token)
	WriteFile(t, c.home, "plays/who", "another")
	c.setPluginScript(t, "answer $HOME/who")
	run := func() string {
		command := c.ansible.Command(t, "ansible-playbook", play)
		command.Dir = c.home
		printed, _ := command.CombinedOutput()
		return string(printed)
	}
	Contains(t, run(), "ok=2")
	Equal(t, "runs of a plugin that names no file here", c.runs(t), 1)

	c.setPluginScript(t, "answer $WHO")
	c.ansible.Env = append(c.ansible.Env, "WHO=who")
	Contains(t, run(), "ok=1", "Unauthorized")
}

func TestALoginFileThatChanges(t *testing.T) {
	t.Parallel()
	for name, x := range map[string]struct{ script, between string }{
		"named with a tilde":    {"answer $HOME/creds", "echo another > $HOME/creds"},
		"while the plugin runs": {"answer $HOME/.aws/credentials; echo another > $HOME/.aws/credentials", "exit 0"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCloud(t, nil)
			c.ansible.Env = append(c.ansible.Env, "AWS_SHARED_CREDENTIALS_FILE=~/creds")
			WriteFile(t, c.home, "creds", c.Token)
			WriteFile(t, c.home, ".aws/credentials", c.Token)
			c.setPluginScript(t, x.script)
			results, _ := c.ansible.RunTasks(t, "%s- shell: %s\n%[1]s", read, x.between)
			Equal(t, "refusals", []any{results[0]["status"], results[2]["status"]}, []any{nil, 401})
		})
	}
}

func TestAPluginThatWritesItsOwnCacheRunsOnce(t *testing.T) {
	c := newCloud(t, nil)
	WriteFile(t, c.home, ".aws/sso/cache/a.json", "")
	c.setPluginScript(t, "answer "+WriteFile(t, c.home, "who", c.Token)+"; echo >> $HOME/.aws/sso/cache/a.json")
	c.play(t, read+read+read)
	Equal(t, "runs", c.runs(t), 1)
}

func TestUnrelatedLoginsDoNotWaitForEachOther(t *testing.T) {
	c := newCloud(t, nil)
	c.setPluginScript(t,
		"touch $HOME/$ME; until [ -e $HOME/h1 ] && [ -e $HOME/h2 ]; do sleep .1; done; answer "+WriteFile(t, c.home, "who", c.Token))
	play := WriteFile(t, c.home, "site.yml", `[{hosts: all, gather_facts: false, tasks: [
  {kubernetes.core.k8s_info: {kind: Node}, timeout: 60, environment: {ME: "{{ inventory_hostname }}"}}]}]`)
	c.ansible.RunPlaybook(t, play, "-i", WriteFile(t, c.home, "hosts", "h[1:2] ansible_connection=local"))
	Equal(t, "runs", c.runs(t), 2)
}

func TestAPluginWhoseChildHangsIsGivenUp(t *testing.T) {
	c := newCloud(t, nil)
	c.setPluginScript(t, "(for _ in $(seq 600); do [ -e $HOME/runs ] || exit; sleep .1; done; touch $HOME/awaited)")
	results, _ := c.ansible.RunTasks(t, "%s", read+"  environment: {HAWSER_REQUEST_TIMEOUT: 1}")
	Contains(t, results[0].String("msg"), "credential plugin", "did not answer")
	_, err := os.Stat(filepath.Join(c.home, "awaited"))
	Equal(t, "the task ended first", os.IsNotExist(err), true)
}

func TestARefusedLoginIsAskedForAgain(t *testing.T) {
	var c cloud
	var requests atomic.Int64
	c = newCloud(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Authorization") == "Bearer revoked-soon" {
			if requests.Add(1) > 1 {
				c.answer(t, c.Token, time.Hour)
				RespondWithStatus(w, http.StatusUnauthorized, "Unauthorized")
				return
			}
			r.Header.Set("Authorization", "Bearer "+c.Token)
		}
		next.ServeHTTP(w, r)
	})
	c.answer(t, "revoked-soon", time.Hour)
	c.play(t, read+"- k8s: {api_version: authentication.k8s.io/v1, kind: SelfSubjectReview}\n"+read)
	Equal(t, "runs, and requests with the old token", []any{c.runs(t), requests.Load()}, []int{2, 2})
}

func TestEachItemIsWhoItsCertificateSays(t *testing.T) {
	t.Parallel()
	c, dir := SharedCluster(t, Newest), t.TempDir()
	for _, user := range []string{"a", "b"} {
		certificate, key, err := c.IssueCertificate(user)
		Must(t, err)
		WriteFile(t, dir, user, string(certificate)+string(key))
	}
	results, _ := Ansible{Tools: Newest, Kubeconfig: c.Kubeconfig}.RunTasks(t, `- k8s: {api_version: authentication.k8s.io/v1,
    kind: SelfSubjectReview, client_cert: "%s/{{ item }}", client_key: "%[1]s/{{ item }}"}
  loop: [a, b, a]`, dir)
	var users []any
	for _, item := range results[0].MapsAt("results") {
		users = append(users, item.Get("result", "status", "userInfo", "username"))
	}
	Equal(t, "users", users, []any{"a", "b", "a"})
}

func TestTheItemsOfATaskShareAConnectionAndNothingElse(t *testing.T) {
	t.Parallel()
	c := SharedCluster(t, Newest)
	var connections sync.Map
	proxy := c.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		connections.Store(r.RemoteAddr, true)
		next.ServeHTTP(w, r)
	})
	ns := c.NewNamespace(t)
	results, _ := Ansible{Tools: Newest, Kubeconfig: proxy.Kubeconfig}.RunTasks(t, `- k8s: {kind: ConfigMap,
    namespace: %s, name: a, api_key: "{{ item.1 }}", definition: {data: {k: "{{ item.0 }}"}}}
  loop: [[a, %s], [b, wrong-token], [b, %[2]s], [b, %[2]s], [a, %[2]s]]
- k8s_info: {kind: ConfigMap, namespace: %[1]s, name: a}
  until: r1.attempts == 3
  delay: 0`, ns, c.Token)
	var outcomes []any
	for _, item := range results[0].MapsAt("results") {
		outcomes = append(outcomes, cmp.Or(item["status"], item["changed"]))
	}
	count := 0
	for range connections.Range {
		count++
	}
	Equal(t, "outcomes and connections", []any{outcomes, count}, []any{[]any{true, 401, true, false, true}, 2})
}

// The collection ends the engine early if it expects a task to make only one request. A second request must still be
// answered.
func TestALookupThatIsCalledAgainIsAnswered(t *testing.T) {
	t.Parallel()
	c := SharedCluster(t, Newest)
	const read = "lookup('hawser.k8s.k8s', kind='Namespace', resource_name='default').kind"
	const inJinjaLoop = `"{% for _ in range(3) %}{{ ` + read + ` }}{% endfor %}"`
	for name, row := range map[string]struct {
		task        string
		answers     int
		connections int
	}{
		"one call":         {`debug: {msg: "{{ ` + read + ` }}"}`, 1, 1},
		"two calls":        {`debug: {msg: "{{ ` + read + ` }}{{ ` + read + ` }}"}`, 2, 1},
		"in a variable":    {"debug: {msg: '{{ found }}'}\n  vars: {found: " + inJinjaLoop + "}", 3, 1},
		"a wrong guess":    {"debug: {msg: " + inJinjaLoop + "}", 3, 2},
		"in a task's loop": {"debug: {msg: " + inJinjaLoop + "}\n  loop: [1]", 3, 1},
	} {
		for _, tools := range []string{Newest, Oldest} {
			var connections sync.Map
			proxy := c.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				connections.Store(r.RemoteAddr, true)
				next.ServeHTTP(w, r)
			})
			results, _ := Ansible{Tools: tools, Kubeconfig: proxy.Kubeconfig}.RunTasks(t, "- %s", row.task)
			count := 0
			for range connections.Range {
				count++
			}
			result := append(results[0].MapsAt("results"), results[0])[0]
			Equal(t, name+" on "+tools, []any{result["msg"], count}, []any{strings.Repeat("Namespace", row.answers), row.connections})
		}
	}
}

func TestAnEngineStartsWhileAnsiblePreparesItsTask(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		SkipOrFailInCI(t, "it counts processes in /proc")
	}
	c := SharedCluster(t, Newest)
	const engines = `"{{ lookup('pipe', 'grep -ls \"(hawser) . $PPID \" /proc/[0-9]*/stat | wc -l') }}"`
	// ansible-core 2.16 loads no action before it forks.
	for tools, atFirst := range map[string]string{Newest: "1", Oldest: "0"} {
		results, printed := Ansible{Tools: tools, Kubeconfig: c.Kubeconfig}.RunTasks(t, `- k8s: {kind: ConfigMap,
    namespace: %s, name: "{{ item }}", definition: {data: {engines: %s}}}
  loop: [first, second]
  environment: {A: b}
- debug: {msg: %[2]s}
- k8s_info: {kind: Node}
  when: false
- action: "{{ 'debug' }}"`, c.NewNamespace(t), engines)
		var counts []any
		for _, item := range results[0].MapsAt("results") {
			counts = append(counts, item.Get("result", "data", "engines"))
		}
		Equal(t, tools+": engines before each item", counts, []any{atFirst, "1"})
		Equal(t, tools+": engines of another module's task", results[1]["msg"], "0")
		Lacks(t, printed, "resolved_action", "fatal:")
	}
}

func TestTheEngineOfALoopEndsWhenAnsibleIsKilled(t *testing.T) {
	t.Parallel()
	c, ended := SharedCluster(t, Newest), make(chan bool)
	var command *exec.Cmd
	server := httptest.NewUnstartedServer(c.ForwardingHandler(t))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateIdle:
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		case http.StateClosed:
			close(ended)
		}
	}
	server.Start()
	defer server.Close()
	play := WriteFile(t, t.TempDir(), "play.yml", "[{hosts: localhost, gather_facts: false, "+
		"tasks: [{kubernetes.core.k8s_info: {kind: Namespace, name: default}, loop: [1, 2], loop_control: {pause: 600}}]}]")
	command = Ansible{Tools: Newest, Kubeconfig: c.KubeconfigFor(t, server.URL, "", "")}.Command(t, "ansible-playbook", play)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Contains(t, command.Run(), "killed")
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("the engine still holds its connection")
	}
}
