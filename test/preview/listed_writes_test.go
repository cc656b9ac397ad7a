package preview

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// The headings under which a failed hawser playbook apply lists its writes.
const (
	made    = "These writes were made"
	inDoubt = "These writes are in doubt, and may have been made"
	notMade = "These planned writes were not made"
)

// writesUnder returns the writes that apply lists under a heading, as "ACTION KIND NAMESPACE/NAME".
func writesUnder(heading, stderr string) []string {
	writes := []string{}
	_, rest, _ := strings.Cut(stderr, heading+":\n")
	for line := range strings.Lines(rest) {
		if !strings.HasPrefix(line, "  ") {
			break
		}
		write, _, _ := strings.Cut(strings.TrimSpace(line), " (")
		writes = append(writes, write)
	}
	return writes
}

// started is a hawser command that a test can signal. wait returns once Ansible has closed its output too.
type started struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (s *site) prepare(words string) *started {
	c := &started{Cmd: s.command(words)}
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	return c
}

func (c *started) wait() int {
	_ = c.Run()
	return c.ProcessState.ExitCode()
}

// kill kills the process, and waits until it has really ended.
func (c *started) kill(t testing.TB) {
	Must(t, c.Process.Kill())
	Eventually(t, "hawser's end", func() bool { return syscall.Kill(c.Process.Pid, 0) != nil })
}

// ansible returns the process id of the command's own child.
func (c *started) ansible() int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", c.Process.Pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(content))); err == nil {
			return pid
		}
	}
	panic("hawser has no child")
}

func writeTo(name string) func(*http.Request) bool {
	return func(r *http.Request) bool { return IsWrite(r) && strings.HasSuffix(r.URL.Path, name) }
}

func TestAfterASignalApplySaysWhatWasWritten(t *testing.T) {
	s := newSite(t)
	release := s.chart(neverReadyChart)
	s.write(release("values: {image: old}"))
	s.run()
	var command *started
	signal, _ := FaultAtNthRequest(0, writeTo("/deployments/app"), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		Must(t, command.Process.Signal(syscall.SIGTERM))
	})
	s.useProxy(signal)
	s.write(release("wait: true, values: {image: new}") + configMap("ns", "later", "a"))
	command = s.prepare("apply --yes")
	Equal(t, "the exit code", command.wait(), 2)
	stderr := command.stderr.String()
	Contains(t, writesUnder(made, stderr), "update ConfigMap "+s.ns+"/app", "update Deployment "+s.ns+"/app")
	Equal(t, "not made", writesUnder(notMade, stderr), []string{"create ConfigMap " + s.ns + "/later"})
	Contains(t, stderr, "Run 1 of 2 is the preview", "[CHECK MODE]", "Run 2 of 2 is the real one")
	Lacks(t, command.stdout.String()[strings.Index(command.stdout.String(), "PLAY"):], "CHECK MODE")
}

func TestAWriteWhoseAnswerIsLostIsInDoubt(t *testing.T) {
	s := newSite(t)
	down := false
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if writeTo("/secrets")(r) && !down {
			ForwardAndDropResponse(r, next)
			down = true
		}
		if down {
			ResetConnection(w)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	s.write(configMap("ns", "first", "a") +
		"\n- {k8s: {kind: Secret, namespace: '{{ ns }}', name: second}, no_log: true}" + configMap("ns", "third", "a"))
	_, stderr := s.hawser(2, "apply --yes")
	Equal(t, "made, in doubt and not made",
		[][]string{writesUnder(made, stderr), writesUnder(inDoubt, stderr), writesUnder(notMade, stderr)},
		[][]string{{"create ConfigMap " + s.ns + "/first"}, {"create Secret " + s.ns + "/second"}, {"create ConfigMap " + s.ns + "/third"}})
}

func TestWithAFullDiskNoWriteIsSentAndTheListOfWritesIsRight(t *testing.T) {
	s := newSite(t)
	disk := t.TempDir()
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk).CombinedOutput(); err != nil {
		SkipOrFailInCI(t, "needs to mount a small tmpfs: %s", output)
	}
	t.Cleanup(func() { _ = exec.Command("umount", "--lazy", disk).Run() })
	s.setenv("TMPDIR="+disk, "ANSIBLE_CALLBACKS_ENABLED=")
	fill, _ := FaultAtNthRequest(1, IsWrite, BeforeRequest(func() {
		_ = os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 4<<20), 0o600)
	}))
	s.useProxy(fill)
	large := strings.Repeat("x", 20_000) // The journal entry for this value needs a new disk block.
	s.write(configMap("ns", "first", "a") + configMap("ns", "second", large) + "\n  ignore_errors: true" + configMap("ns", "third", large))
	_, stderr := s.hawser(2, "apply --yes")
	Equal(t, "written", s.ObjectNames(t, "ConfigMap", s.ns), []string{"first", "second"})
	Equal(t, "made, in doubt and not made",
		[][]string{writesUnder(made, stderr), writesUnder(inDoubt, stderr), writesUnder(notMade, stderr)},
		[][]string{
			{"create ConfigMap " + s.ns + "/first"}, {"create ConfigMap " + s.ns + "/second"}, {"create ConfigMap " + s.ns + "/third"},
		})
}

func TestOnceHawserIsKilledItsPlaybookStartsNoMoreWrites(t *testing.T) {
	s := newSite(t)
	left := t.TempDir()
	s.setenv("TMPDIR=" + left)
	var command *started
	kill, _ := FaultAtNthRequest(0, IsWrite, BeforeRequest(func() { command.kill(t) }))
	s.useProxy(kill)
	s.write("\n- k8s: {namespace: '{{ ns }}', " +
		"definition: [{kind: ConfigMap, metadata: {name: first}}, {kind: ConfigMap, metadata: {name: second}}]}" +
		"\n  ignore_errors: true" + kubectl("create configmap third") + configMap("ns", "fourth", "a"))
	command = s.prepare("apply --yes")
	command.wait()
	Equal(t, "written", s.ObjectNames(t, "ConfigMap", s.ns), []string{"first"})
	folders, _ := filepath.Glob(filepath.Join(left, "hawser-run-*"))
	Equal(t, "folders that are left", len(folders), 0)
}
