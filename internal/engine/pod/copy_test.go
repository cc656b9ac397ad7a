package pod

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"k8s.io/client-go/tools/remotecommand"
	clientexec "k8s.io/client-go/util/exec"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

// localContainer runs a container's commands with this machine's sh and tar, in dir. test/pods runs them in real pods.
func localContainer(t *testing.T, dir string, hasShell bool) Container {
	if runtime.GOOS != "linux" {
		t.Skip("the scripts are written for the tools of a Linux container")
	}
	return Container{Namespace: "shop", Pod: "web",
		execute: func(ctx context.Context, words []string, s remotecommand.StreamOptions) error {
			if words[0] == "sh" && !hasShell {
				return errors.New("executable file not found")
			}
			command := exec.CommandContext(ctx, words[0], words[1:]...)
			command.Dir, command.Stdout, command.Stderr = dir, s.Stdout, s.Stderr
			// A remote command can end while its input is still open, so the input is not left to command.Run.
			if stdin, _ := command.StdinPipe(); s.Stdin == nil {
				_ = stdin.Close()
			} else {
				go func() { _, _ = io.Copy(stdin, s.Stdin); _ = stdin.Close() }()
			}
			err := command.Run()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return clientexec.CodeExitError{Err: err, Code: exit.ExitCode()}
			}
			return err
		}}
}

// makeTree creates a folder from words such as "folder/", "file=content" and "link->target".
func makeTree(t *testing.T, words string) string {
	dir := t.TempDir()
	for word := range strings.FieldsSeq(words) {
		name, content, isFile := strings.Cut(word, "=")
		name, target, isLink := strings.Cut(name, "->")
		Must(t, os.MkdirAll(filepath.Dir(dir+"/"+name), 0o755))
		if isFile {
			Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		} else if isLink {
			Must(t, os.Symlink(target, filepath.Join(dir, name)))
		}
	}
	return dir
}

// readTree returns the files and links of a folder, in the form that makeTree takes.
func readTree(t *testing.T, dir string) string {
	var words []string
	Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if target, notLink := os.Readlink(filepath.Join(dir, name)); notLink == nil {
			words = append(words, name+"->"+target)
		} else if content, notFile := os.ReadFile(filepath.Join(dir, name)); notFile == nil {
			words = append(words, name+"="+string(content))
		}
		return err
	}))
	return strings.Join(words, " ")
}

// Each case runs in both directions, first as a dry run, then for real, and then once more, which must change nothing.
func TestCopy(t *testing.T) {
	const sources = "file=new it's=quoted tree/a=1 tree/link->a tree/sub/b=2"
	for name, c := range map[string]struct{ from, to, before, after string }{
		"a file gets the destination's name":        {"file", "copy", "", "copy=new"},
		"a file replaces a different file":          {"file", "copy", "copy=old", "copy=new"},
		"a file goes inside a folder that exists":   {"file", "dir", "dir/", "dir/file=new"},
		"a quote in a name is only a character":     {"it's", "dir", "dir/", "dir/it's=quoted"},
		"a folder gets the destination's name":      {"tree", "copy", "", "copy/a=1 copy/link->a copy/sub/b=2"},
		"a folder goes inside a folder that exists": {"tree/sub", "dir", "dir/x=0", "dir/sub/b=2 dir/x=0"},
		"a trailing slash copies only the contents": {"tree/sub/", "dir", "dir/x=0", "dir/b=2 dir/x=0"},
		"files that are not in the source are kept": {"tree/sub", "dir", "dir/sub/b=old dir/sub/x=0", "dir/sub/b=2 dir/sub/x=0"},
	} {
		for direction, copyOnce := range map[string]func(t *testing.T, from, to string, dryRun bool) ([]string, error){
			"upload": func(t *testing.T, from, to string, dryRun bool) ([]string, error) {
				source, err := SourceFromPath(from+"/"+c.from, nil, nil)
				Must(t, err)
				return Copier{Container: localContainer(t, to, true), Local: from + "/" + c.from,
					Remote: c.to, DryRun: dryRun}.Upload(t.Context(), source)
			},
			"download": func(t *testing.T, from, to string, dryRun bool) ([]string, error) {
				return Copier{Container: localContainer(t, from, true), Local: to + "/" + c.to,
					Remote: c.from, DryRun: dryRun}.Download(t.Context())
			},
		} {
			t.Run(direction+": "+name, func(t *testing.T) {
				t.Parallel()
				from, to := makeTree(t, sources), makeTree(t, c.before)
				before := readTree(t, to)
				for _, run := range []struct {
					dryRun, changes bool
					want            string
				}{{true, true, before}, {false, true, c.after}, {false, false, c.after}} {
					changed, err := copyOnce(t, from, to, run.dryRun)
					Must(t, err)
					Equal(t, "changed, and the files", []any{len(changed) > 0, readTree(t, to)}, []any{run.changes, run.want})
				}
			})
		}
	}
}

func TestCopyWithoutAShell(t *testing.T) {
	remote, back, warned := makeTree(t, ""), makeTree(t, ""), ""
	c := Copier{
		Container: localContainer(t, remote, false), Local: back + "/b", Remote: "dir/a", Warn: func(warning string) { warned = warning },
	}
	_, err := c.Upload(t.Context(), SourceFromContent([]byte("text")))
	Must(t, err)
	_, err = c.Download(t.Context())
	Must(t, err)
	Equal(t, "files", []string{readTree(t, remote), readTree(t, back)}, []string{"dir/a=text", "b=text"})
	Contains(t, warned, "has no sh, so the copy is not verified")
}

func TestACopyThatCannotBeMade(t *testing.T) {
	local, remote := makeTree(t, "tree/a=1"), makeTree(t, "dir/ file=x")
	at := func(path string) Copier {
		return Copier{Container: localContainer(t, remote, true), Local: local + "/tree", Remote: path}
	}
	tree, err := SourceFromPath(local+"/tree", nil, nil)
	Must(t, err)
	_, err = at("file").Upload(t.Context(), tree)
	Contains(t, err, "file is a file in Pod shop/web, and cannot take the folder")
	_, err = at("dir").Upload(t.Context(), SourceFromContent(nil))
	Contains(t, err, "remote_path must name a file")
	_, err = at("none").Download(t.Context())
	Contains(t, err, "none does not exist in remote pod filesystem")
	Must(t, os.WriteFile(local+"/tree/a", []byte("2"), 0o644))
	_, err = at("dir").Upload(t.Context(), tree)
	Contains(t, err, "a changed while it was being copied")
}

// A proxy can make a broken connection look like a command that succeeded.
func TestATruncatedStreamIsNoSuccess(t *testing.T) {
	local := makeTree(t, "a=old")
	c := Container{execute: func(_ context.Context, _ []string, s remotecommand.StreamOptions) error {
		_, err := io.WriteString(s.Stdout, "the first half of the output, which is longer than the end marker")
		return err
	}}
	_, err := c.DownloadFile(t.Context(), "a", local+"/a", false)
	Contains(t, err, "ended before all of a had arrived")
	Equal(t, "the local file", readTree(t, local), "a=old")
	Contains(t, c.UploadFile(t.Context(), local+"/a", "a"), "only a part of")
}

func TestAnArchiveFromAContainerCannotWriteOutsideTheDestination(t *testing.T) {
	file := func(name string) tar.Header { return tar.Header{Typeflag: tar.TypeReg, Name: name} }
	link := func(kind byte, name, target string) tar.Header {
		return tar.Header{Typeflag: kind, Name: name, Linkname: target}
	}
	for name, c := range map[string]struct {
		headers        []tar.Header
		files, message string
	}{
		"a path above it":                   {[]tar.Header{file("a"), file("../b")}, "", "outside the destination"},
		"an absolute path":                  {[]tar.Header{file("/b")}, "", "outside the destination"},
		"a path through a link":             {[]tar.Header{link(tar.TypeSymlink, "l", "a"), file("l/b")}, "", "leads through a link"},
		"a hard link to any file":           {[]tar.Header{link(tar.TypeLink, "l", "/etc/passwd")}, "", "which it did not send"},
		"a link that leads out is left out": {[]tar.Header{file("a"), link(tar.TypeSymlink, "l", "../b")}, "in/a=", "l was not copied"},
		"a device is left out":              {[]tar.Header{{Typeflag: tar.TypeChar, Name: "d"}}, "", "d was not copied"},
		"a hard link inside it is a copy":   {[]tar.Header{file("a"), link(tar.TypeLink, "l", "a")}, "in/a= in/l=", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var archive bytes.Buffer
			w := tar.NewWriter(&archive)
			for _, header := range c.headers {
				Must(t, w.WriteHeader(&header))
			}
			Must(t, w.Close())
			dir, message := t.TempDir(), ""
			staging, err := openStagingArea(dir+"/in", false)
			Must(t, err)
			if err = staging.addArchive(&archive, func(warning string) { message = warning }); err != nil {
				message = err.Error()
			} else {
				_, err = staging.commit(".")
				Must(t, err)
			}
			staging.close()
			Contains(t, message, c.message)
			Equal(t, "files", readTree(t, dir), c.files)
		})
	}
}
