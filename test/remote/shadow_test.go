package remote

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// resultsCallback writes each task's result as a line of JSON.
const resultsCallback = `
import json, os
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "results"
    def v2_runner_on_ok(self, result):
        with open(os.environ["RESULTS"], "a") as file:
            print(json.dumps({"task": result.task_name, **(getattr(result, "result", None) or result._result)}, default=dict), file=file)
    v2_runner_on_skipped = v2_runner_on_ok
`

// The user's files on the host, and the playbook's on the controller.
const makeFiles = `
cd "$1"; mkdir -p templates files/bundle work/kept/inner work/kept/gone work/synced source
echo '{{ "word" }}' > templates/word.j2; echo word > work/current; echo old > work/old
echo a > work/kept/a; echo c > work/kept/inner/c; echo d > work/kept/gone/d; echo stale > work/synced/stale
ln -s "$1/work/kept/a" work/absolute; ln -s kept/inner work/relative; ln -s "$1/work/current" work/replaced
for name in one two; do echo "{kind: ConfigMap, metadata: {name: $name}}" > files/bundle/$name.yml; done
tar -C files -czf files/bundle.tar.gz bundle
commit() { git -C source add -A; git -C source -c user.name=test -c user.email=test@example.com commit -qm "$1"; }
git init -q source; echo first > source/first; commit first; git clone -q "file://$1/source" work/checkout
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: second}\n' > source/second.yml; commit second
for hook in post-checkout reference-transaction; do
  printf '#!/bin/sh\ntouch %s/hooked\n' "$1" > work/checkout/.git/hooks/$hook; chmod +x work/checkout/.git/hooks/$hook
done
`

func TestFileTasksArePreviewedAsTheyRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tools string
		args  []string
	}{
		"on the controller":      {Newest, []string{"-e", "target=localhost"}},
		"on the oldest Ansible":  {Oldest, []string{"-e", "target=localhost"}},
		"over SSH":               {Newest, []string{"-e", "target=box"}},
		"as another user by SSH": {Oldest, []string{"-e", "target=box", "--become", "--become-user", "nobody"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, c.tools, "PATH="+filepath.Dir(PinnedToolPath(t, Peers, "rsync"))+":/usr/bin:/bin")
			becomes := slices.Contains(c.args, "--become")
			dir := s.filesForTasks(t, becomes)
			s.ansible.Args = append(s.ansible.Args, c.args...)
			before := SnapshotDisk(t, s.tmp)
			previewed, report := s.hawser(t, 1, "diff", "-o", "json", "--out", filepath.Join(t.TempDir(), "plan"))
			Equal(t, "what the preview changed on the disk", before.Differences(SnapshotDisk(t, s.tmp)), []string{})
			Equal(t, "what was not previewed", report["incomplete"], []any{})
			Equal(t, "objects", report.Get("summary", "create"), 4)

			real, _ := s.hawser(t, 0, "apply", "--yes")
			real = real[len(real)-len(previewed):]
			for i := range previewed {
				Equal(t, "the result", previewed[i], real[i])
			}
			Contains(t, strings.Join(previewed, ""), `"task":"handler"`, `"dest":"`+dir+`/work/new/deep/word"`)
			Lacks(t, previewed, "no handler", "hawser-shadow")
			Equal(t, "made", s.ObjectNames(t, "ConfigMap", s.ns), []string{"made", "one", "second", "two"})
		})
	}
}

// filesForTasks prepares testdata/files.yml, and returns the folder of the user's files.
func (s *site) filesForTasks(t *testing.T, forNobody bool) string {
	dir := filepath.Join(s.tmp, "site")
	playbook, err := os.ReadFile("testdata/files.yml")
	Must(t, err)
	WriteFile(t, dir, "site.yml", string(playbook))
	WriteFile(t, dir, "callback_plugins/results.py", resultsCallback)
	shell(t, makeFiles, dir)
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "files"))))
	t.Cleanup(server.Close)
	variables := map[string]any{
		"work": dir + "/work", "repository": dir + "/source", "server": server.URL, "kubectl": PinnedToolPath(t, Newest, "kubectl"),
		"synchronizes": !forNobody, // rsync would need a rule for sudo.
	}
	if forNobody {
		variables["kubectl"] = s.tmp + "/kubectl" // The checkout may be in root's home.
		shell(t, `ln "$1" "$2" || cp "$1" "$2"`, PinnedToolPath(t, Newest, "kubectl"), s.tmp+"/kubectl")
		s.letNobodyWork(t, dir)
	}
	collections := filepath.Join(t.TempDir(), "ansible_collections/ansible")
	posix, _ := filepath.Glob(filepath.Join(RepositoryRoot(), ".tools", Incumbent,
		"lib/python3.*/site-packages/ansible_collections/ansible/posix"))
	Must(t, os.MkdirAll(collections, 0o755))
	Must(t, os.Symlink(posix[0], filepath.Join(collections, "posix")))
	s.ansible.Dir, s.ansible.Kubeconfig = dir, s.Kubeconfig
	s.ansible.Args = append(s.ansible.Args, "-e", JSON(variables))
	s.ansible.Env = append(s.ansible.Env, "PYTHONDONTWRITEBYTECODE=1",
		"ANSIBLE_COLLECTIONS_PATH="+DropInCollectionsPath(t)+":"+filepath.Join(collections, "../.."),
		"PATH="+strings.Join([]string{filepath.Dir(PinnedToolPath(t, s.ansible.Tools, "ansible")),
			filepath.Dir(PinnedToolPath(t, Peers, "rsync")), "/usr/bin:/bin"}, ":"))
	return dir
}

func shell(t *testing.T, script string, args ...string) {
	t.Helper()
	if output, err := exec.Command("sh", append([]string{"-ec", script, "-"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// letNobodyWork gives a folder to the user nobody, with a kubeconfig that this user can read.
func (s *site) letNobodyWork(t *testing.T, dir string) {
	if os.Getuid() != 0 {
		SkipOrFailInCI(t, "only root can become another user without a password")
	}
	kubeconfig := WriteFile(t, dir, "kubeconfig", s.Kubectl(t, "config", "view", "--raw", "--flatten"))
	shell(t, `chown -hR nobody: "$1"`, dir)
	playbook, err := os.ReadFile(filepath.Join(dir, "site.yml"))
	Must(t, err)
	WriteFile(t, dir, "site.yml", strings.Replace(string(playbook), "  tasks:", "  environment: {KUBECONFIG: "+kubeconfig+"}\n  tasks:", 1))
	s.ansible.Args = append(s.ansible.Args, "-e", "ansible_python_interpreter=/usr/bin/python3",
		"-e", "ansible_remote_tmp="+s.tmp+"/.ansible")
	shell(t, `mkdir -m 1777 "$1/.ansible"`, s.tmp)
}

// varying matches what differs from one run to the next.
var varying = regexp.MustCompile(`ansible\.\w{8}|old\.\d+\.[\d@:-]+~`)

// hawser runs "hawser playbook VERB site.yml", and returns what matters of each task's result, and the report if that
// is JSON.
func (s *site) hawser(t *testing.T, code int, verb string, flags ...string) (results []string, report object.Object) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "results")
	command := s.ansible.HawserCommand(t, slices.Concat([]string{"playbook", verb, "site.yml"}, flags, []string{"--"}, s.ansible.Args)...)
	command.Env = append(command.Env, "RESULTS="+path)
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, _ := command.Output()
	if command.ProcessState.ExitCode() != code {
		t.Fatalf("%s exited with %d:\n%s\n%s", verb, command.ProcessState.ExitCode(), tail(string(stdout)), tail(stderr.String()))
	}
	lines, _ := os.ReadFile(path)
	for line := range strings.Lines(string(lines)) {
		var result any
		Must(t, json.Unmarshal([]byte(line), &result))
		results = append(results, varying.ReplaceAllString(JSON(essentials(result)), "*"))
	}
	report, _ = object.Decode(stdout)
	return results, report
}

// essentials keeps only the keys of a result that later tasks would use. It sorts the files of find, which come in any
// order.
func essentials(value any) any {
	keys := strings.Fields("task results stat files changed dest path mode state checksum content source exists islnk isdir lnk_target " +
		"lnk_source backup_file before after matched rc stdout uid")
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for _, key := range keys {
			if value[key] != nil {
				kept[key] = essentials(value[key])
			}
		}
		return kept
	case []any:
		for i := range value {
			value[i] = essentials(value[i])
		}
		slices.SortStableFunc(value, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return value
}

func TestRootSharesTheShadowOfTheUserWhoLoggedIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, Newest)
	s.ansible.Dir, s.ansible.Kubeconfig = filepath.Join(s.tmp, "site"), s.Kubeconfig
	WriteFile(t, s.ansible.Dir, "site.yml", `
- hosts: box
  gather_facts: false
  tasks:
    - {copy: {content: "{kind: ConfigMap, metadata: {name: made}}", dest: "{{ tmp }}/made.yml"}, become: true}
    - {kubernetes.core.k8s: {src: "{{ tmp }}/made.yml", namespace: "{{ ns }}"}}
    - {name: other user, stat: {path: "{{ tmp }}/made.yml"}, become: true, become_user: nobody}
    - {name: cannot find it, command: "cat {{ tmp }}/made.yml", become: true, become_user: nobody}`)
	s.letNobodyWork(t, s.ansible.Dir)
	_, report := s.hawser(t, 1, "diff", "-o", "json")
	Equal(t, "objects", report.Get("summary", "create"), 1)
	Equal(t, "incomplete", report.String("verdict", "headline")[:34], "The preview is incomplete: 2 tasks")
	Contains(t, report["incomplete"], "other user", "wrote as another user")
}

func TestAShadowIsPrivateAndGoesWithItsRun(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"localhost", "box"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, Newest)
			s.ansible.Dir = t.TempDir()
			play := "- {hosts: " + host +
				", gather_facts: false, tasks: [{copy: {content: x, dest: '{{ tmp }}/file'}}, {pause: {seconds: %d}}]}"
			shadows := func() []string {
				found, _ := filepath.Glob(filepath.Join(s.tmp, "hawser-shadow-*"))
				return found
			}
			WriteFile(t, s.ansible.Dir, "site.yml", fmt.Sprintf(play, 600))
			command := s.ansible.HawserCommand(t, append([]string{"playbook", "diff", "site.yml", "--"}, s.ansible.Args...)...)
			command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			Must(t, command.Start())
			var left string
			Eventually(t, "the file in the shadow", func() bool {
				written, _ := filepath.Glob(filepath.Join(s.tmp, "hawser-shadow-*/files", s.tmp, "file"))
				return len(written) == 1
			})
			left = shadows()[0]
			info, err := os.Stat(left)
			Must(t, err)
			Equal(t, "its mode", info.Mode().String(), "drwx------")

			// Another run must not remove the shadow of a run that is still going.
			WriteFile(t, s.ansible.Dir, "site.yml", fmt.Sprintf(play, 1))
			s.hawser(t, 1, "diff")
			Equal(t, "shadows", shadows(), []string{left})

			Must(t, command.Process.Kill())
			_ = command.Wait()
			Eventually(t, "the end of the killed run's shadow", func() bool { return len(shadows()) == 0 })
			Eventually(t, "the end of its Ansible", func() bool { return syscall.Kill(-command.Process.Pid, 0) != nil })

			// Put the shadow back, as if the machine had crashed before it was removed.
			WriteFile(t, left, "files/secret", "x")
			s.hawser(t, 1, "diff")
			Equal(t, "shadows after the next run", len(shadows()), 0)
		})
	}
}

func tail(text string) string { return text[max(0, len(text)-2500):] }
