package pod

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"slices"
	"syscall"
)

// entry is one file, folder or symbolic link that is being uploaded or downloaded.
type entry struct {
	name     string // the slash-separated path below the destination folder
	mode     fs.FileMode
	sum      string // the SHA-256 of a regular file
	link     string
	size     int64
	uid, gid int
	open     func() (io.ReadCloser, error) // opens a file that is to be uploaded
	staged   string                        // the temporary path of a file that was downloaded
}

func (e entry) isLink() bool { return e.mode&fs.ModeSymlink != 0 }

func hasFile(entries []entry) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.mode.IsRegular() })
}

func checksum(content io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func owner(info fs.FileInfo) (uid, gid int) {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}
