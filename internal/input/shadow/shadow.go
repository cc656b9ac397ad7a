// Package shadow keeps the files that a preview writes apart from the user's. A path is copied into a private
// folder when it is first written, and readers look there first. It needs no root, mounts or namespaces, so it
// cannot show a program the two as one disk. Instead it tells each reader and writer which path to use.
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

// folderPrefix begins the name of every shadow's folder. The collection chooses the rest, and removes the folder.
const folderPrefix = "hawser-shadow-"

// Shadow is one user's shadow of a host's disk. The nil Shadow is the disk itself, so its methods return each
// path as it is. It is safe for concurrent use, also by several processes.
type Shadow struct {
	// Dir holds files/, which has the layout of the whole disk, the marks, and the views. It is made when first written.
	Dir string `json:"dir"`
	// Owner is the user who has logged in to the host. Root works in that user's shadow, so each sees the other's files.
	Owner int `json:"owner"`

	mu      sync.Mutex
	written []written
	views   []string
}

// UnsafeError says why a path cannot be shadowed. The disk is as it was.
type UnsafeError struct{ Path, Reason string }

func (e *UnsafeError) Error() string {
	return fmt.Sprintf("%s cannot be shadowed: %s", e.Path, e.Reason)
}

// RealPaths turns each path of the shadow in a text into the path that it stands for.
func (s *Shadow) RealPaths(text string) string {
	if s == nil || !strings.Contains(text, s.Dir) {
		return text
	}
	return regexp.MustCompile(regexp.QuoteMeta(s.Dir)+`/(files|view-\d+)\b`).ReplaceAllString(text, "")
}

// Close removes the views that [Shadow.Read] has made for this process.
func (s *Shadow) Close() {
	if s == nil {
		return
	}
	for _, view := range s.views {
		_ = os.RemoveAll(view) // What stays goes with the shadow.
	}
}

// open locks the shadow and reads its marks. Without create, it returns nil if nothing has been written yet.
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

// create makes the folder under another name first, so that no task meets it half made or with root as its owner.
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
		return &UnsafeError{s.Dir, "that folder is not private to this user"}
	}
	return err
}

func statOf(info fs.FileInfo) *syscall.Stat_t {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat
}

// absolute does not clean the path, since a link may stand before its "..".
func (s *Shadow) absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return s.RealPaths(path), nil
	}
	cwd, err := syscall.Getwd()
	return cwd + "/" + path, err
}

// within reports whether a clean path is a folder, or lies in it.
func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}
