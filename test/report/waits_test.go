package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const waiting = `
- kubernetes.core.k8s: {kind: Secret, name: key, namespace: '{{ ns }}', wait: true}
- kubernetes.core.k8s:
    namespace: '{{ ns }}'
    wait_together: true
    wait_condition: {type: Ready}
    definition:
      - {kind: Service, metadata: {name: web, annotations: {a: b}}, spec: {clusterIP: None}}`

// wrapping is a callback that wraps Ansible's Display in the way that ansible-runner's callback does. That callback
// writes event markers to the streams of whichever process calls it, and a fork's streams are not Ansible's output.
const wrapping = `
import os
from ansible.plugins.callback import CallbackBase
from ansible.utils.display import Display

main, display = os.getpid(), Display.display
Display.display = lambda self, msg, *args, **named: display(self, msg if os.getpid() == main else msg + " (in a fork)", *args, **named)

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "wrapping"
`

// The test lets the wait end only after it has read the wait's first progress line, and then a second line with the new
// reason.
func TestAWaitSaysWhatItIsFor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tools, callback string }{
		"text": {Newest, "default"}, "oldest": {Oldest, "default"}, "json": {Incumbent, "ansible.posix.json"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.tools)
			s.ansible.Env = append(s.ansible.Env, "ANSIBLE_STDOUT_CALLBACK="+c.callback,
				"ANSIBLE_COLLECTIONS_PATH="+DropInCollectionsPath(t),
				"ANSIBLE_CALLBACK_PLUGINS="+filepath.Dir(WriteFile(t, t.TempDir(), "wrapping.py", wrapping)))
			command := s.ansible.Command(t, "ansible-playbook", append(s.ansible.Args, s.playbook(t, waiting))...)
			var other bytes.Buffer
			command.Stdout = &other
			output, err := command.StderrPipe()
			Must(t, err)
			Must(t, command.Start())
			var said []string
			for lines := bufio.NewScanner(output); lines.Scan(); {
				if line, isProgress := strings.CutPrefix(lines.Text(), "waiting: [localhost] "); isProgress {
					said = append(said, line)
					status := map[bool]string{true: "False", false: "True"}[len(said) == 1]
					s.PatchStatus(t, "Service", s.ns, "web", "{conditions: [{type: Ready, status: '"+status+
						"', reason: Slow, message: '', lastTransitionTime: '2020-01-01T00:00:00Z'}]}")
				}
			}
			Must(t, command.Wait())
			Equal(t, "said", said, []string{"Service " + s.ns + "/web: it has no condition Ready",
				"Service " + s.ns + "/web: its condition Ready is False: Slow"})
			Equal(t, "standard output is JSON", json.Valid(other.Bytes()), name == "json")
		})
	}
}

func TestAWaitKeepsSecrets(t *testing.T) {
	s := newSite(t, Newest)
	s.Apply(t, s.ns, "{kind: Service, metadata: {name: web}, spec: {clusterIP: None}}")
	s.PatchStatus(t, "Service", s.ns, "web", "{conditions: [{type: Ready, status: 'False', "+
		"reason: Bad, message: planted-password, lastTransitionTime: '2020-01-01T00:00:00Z'}]}")
	task := `
- kubernetes.core.k8s: {namespace: '{{ ns }}', wait: true, wait_condition: {type: Ready}, wait_timeout: 6,
    definition: [{kind: Service, metadata: {name: web}}, {kind: Secret, metadata: {name: key}, stringData: {password: planted-password}}]}
  ignore_errors: true`
	printed := s.ansible.RunPlaybook(t, s.playbook(t, task+task+"\n  no_log: true"))
	Lacks(t, printed, "planted-password")
	Equal(t, "lines", regexp.MustCompile(`waiting: .*`).FindAllString(printed, -1),
		[]string{"waiting: [localhost] Service " + s.ns + "/web: its condition Ready is False: Bad: ***"})
}
