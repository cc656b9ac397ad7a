package shadow

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// written is a path that this process has taken over for a program to write.
type written struct {
	journal.File
	use Use
	// earlier is the content of a file before the write, or nil if there was none or it is too large to keep.
	earlier   []byte
	wasAbsent bool
}

func (d *disk) noteWrite(r route, use Use) {
	const largestKept = 16 << 20
	path := filepath.Join(append([]string{r.path}, r.missing...)...)
	_, absent := os.Lstat(path)
	w := written{File: journal.File{Path: path, IsNew: absent != nil, Removes: use == Removal}, use: use, wasAbsent: r.info == nil}
	if use == File && r.info != nil && r.info.Mode().IsRegular() && r.info.Size() <= largestKept {
		w.earlier, _ = os.ReadFile(d.root + r.path) // Without it, Undo leaves the file as it is.
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.written = append(d.written, w)
}

// Written returns the paths that this process has taken over, with no link in them. A folder that is only to get
// new entries is not among them, unless it is new itself.
func (s *Shadow) Written() (files []journal.File) {
	if s == nil {
		return nil
	}
	for _, w := range s.written {
		if (w.use != Folder || w.wasAbsent) && !slices.Contains(files, w.File) {
			files = append(files, w.File)
		}
	}
	return files
}

// Changed returns those written paths at which the shadow and the disk do not hold the same files.
func (s *Shadow) Changed() (files []journal.File) {
	if s == nil {
		return nil
	}
	for _, w := range s.written {
		copied := filepath.Join(s.Dir, "files", w.Path)
		isCounted := (w.use != Folder || w.wasAbsent) && !slices.Contains(files, w.File)
		if isCounted && !maps.Equal(digests(copied, w.use != chart), digests(w.Path, w.use != chart)) {
			files = append(files, w.File)
		}
	}
	return files
}

// digests has one for each file at or below a path. Without content, they are all the same.
func digests(top string, withContent bool) map[string][sha256.Size]byte {
	found := map[string][sha256.Size]byte{}
	_ = filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			var content []byte
			if withContent {
				content, _ = os.ReadFile(path)
			}
			found[path[len(top):]] = sha256.Sum256(content)
		}
		return nil // What cannot be read has not been written.
	})
	return found
}

// Undo puts back the single files that this process has written, for a command that is given up halfway.
func (s *Shadow) Undo() (err error) {
	if s == nil {
		return nil
	}
	for _, w := range slices.Backward(s.written) {
		copied := filepath.Join(s.Dir, "files", w.Path)
		if w.earlier != nil {
			err = errors.Join(err, os.WriteFile(copied, w.earlier, 0o600))
		} else if w.use == File && w.wasAbsent {
			err = errors.Join(err, os.RemoveAll(copied))
		}
	}
	s.written = nil
	return err
}

// Untracked returns the same shadow for writes that are no change to the user, such as those to Helm's cache.
func (s *Shadow) Untracked() *Shadow {
	if s == nil {
		return nil
	}
	return &Shadow{Dir: s.Dir, Owner: s.Owner}
}
