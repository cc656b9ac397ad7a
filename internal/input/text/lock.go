package text

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// LockFolderOf takes an exclusive lock for editing a file, because the tasks of many hosts often edit the same file. It
// locks the file's folder, because [WriteFile] replaces the file itself.
func LockFolderOf(path string) (unlock func(), err error) {
	folder, err := os.Open(filepath.Dir(FollowLinks(path)))
	if err != nil {
		return nil, err
	}
	// Other errors are ignored: some network file systems cannot lock a folder, and the write is atomic even without
	// the lock.
	for errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX), syscall.EINTR) {
	}
	return func() { _ = folder.Close() }, nil
}
