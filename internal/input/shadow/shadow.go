// Package shadow is a copy-on-write overlay that lets a preview write files without changing the real disk. A path is
// copied into a private folder, the shadow, when it is first written, and readers look there first. It needs no root
// access, mounts or namespaces, so it cannot present a merged file system to a program. Instead it tells each reader
// and writer which path to use.
package shadow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

// folderPrefix starts the name of every shadow folder. The Ansible collection chooses the rest of the name, and removes
// the folder.
const folderPrefix = "hawser-shadow-"

// Shadow is one user's copy-on-write overlay of a host's file system, which receives a preview's file writes. A nil
// Shadow means the real disk, so its methods return paths unchanged. It is safe for concurrent use, even by several
// processes.
type Shadow struct {
	// Dir is the shadow's folder, which is created on the first write. Its subfolder files/ mirrors the layout of the
	// whole disk.
	Dir string `json:"dir"`
	// Owner is the UID of the user that Ansible logged in as. Tasks that become root use the same shadow, so both see
	// each other's files.
	Owner int `json:"owner"`

	mu      sync.Mutex
	written []written
	views   []string
}

// CannotShadowError means that a write to a path cannot be safely redirected into the shadow. The real disk has not been
// changed.
type CannotShadowError struct{ Path, Reason string }

func (e *CannotShadowError) Error() string {
	return fmt.Sprintf("%s cannot be shadowed: %s", e.Path, e.Reason)
}

// ReplaceWithRealPaths replaces each shadow path in a text with the real path that it represents, so that output shows
// the paths that the user knows.
func (s *Shadow) ReplaceWithRealPaths(text string) string {
	if s == nil || !strings.Contains(text, s.Dir) {
		return text
	}
	return regexp.MustCompile(regexp.QuoteMeta(s.Dir)+`/(files|view-\d+)\b`).ReplaceAllString(text, "")
}

// Close removes the temporary folder copies that [Shadow.PathForReading] made for this process.
func (s *Shadow) Close() {
	if s == nil {
		return
	}
	for _, view := range s.views {
		_ = os.RemoveAll(view) // Anything left over is removed with the whole shadow.
	}
}

// open locks the shadow and reads its marks. If create is false and the shadow does not exist yet, it returns nil.
func (s *Shadow) open(create bool) (*disk, error) {
	if create {
		if err := s.create(); err != nil {
			return nil, fmt.Errorf("cannot make the preview's shadow: %w", err)
		}
	}
	lock, err := os.OpenFile(s.Dir, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_DIRECTORY, 0)
	if !create && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	d := &disk{Shadow: s, root: filepath.Join(s.Dir, "files"), lock: lock}
	for errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), syscall.EINTR) {
	}
	if err = s.checkPrivate(lock); err == nil {
		err = d.readMarks()
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// create builds the shadow's folder under a temporary name and then renames it, so that no other task sees it
// incomplete or owned by root.
func (s *Shadow) create() error {
	if _, err := os.Lstat(s.Dir); err == nil {
		return nil
	}
	draft, err := os.MkdirTemp(filepath.Dir(s.Dir), filepath.Base(s.Dir)+".")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	files, marks := filepath.Join(draft, "files"), filepath.Join(draft, marksName)
	err = errors.Join(os.Mkdir(files, 0o700), os.WriteFile(marks, nil, 0o600))
	if err = errors.Join(err, s.giveToOwner(files), s.giveToOwner(marks), s.giveToOwner(draft)); err != nil {
		return err
	}
	if err := os.Rename(draft, s.Dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (s *Shadow) giveToOwner(path string) error {
	if os.Geteuid() == s.Owner {
		return nil
	}
	return os.Lchown(path, s.Owner, -1)
}

func (s *Shadow) checkPrivate(folder *os.File) error {
	info, err := folder.Stat()
	if err == nil && (int(statOf(info).Uid) != s.Owner || info.Mode().Perm()&0o077 != 0) {
		return &CannotShadowError{s.Dir, "that folder is not private to this user"}
	}
	return err
}

func statOf(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}

// absolute makes a path absolute without cleaning it, because "link/.." depends on where the link points.
func (s *Shadow) absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return s.ReplaceWithRealPaths(path), nil
	}
	cwd, err := syscall.Getwd()
	return cwd + "/" + path, err
}

// isWithin reports whether a cleaned path equals a folder or is inside it.
func isWithin(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}
