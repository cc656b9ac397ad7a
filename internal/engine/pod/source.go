package pod

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// UploadSource is the local files of an upload. Its first entry, named ".", is the file or folder itself.
type UploadSource struct {
	entries []entry
	literal bool // it comes from the content option, so it has no name, mode or owner
}

// SourceFromContent returns an UploadSource with one file that has the given content, readable only by the container's user.
func SourceFromContent(content []byte) UploadSource {
	e := entry{name: ".", mode: 0o600}
	e.setContent(content)
	return UploadSource{entries: []entry{e}, literal: true}
}

// SourceFromPath returns an UploadSource with the names and checksums of a local file or folder. It follows a symbolic
// link only at local itself. If decrypted is not nil, it is the content of the file, decrypted from Ansible Vault.
func SourceFromPath(local string, decrypted []byte, warn func(string)) (UploadSource, error) {
	top, err := filepath.EvalSymlinks(local)
	if errors.Is(err, fs.ErrNotExist) {
		// Playbooks match this message of kubernetes.core.
		return UploadSource{}, fmt.Errorf("%s does not exist in local filesystem", local)
	} else if err != nil {
		return UploadSource{}, err
	}
	var source UploadSource
	err = filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		e := entry{mode: info.Mode()}
		e.name, _ = filepath.Rel(top, path)
		e.uid, e.gid = owner(info)
		switch {
		case e.isLink():
			e.link, err = os.Readlink(path)
		case e.mode.IsRegular() && decrypted != nil:
			e.setContent(decrypted)
		case e.mode.IsRegular():
			e.size = info.Size()
			e.open = func() (io.ReadCloser, error) { return os.Open(path) }
			e.sum, err = e.copyTo(io.Discard)
		case !e.mode.IsDir() && path == top:
			return fmt.Errorf("%s is not a file or a folder", local)
		case !e.mode.IsDir():
			warn(fmt.Sprintf("%s was not copied: it is not a file, folder or link", path))
			return nil
		}
		source.entries = append(source.entries, e)
		return err
	})
	return source, err
}

func (e *entry) setContent(content []byte) {
	e.size = int64(len(content))
	e.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	e.sum, _ = e.copyTo(io.Discard) // Reading from memory cannot fail.
}

// copyTo copies the entry's content to w, and returns its checksum.
func (e entry) copyTo(w io.Writer) (string, error) {
	file, err := e.open()
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return checksum(io.TeeReader(file, w))
}

func writeArchive(w io.Writer, entries []entry) error {
	archive := tar.NewWriter(w)
	for _, e := range entries {
		header := &tar.Header{
			Typeflag: tar.TypeReg,
			Name:     "./" + e.name,
			Mode:     int64(e.mode.Perm()),
			Size:     e.size,
			Uid:      e.uid,
			Gid:      e.gid,
			ModTime:  time.Now(),
			Format:   tar.FormatGNU,
		}
		if e.mode.IsDir() {
			header.Typeflag = tar.TypeDir
		} else if e.isLink() {
			header.Typeflag = tar.TypeSymlink
			header.Linkname = e.link
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if e.open == nil {
			continue
		}
		if sum, err := e.copyTo(archive); errors.Is(err, tar.ErrWriteTooLong) || err == nil && sum != e.sum {
			return fmt.Errorf("%s changed while it was being copied", e.name)
		} else if err != nil {
			return err
		}
	}
	return archive.Close()
}
