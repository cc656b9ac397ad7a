package collection

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

var (
	privateName   = regexp.MustCompile(`(?:\.|attr\(.*, f?["']|import |class .*:\n    )(_[a-z{]\w*)`)
	ansibleImport = regexp.MustCompile(`(?m)^\s*(?:from|import) (ansible(?:\.[\w.]+)?)\s`)
	publicModule  = regexp.MustCompile(
		`^ansible\.(errors|utils\.display|plugins\.(action|callback|connection|lookup)|module_utils(\.[a-z]\w*)*)$`)
)

// privateUses returns what source uses of Ansible's internals: modules that are not meant for plugins, and names with a
// leading underscore that source does not define itself.
func privateUses(source string) (uses []string) {
	for _, match := range ansibleImport.FindAllStringSubmatch(source, -1) {
		if !publicModule.MatchString(match[1]) {
			uses = append(uses, match[1])
		}
	}
	for _, match := range privateName.FindAllStringSubmatch(source, -1) {
		if match[1] == "_diff" { // Ansible's guide for module authors gives no other way to read diff mode.
			continue
		}
		name := regexp.QuoteMeta(match[1])
		if !regexp.MustCompile(`def ` + name + `\(|self\.` + name + `(: .*)? = `).MatchString(source) {
			uses = append(uses, match[1])
		}
	}
	return uses
}

func TestPrivateUses(t *testing.T) {
	for source, want := range map[string]string{
		"self._task.args":                           "_task",
		`getattr(connection, "_shell", None)`:       "_shell",
		"class A:\n    _supports_async = True":      "_supports_async",
		"from ansible.plugins.loader import x":      "ansible.plugins.loader",
		"from ansible import constants":             "ansible",
		"from ansible.module_utils._text import x":  "ansible.module_utils._text _text",
		"from ansible.errors import AnsibleError":   "",
		"self._own: int = 1\nself._own + self._own": "",
	} {
		if got := strings.Join(privateUses(source), " "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestOneFileUsesAnsiblesPrivateAPI(t *testing.T) {
	err := fs.WalkDir(Files, "plugins", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".py") {
			return err
		}
		source, err := Files.ReadFile(path)
		if uses := privateUses(string(source)); (len(uses) > 0) != (path == "plugins/plugin_utils/internals.py") {
			t.Errorf("%s uses %q; Ansible's private API belongs in internals.py", path, uses)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
