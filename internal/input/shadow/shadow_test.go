package shadow

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// userFiles runs a shell script in a new folder to create files, and returns that folder and an empty shadow.
func userFiles(t *testing.T, script string) (string, *Shadow) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return dir, &Shadow{Dir: filepath.Join(t.TempDir(), folderPrefix+"test"), Owner: os.Geteuid()}
}

// listing describes every entry under a folder, as seen through a shadow.
func listing(t *testing.T, s *Shadow, dir, top string) (lines []string) {
	entries, err := s.ReadDir(dir)
	Must(t, err)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		info, err := s.Stat(path, false)
		Must(t, err)
		located, _ := s.PathForStat(path, true)
		content, _ := os.ReadFile(located)
		lines = append(lines, fmt.Sprintf("%s %s %q", strings.TrimPrefix(path, top), info.Mode(), content))
		if info.IsDir() {
			lines = append(lines, listing(t, s, path, top)...)
		}
	}
	return lines
}

const tangle = `mkdir -p a/b c; echo 1 > a/f; echo 2 > a/b/f; echo 3 > f
ln -s "$PWD/a/b" abs; ln -s a/b rel; ln -s ../f c/up; ln -s "$PWD/a/f" c/f; ln -s ../rel/new c/b; ln -s loop loop`

func TestRandomWritesLeaveTheDiskAloneAndReadAsOnARealOne(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		real, _ := userFiles(t, tangle)
		users, s := userFiles(t, tangle)
		before := listing(t, nil, users, users)
		var done []string
		for step := range 25 {
			names := []string{"a", "b", "c", "f", "abs", "rel", "up", "new", "loop"}
			path := "/" + names[random.IntN(len(names))]
			for range random.IntN(3) {
				path += []string{"/", "/", "/", "/b/../", "/./"}[random.IntN(5)] + names[random.IntN(len(names))]
			}
			operations := []struct {
				writeMode WriteMode
				do        func(string) error
			}{
				{File, func(p string) error { return os.WriteFile(p, fmt.Append(nil, step), 0o640) }},
				{File, func(p string) error { return os.Chmod(p, 0o710) }},
				{File, func(p string) error { return os.Mkdir(p, 0o750) }},
				{Removal, os.RemoveAll},
				{Link, func(p string) error { return os.Symlink("b", p) }},
				{Tree, func(p string) error { return os.WriteFile(p+"/f", []byte("tree"), 0o600) }},
			}
			operation := operations[random.IntN(len(operations))]
			if moved, err := s.PathForWriting(users+path, operation.writeMode); err == nil {
				done = append(done, fmt.Sprint(operation.writeMode, " ", path))
				Equal(t, fmt.Sprint("success after ", done), operation.do(moved) == nil, operation.do(real+path) == nil)
			}
		}
		Equal(t, fmt.Sprint("the shadow after ", done), listing(t, s, users, users), listing(t, nil, real, real))
		Equal(t, fmt.Sprint("the disk after ", done), listing(t, nil, users, users), before)
	}
}

func TestWhatCannotBeShadowed(t *testing.T) {
	for name, c := range map[string]struct {
		script, path string
		writeMode    WriteMode
		reason       string
	}{
		"a device":                                      {"ln -s /dev/null a", "a", File, "no ordinary file"},
		"a pipe":                                        {"mkfifo a", "a", File, "a pipe"},
		"a path above the root":                         {"ln -s ../../../../../../../../../../tmp a", "a/b", File, `".."`},
		"a path through a missing folder":               {"", "a/../b", File, `".."`},
		"a tree with an absolute link":                  {`mkdir a; ln -s "$PWD/a" a/b`, "a", Tree, "absolute"},
		"a tree with a link that leaves":                {"mkdir a; ln -s ../b a/b", "a", Tree, "leads out"},
		"a tree with a link that leaves and comes back": {`mkdir a; ln -s "$PWD/a" out; ln -s ../out/c a/b`, "a", Tree, "leads out"},
		"a tree with a link that stays":                 {"mkdir -p a/b; ln -s ../c a/b/c", "a", Tree, ""},
		"a checkout with a link that leaves":            {"mkdir a; ln -s /etc a/b", "a", Checkout, ""},
		"the removal of a link to the system":           {"ln -s /dev/null a", "a", Removal, ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir, s := userFiles(t, c.script)
			_, err := s.PathForWriting(dir+"/"+c.path, c.writeMode)
			unsafe, isUnsafe := errors.AsType[*CannotShadowError](err)
			if Equal(t, name, isUnsafe, c.reason != ""); isUnsafe {
				Contains(t, unsafe.Reason, c.reason)
			}
		})
	}
}

func TestAFolderThatOthersCanEnterIsNoShadow(t *testing.T) {
	dir, s := userFiles(t, "")
	Must(t, os.Mkdir(s.Dir, 0o700))
	Must(t, os.Chmod(s.Dir, 0o755))
	_, err := s.PathForWriting(dir+"/a", File)
	Contains(t, fmt.Sprint(err), "not private")
}

func TestRootLeavesTheShadowToTheUserWhoLoggedIn(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	dir, s := userFiles(t, "")
	s.Owner = 65534
	write(t, s, dir+"/a", "1")
	for _, name := range []string{".", "files", marksName} {
		info, err := os.Stat(filepath.Join(s.Dir, name))
		Must(t, err)
		Equal(t, "the owner of "+name, int(statOf(info).Uid), s.Owner)
	}
	_, err := (&Shadow{Dir: s.Dir, Owner: 1}).PathForWriting(dir+"/a", File)
	Contains(t, fmt.Sprint(err), "not private")
}

func write(t *testing.T, s *Shadow, path, content string) {
	moved, err := s.PathForWriting(path, File)
	Must(t, err)
	Must(t, os.MkdirAll(filepath.Dir(moved), 0o755))
	Must(t, os.WriteFile(moved, []byte(content), 0o644))
}

func TestAReaderOfAFolderGetsAllThatItMayMeet(t *testing.T) {
	dir, s := userFiles(t,
		`mkdir -p overlay base chart common other; echo 'resources: [../base]' > overlay/kustomization.yaml; echo old > base/a
echo 'repository: "file://../common"' > chart/Chart.yaml; echo kept > common/kept
ln -s ../base/a other/link; ln -s . other/circle; ln -s base/a named`)
	for _, path := range []string{dir + "/overlay", dir + "/other", "repository/chart", "https://example.com/a"} {
		got, err := s.PathForReading(path)
		Equal(t, "before any write", []any{got, err}, []any{path, nil})
	}
	write(t, s, dir+"/base/a", "new")
	write(t, s, dir+"/common/added", "new")
	for path, inside := range map[string]string{"overlay": "/../base/a", "chart": "/../common/added", "other": "/link", "named": ""} {
		view, err := s.PathForReading(dir + "/" + path)
		Must(t, err)
		content, err := os.ReadFile(view + inside)
		Equal(t, path, []any{string(content), err, filepath.Base(view)}, []any{"new", nil, path})
		Equal(t, "its real path", strings.HasPrefix(s.ReplaceWithRealPaths(view), dir), true)
	}
	s.Close()
	left, _ := filepath.Glob(s.Dir + "/view-*")
	Equal(t, "views", len(left), 0)
}

func TestGlob(t *testing.T) {
	dir, s := userFiles(t, "mkdir a; touch a/old.yml a/gone.yml a/.hidden.yml")
	write(t, s, dir+"/b/new.yml", "")
	gone, err := s.PathForWriting(dir+"/a/gone.yml", Removal)
	Must(t, errors.Join(err, os.Remove(gone)))
	for pattern, want := range map[string]string{"/*/*.yml": "/a/old.yml /b/new.yml", "/a/gone.yml": "", "/[!a]/": "/b/",
		"/a/.*": "/a/.hidden.yml"} {
		Equal(t, pattern, strings.ReplaceAll(strings.Join(s.Glob(dir+pattern), " "), dir, ""), want)
	}
	_, err = s.Stat(dir+"/a/gone.yml", true)
	Equal(t, "a removed file is gone", errors.Is(err, fs.ErrNotExist), true)
}

func TestChangedAndUndo(t *testing.T) {
	dir, s := userFiles(t, "printf same > same; printf old > other")
	before := listing(t, s, dir, dir)
	for _, name := range []string{"same", "other", "new"} {
		write(t, s, dir+"/"+name, "same")
	}
	Equal(t, "changed", s.ChangedFiles(), []journal.ChangedFile{{Path: dir + "/other"}, {Path: dir + "/new", IsNew: true}})
	Must(t, s.RevertWrittenFiles())
	Equal(t, "after Undo", listing(t, s, dir, dir), before)
}

func TestCheckRepository(t *testing.T) {
	for script, isSafe := range map[string]bool{
		`printf '[core]\nbare = false\n[remote "origin"]\nurl = a' > .git/config`:                                                    true,
		`mkdir -p .git/modules/m m; echo 'gitdir: ../.git/modules/m' > m/.git; echo 'worktree = ../../../m' > .git/modules/m/config`: true,
		`mkdir .git/hooks; ln -s /bin/true .git/hooks/post-checkout; echo '[filter "a"]' > config`:                                   true,
		`printf '[core]\n\tworktree = /a' > .git/config`:                                                                             false,
		`printf '[core] workTree = ../..' > .git/config`:                                                                             false,
		`printf '[filter "a"]\nsmudge = b' > .git/config`:                                                                            false,
		`printf '[include]\npath = b' > .git/config`:                                                                                 false,
		`rmdir .git; echo 'gitdir: /a/.git/worktrees/b' > .git`:                                                                      false,
		`rmdir .git; ln -s /a .git`:                                                                                                  false,
		`ln -s /a .git/objects`:                                                                                                      false,
		`echo ../.. > .git/commondir`:                                                                                                false,
	} {
		dir, _ := userFiles(t, "mkdir .git; "+script)
		Equal(t, script, CheckGitCheckoutIsSafe(dir) == nil, isSafe)
	}
}
