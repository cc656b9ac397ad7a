package install

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhenAnsibleIsAskedForItsCallbacks(t *testing.T) {
	file := filepath.Join(t.TempDir(), "ansible.cfg")
	for content, want := range map[string]bool{
		"[defaults]\ncallbacks_enabled = timer\n":   true,
		"[defaults]\r\nCALLBACK_WHITELIST: timer":   true,
		"[defaults]\n; callbacks_enabled = timer\n": false,
		"[defaults]\nstdout_callback = yaml\n":      false,
	} {
		Must(t, os.WriteFile(file, []byte(content), 0o600))
		Equal(t, content, mayEnableCallbacks(file), want)
	}
	Equal(t, "a path that only Ansible can expand", mayEnableCallbacks("~other/ansible.cfg"), true)
}
