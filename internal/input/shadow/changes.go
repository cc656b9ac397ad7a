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

// written is a path that this process has prepared in the shadow for a program to write.
type written struct {
	journal.ChangedFile
	writeMode WriteMode
	// earlier is the file's content before the write, for RevertWrittenFiles. It is nil if the file did not exist or
	// was too large to keep.
	earlier   []byte
	wasAbsent bool
}

func (d *disk) recordWrite(r resolvedPath, writeMode WriteMode) {
	const largestKept = 16 << 20
	path := filepath.Join(append([]string{r.path}, r.missing...)...)
	_, absent := os.Lstat(path)
	w := written{ChangedFile: journal.ChangedFile{Path: path, IsNew: absent != nil, Removes: writeMode == Removal}, writeMode: writeMode,
		wasAbsent: r.info == nil}
	if writeMode == File && r.info != nil && r.info.Mode().IsRegular() && r.info.Size() <= largestKept {
		w.earlier, _ = os.ReadFile(d.root + r.path) // If the file cannot be read, RevertWrittenFiles leaves it unchanged.
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.written = append(d.written, w)
}

// WrittenFiles returns the real paths, with symbolic links resolved, that this process has prepared for writing. It
// omits an existing folder in which entries are only being created.
func (s *Shadow) WrittenFiles() (files []journal.ChangedFile) {
	if s == nil {
		return nil
	}
	for _, w := range s.written {
		if (w.writeMode != Folder || w.wasAbsent) && !slices.Contains(files, w.ChangedFile) {
			files = append(files, w.ChangedFile)
		}
	}
	return files
}

// ChangedFiles returns the written paths whose files in the shadow differ from those on the real disk.
func (s *Shadow) ChangedFiles() (files []journal.ChangedFile) {
	if s == nil {
		return nil
	}
	for _, w := range s.written {
		copied := filepath.Join(s.Dir, "files", w.Path)
		isCounted := (w.writeMode != Folder || w.wasAbsent) && !slices.Contains(files, w.ChangedFile)
		if isCounted && !maps.Equal(digests(copied, w.writeMode != chart), digests(w.Path, w.writeMode != chart)) {
			files = append(files, w.ChangedFile)
		}
	}
	return files
}

// digests returns a hash for each regular file at or below a path. If withContent is false the hashes are all equal, so
// only names are compared.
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
		return nil // An unreadable path cannot have been written, so errors are ignored.
	})
	return found
}

// RevertWrittenFiles restores the individual files that this process wrote in the shadow. It is used when the preview
// of a command is abandoned partway.
func (s *Shadow) RevertWrittenFiles() (err error) {
	if s == nil {
		return nil
	}
	for _, w := range slices.Backward(s.written) {
		copied := filepath.Join(s.Dir, "files", w.Path)
		if w.earlier != nil {
			err = errors.Join(err, os.WriteFile(copied, w.earlier, 0o600))
		} else if w.writeMode == File && w.wasAbsent {
			err = errors.Join(err, os.RemoveAll(copied))
		}
	}
	s.written = nil
	return err
}

// WithoutChangeTracking returns a handle to the same shadow whose writes are not reported as changes, for files such as
// Helm's cache.
func (s *Shadow) WithoutChangeTracking() *Shadow {
	if s == nil {
		return nil
	}
	return &Shadow{Dir: s.Dir, Owner: s.Owner}
}
