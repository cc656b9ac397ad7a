package remote

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/install"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const ownConfigMap = `
- k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ inventory_hostname }}"}`

func TestParallelForksUploadOneEngineAndLaterTasksNone(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		s.play(t, "boxes", ownConfigMap, "--forks", "6")
		testenv.Equal(t, "made", len(s.ObjectNames(t, "ConfigMap", s.ns)), 6)
		testenv.Equal(t, "cache", engines(t, filepath.Join(s.sshd.Home, ".cache", "hawser")), oneEngine)

		s.sshCommands(t)
		s.ansible.Env = append(s.ansible.Env, "ANSIBLE_PIPELINING=0") // which is Ansible's default
		s.play(t, "box", ownConfigMap+ownConfigMap, "-e", "ansible_python_interpreter=/no/python")
		testenv.Equal(t, "round trips for two tasks", len(s.sshCommands(t)), 2)
	})
}

func TestHomeThatCannotHoldTheEngine(t *testing.T) {
	t.Parallel()
	for name, home := range map[string]string{"missing": "/no/such/home", "read-only": "/proc"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, testenv.Newest, "HOME="+home)
			s.play(t, "box", ownConfigMap, "-e", "ansible_remote_tmp="+home+"/tmp")
			testenv.Equal(t, "cache", engines(t, fmt.Sprintf("%s/hawser-%d", s.tmp, os.Getuid())), oneEngine)
		})
	}
}

func TestCacheThatIsALinkIsNotUsed(t *testing.T) {
	t.Parallel()
	s, elsewhere := newSite(t, testenv.Newest), t.TempDir()
	testenv.Must(t, os.Mkdir(filepath.Join(s.sshd.Home, ".cache"), 0o755))
	testenv.Must(t, os.Symlink(elsewhere, filepath.Join(s.sshd.Home, ".cache", "hawser")))
	s.play(t, "box", ownConfigMap)
	testenv.Equal(t, "entries behind the link", len(engines(t, elsewhere)), 1)
}

// ownCollection installs a collection that the test may change, and returns its folder of engines.
func (s *site) ownCollection(t *testing.T) string {
	t.Helper()
	path := t.TempDir()
	command := exec.Command(testenv.HawserBinary(t), "collection", "install", "--drop-in", "--path", path)
	command.Env = []string{"HOME=" + path}
	testenv.Must(t, command.Run())
	s.ansible.Env = append(s.ansible.Env, "ANSIBLE_COLLECTIONS_PATH="+path)
	return filepath.Join(path, "ansible_collections", "hawser", "k8s", "engines")
}

func TestAnotherPlatform(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		bin := t.TempDir()
		testenv.WriteFile(t, bin, "uname", "#!/bin/sh\necho FreeBSD riscv64\n")
		s := newSite(t, tools, "PATH="+bin+":/usr/bin:/bin")
		builds, cache := filepath.Join(s.ownCollection(t), "freebsd-riscv64"), filepath.Join(s.sshd.Home, ".cache", "hawser")
		const tolerated = ownConfigMap + "\n  ignore_errors: true"

		if _, err := os.Stat("/usr/local/bin/hawser"); err != nil { // An installed hawser would be found and used.
			testenv.Contains(t, s.play(t, "box", tolerated), "This host is freebsd-riscv64", "make dist PLATFORMS=freebsd-riscv64", builds)
		}

		testenv.Must(t, os.Symlink(testenv.HawserBinary(t), filepath.Join(bin, "hawser")))
		testenv.Lacks(t, strings.Join(append(s.sshCommands(t), s.play(t, "box1", ownConfigMap)), ""), "mktemp")
		testenv.Must(t, os.Remove(filepath.Join(bin, "hawser")))

		testenv.Must(t, os.Mkdir(builds, 0o755))
		testenv.Must(t, install.CopyBinary(testenv.HawserBinary(t), filepath.Join(builds, "hawser")))
		testenv.Must(t, os.Truncate(filepath.Join(builds, "hawser"), 1<<20))
		testenv.Contains(t, s.play(t, "box2", tolerated), "does not match its checksum")
		testenv.Equal(t, "cache after a bad copy", engines(t, cache), oneEngine[:1])

		testenv.Must(t, install.CopyBinary(testenv.HawserBinary(t), filepath.Join(builds, "hawser")))
		s.play(t, "box3", ownConfigMap)
		testenv.Equal(t, "made", s.ObjectNames(t, "ConfigMap", s.ns), []string{"box1", "box3"})
		testenv.Equal(t, "cache", engines(t, cache), oneEngine)
	})
}
