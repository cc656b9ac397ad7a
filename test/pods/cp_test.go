package pods

import (
	"archive/tar"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const copyTask = `{namespace: %s, pod: p, state: %s, local_path: %q, remote_path: %q}`

func (l fixture) copy(t testing.TB, state, local, remote string) object.Object {
	t.Helper()
	return l.engine.Run(t, "k8s_cp", copyTask, l.ns, state, local, remote)
}

// expectCopiedOnce checks that check mode predicts a copy without making it, and that a second run is no change.
func (l fixture) expectCopiedOnce(t *testing.T, state, local, remote string) {
	t.Helper()
	check := testenv.ModuleRunner{Kubeconfig: l.Kubeconfig, Check: true}
	testenv.Equal(t, "changed in check mode, for real, and again: "+local+" "+state+" "+remote, []any{
		check.Run(t, "k8s_cp", copyTask, l.ns, state, local, remote)["changed"],
		l.copy(t, state, local, remote)["changed"], l.copy(t, state, local, remote)["changed"],
	}, []bool{true, true, false})
}

// override replaces programs in the pod with shell functions. Scripts on PATH would not do, because busybox's shell
// prefers its built-in programs.
func (l fixture) override(t *testing.T, functions string) {
	t.Helper()
	l.sh(t, `rm /bin/sh; cat >/bin/sh <<'END'
#!/bin/ash
[ "$1" = -c ] || exec /bin/ash "$@"
script=$2; shift 2; exec /bin/ash -c ". /functions; $script" "$@"
END
chmod +x /bin/sh; cat >/functions <<'END'
`+functions+"\nEND\n")
}

func randomBytes(size int) string {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return string(content)
}

func sameTrees(t *testing.T, a, b string) {
	t.Helper()
	if output, err := exec.Command("diff", "-r", "--no-dereference", a, b).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func namesIn(dir string) []string {
	names, _ := filepath.Glob(filepath.Join(dir, "*"))
	for i := range names {
		names[i] = filepath.Base(names[i])
	}
	return append([]string{}, names...)
}

func TestCopyTreeThereAndBack(t *testing.T) {
	onBothVersions(t, func(t *testing.T, l fixture) {
		dir := t.TempDir()
		tree, back := filepath.Join(dir, "tree"), filepath.Join(dir, "back")
		for name, content := range map[string]string{
			"binary": randomBytes(3 << 20), "empty": "", "bin/run": "#!/bin/sh\n", "-rf": "1",
			"it's $(é) *": "2", "line\nbreak": "3", `back\slash`: "4", strings.Repeat("long/", 40) + "name": "5",
		} {
			testenv.WriteFile(t, tree, name, content)
		}
		testenv.Must(t, os.Mkdir(filepath.Join(tree, "hollow"), 0o755))
		testenv.Must(t, os.Symlink("bin/run", filepath.Join(tree, "link")))
		const remote = "/tmp/new/a b'; c"
		l.expectCopiedOnce(t, "to_pod", tree, remote)
		l.expectCopiedOnce(t, "from_pod", back, remote)
		sameTrees(t, tree, back)
		testenv.Must(t, exec.Command(filepath.Join(back, "link")).Run())

		testenv.WriteFile(t, tree, "-rf", "9")
		testenv.Must(t, os.Chmod(filepath.Join(tree, "empty"), 0o600))
		result := testenv.ModuleRunner{Kubeconfig: l.Kubeconfig, Diff: true}.Run(t, "k8s_cp", copyTask, l.ns, "to_pod", tree+"/", remote)
		testenv.Equal(t, "diff", result.Get("diff", "prepared"), "+ "+remote+"/-rf\n+ "+remote+"/empty\n")
		l.expectCopiedOnce(t, "from_pod", back, remote+"/")
		sameTrees(t, tree, back)

		l.expectCopiedOnce(t, "to_pod", filepath.Join(tree, "bin"), "/root")
		l.expectCopiedOnce(t, "from_pod", dir, "/root/bin")
		sameTrees(t, filepath.Join(tree, "bin"), filepath.Join(dir, "bin"))
	})
}

func TestCopyFiles(t *testing.T) {
	t.Parallel()
	l, dir := newFixture(t, testenv.Newest), t.TempDir()
	l.idlePod(t, "p")
	file := testenv.WriteFile(t, dir, "file", "text")
	testenv.Must(t, os.Chown(file, 12, 13))
	testenv.Must(t, os.Chmod(file, 0o666))
	l.expectCopiedOnce(t, "to_pod", file, "/tmp")
	l.expectCopiedOnce(t, "to_pod", file, "-relative")
	for _, changed := range []bool{true, false} {
		testenv.Equal(t, "no_preserve", l.engine.Run(t, "k8s_cp",
			`{namespace: %s, pod: p, local_path: %q, remote_path: /tmp/plain, no_preserve: true}`, l.ns, file)["changed"], changed)
		testenv.Equal(t, "content",
			l.engine.Run(t, "k8s_cp", `{namespace: %s, pod: p, content: "", remote_path: /tmp/void}`, l.ns)["changed"], changed)
	}
	testenv.Equal(t, "in the pod",
		l.sh(t, "cd /tmp; stat -c '%n %a %u %s' *; ln -s file link; ln file twin; ln -s /etc/passwd out; mkfifo pipe"),
		"file 666 12 4\nplain 644 0 4\nvoid 600 0 0\n")

	testenv.Contains(t, l.copy(t, "from_pod", filepath.Join(dir, "all"), "/tmp")["warnings"],
		"the link out was not copied", "pipe was not copied")
	testenv.Equal(t, "copied", namesIn(filepath.Join(dir, "all")), []string{"file", "link", "plain", "twin", "void"})

	l.override(t, `tar() { /missing/tar; }; sha256sum() { /missing/sha256sum; }`)
	private := testenv.WriteFile(t, dir, "private", "old")
	testenv.Must(t, os.Chmod(private, 0o600))
	l.expectCopiedOnce(t, "from_pod", private, "/tmp/link")
	sameTrees(t, private, file)
	info, err := os.Stat(private)
	testenv.Must(t, err)
	testenv.Equal(t, "the mode of a file that was replaced", info.Mode().String(), "-rw-------")
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "k8s_cp", copyTask, l.ns, "to_pod", file, "/tmp"),
		"tar: not found", "cannot give checksums")
}

func TestCopyIsWholeOrAnError(t *testing.T) {
	onBothVersions(t, func(t *testing.T, l fixture) {
		dir := t.TempDir()
		large := testenv.WriteFile(t, t.TempDir(), "large", randomBytes(4<<20))
		cutting, _ := l.throughTunnel(t, 1<<20)
		cutting.RunExpectingFailure(t, "k8s_cp", copyTask, l.ns, "to_pod", large, "/root/large")
		l.expectCopiedOnce(t, "to_pod", large, "/tmp/large")

		kept := testenv.WriteFile(t, dir, "kept", "as it was")
		cutting.RunExpectingFailure(t, "k8s_cp", copyTask, l.ns, "from_pod", kept, "/tmp/large")
		cutting.RunExpectingFailure(t, "k8s_cp", copyTask, l.ns, "from_pod", filepath.Join(dir, "tree"), "/tmp")
		content, _ := os.ReadFile(kept)
		testenv.Equal(t, "after the cuts", []any{string(content), namesIn(dir)}, []any{"as it was", []string{"kept"}})

		l.override(t, `tar() { cat >/dev/null; }`)
		testenv.Contains(t, l.engine.RunExpectingFailure(t, "k8s_cp", copyTask, l.ns, "to_pod", kept, "/tmp"),
			"/tmp/kept did not arrive whole")
	})
}

func TestCopyTimeoutEndsAStalledCopy(t *testing.T) {
	t.Parallel()
	l := newFixture(t, testenv.Newest)
	l.idlePod(t, "p")
	l.override(t, `tar() { sleep 86400; }`)
	for _, size := range []int{1, 16 << 20} { // Only the first size fits in the buffers on the way.
		file := testenv.WriteFile(t, t.TempDir(), "file", randomBytes(size))
		result := l.engine.RunExpectingFailure(t, "k8s_cp",
			`{namespace: %s, pod: p, local_path: %q, remote_path: /tmp, copy_timeout: 1}`, l.ns, file)
		testenv.Contains(t, result["msg"], "timed out after 1s", "raise copy_timeout")
	}
}

func TestCopyWithoutAShell(t *testing.T) {
	t.Parallel()
	l, tree, back := newFixture(t, testenv.Newest), t.TempDir(), t.TempDir()
	l.idlePod(t, "p")
	l.sh(t, "rm /bin/sh /bin/mkdir")
	file := testenv.WriteFile(t, tree, "inner/file", randomBytes(1<<20))
	for _, remote := range []string{"/tmp/new/tree", "relative"} {
		testenv.Contains(t, l.copy(t, "to_pod", tree, remote)["warnings"], "has no sh, so the copy is not verified")
		l.expectCopiedOnce(t, "from_pod", filepath.Join(back, remote), remote+"/")
		sameTrees(t, tree, filepath.Join(back, remote))
	}
	l.copy(t, "to_pod", file, "/tmp")
	l.expectCopiedOnce(t, "from_pod", back, "/tmp/file")
	sameTrees(t, file, filepath.Join(back, "file"))
	testenv.Contains(t, l.engine.RunExpectingFailure(t, "k8s_cp", copyTask, l.ns, "from_pod", back, "/none"),
		"/none does not exist in remote pod")
}

func TestArchiveCannotWriteOutside(t *testing.T) {
	t.Parallel()
	l, dir := newFixture(t, testenv.Newest), t.TempDir()
	l.idlePod(t, "p")
	outside, destination := filepath.Join(dir, "outside"), filepath.Join(dir, "destination")
	testenv.WriteFile(t, outside, "target", "untouched")
	testenv.Must(t, os.Mkdir(destination, 0o755))
	testenv.Must(t, os.Symlink(outside, filepath.Join(destination, "mine")))
	file := func(name string) tar.Header { return tar.Header{Typeflag: tar.TypeReg, Name: name} }
	link := func(name, to string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: to}
	}
	l.override(t, `tar() { case $1 in -cf) cat /archive;; *) busybox tar "$@";; esac; }`)
	for name, test := range map[string]struct {
		headers []tar.Header
		says    string
	}{
		"dots":             {[]tar.Header{file("a/../../outside/target")}, "outside the destination"},
		"an absolute path": {[]tar.Header{file(outside + "/target")}, "outside the destination"},
		"a link out":       {[]tar.Header{link("l", "../outside"), file("l/target")}, "the link l was not copied"},
		"a chain of links": {
			[]tar.Header{link("d/up", ".."), link("d/up/out", "../outside"), file("d/up/out/target")}, "leads through a link",
		},
		"a hard link": {
			[]tar.Header{{Typeflag: tar.TypeLink, Name: "h", Linkname: "../outside/target"}, file("h")}, "which it did not send",
		},
		"the user's link": {[]tar.Header{file("mine/target")}, "cannot write"},
	} {
		var archive strings.Builder
		writer := tar.NewWriter(&archive)
		for _, header := range test.headers {
			testenv.Must(t, writer.WriteHeader(&header))
		}
		testenv.Must(t, writer.Close())
		l.copy(t, "to_pod", testenv.WriteFile(t, t.TempDir(), "archive", archive.String()), "/archive")
		testenv.Contains(t, l.engine.RunAllowingFailure(t, "k8s_cp", copyTask, l.ns, "from_pod", destination, "/tmp/"), test.says)
		content, _ := os.ReadFile(filepath.Join(outside, "target"))
		testenv.Equal(t, "after "+name, []any{string(content), namesIn(outside), namesIn(dir)},
			[]any{"untouched", []string{"target"}, []string{"destination", "outside"}})
	}
}

// BenchmarkCopyOneGiB reports the engine's peak memory, and fails if that reaches 100 MB:
//
//	go test ./test/pods -run '^$' -bench CopyOneGiB -benchtime 1x
func BenchmarkCopyOneGiB(b *testing.B) {
	l, dir := newFixture(b, testenv.Newest), b.TempDir()
	l.idlePod(b, "p")
	there, back := filepath.Join(dir, "there"), filepath.Join(dir, "back")
	testenv.Must(b, exec.Command("dd", "if=/dev/urandom", "of="+there, "bs=1M", "count=1024").Run())
	for _, way := range []struct{ state, local string }{{"to_pod", there}, {"from_pod", back}} {
		b.Run(way.state, func(b *testing.B) {
			b.SetBytes(1 << 30)
			command := l.engine.Command(b, "k8s_cp", copyTask, l.ns, way.state, way.local, "/tmp/large")
			output, err := command.Output()
			testenv.Must(b, err)
			testenv.Contains(b, string(output), `"changed":true`, "successfully")
			usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
			megabytes := float64(usage.Maxrss) * 1024 / 1e6
			if b.ReportMetric(megabytes, "peak-MB"); megabytes >= 100 {
				b.Errorf("the engine took %.0f MB", megabytes)
			}
		})
	}
	testenv.Must(b, exec.Command("cmp", there, back).Run())
}
