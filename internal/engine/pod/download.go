package pod

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Copier holds the settings for copying files to or from a container.
type Copier struct {
	Container     Container
	Local, Remote string
	NoPreserve    bool          // uploaded files get the container's user as owner, and default modes
	Timeout       time.Duration // limits an upload; if zero, only a stalled upload times out
	DryRun        bool
	Warn          func(string)
}

// Download copies a file or a folder from the container, and returns the local paths that it changed. No local file is
// replaced until everything has arrived.
func (c Copier) Download(ctx context.Context) ([]string, error) {
	folder, exists, err := c.inspectRemote(ctx)
	if err != nil {
		return nil, err
	} else if !exists {
		// Playbooks match this message of kubernetes.core.
		return nil, fmt.Errorf("%s does not exist in remote pod filesystem", c.Remote)
	}
	info, err := os.Stat(c.Local)
	intoFolder := err == nil && info.IsDir()
	if !folder && intoFolder {
		return c.Container.DownloadFile(ctx, c.Remote, filepath.Join(c.Local, path.Base(c.Remote)), c.DryRun)
	} else if !folder {
		return c.Container.DownloadFile(ctx, c.Remote, c.Local, c.DryRun)
	}
	in, err := openStagingArea(c.Local, c.DryRun)
	if err != nil {
		return nil, err
	}
	defer in.close()
	remote := withDotSlash(c.Remote)
	withoutShell := []string{"tar", "-cf", "-", "-C", remote, "."}
	err = c.Container.receive(ctx, `cd "$1" && tar -cf - .`, remote, withoutShell, func(archive io.Reader) error {
		return in.addArchive(archive, c.Warn)
	})
	if err != nil {
		return nil, err
	}
	// As with cp, a folder is copied inside a destination that exists. The exception is a destination that is the copy
	// from an earlier run, so that a second run changes nothing.
	below := path.Base(c.Remote)
	if !intoFolder || refersToContents(c.Remote) || !in.has(below) && hasFile(in.entries) && len(in.differing(".")) == 0 {
		below = "."
	}
	return in.commit(below)
}

// addArchive stages the files of a tar archive. It checks every path, because the container's tar cannot be trusted.
func (in *stagingArea) addArchive(stream io.Reader, warn func(string)) error {
	files := map[string]entry{}
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return rejectPathsThroughLinks(in.entries)
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		name := path.Clean(header.Name)
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the container sent the path %q, which is outside the destination; nothing was copied", header.Name)
		}
		switch header.Typeflag {
		case tar.TypeDir:
			in.entries = append(in.entries, entry{name: name, mode: fs.ModeDir})
		case tar.TypeReg, tar.TypeGNUSparse:
			if err := in.addFile(name, header.Mode&0o100 != 0, archive); err != nil {
				return err
			}
			files[name] = in.entries[len(in.entries)-1]
		case tar.TypeLink:
			original, found := files[path.Clean(header.Linkname)]
			if !found {
				return fmt.Errorf("the container sent %q as a hard link to %q, which it did not send; nothing was copied",
					header.Name, header.Linkname)
			}
			if err := in.addHardLink(name, original); err != nil {
				return err
			}
		case tar.TypeSymlink:
			if !staysInside(name, header.Linkname) {
				warn(fmt.Sprintf("the link %s was not copied: it leads to %s, outside the folder", name, header.Linkname))
				continue
			}
			in.entries = append(in.entries, entry{name: name, mode: fs.ModeSymlink, link: path.Clean(header.Linkname)})
		default:
			warn(fmt.Sprintf("%s was not copied: it is not a file, folder or link", name))
		}
	}
}

// staysInside reports whether a symbolic link's target is inside the destination. The target is cleaned first, so ".."
// cannot be applied after following another link.
func staysInside(name, target string) bool {
	return !path.IsAbs(target) && filepath.IsLocal(path.Join(path.Dir(name), target))
}

// rejectPathsThroughLinks fails if a path in the archive leads through one of the archive's own symbolic links. A real
// tar never writes that, and it could escape the destination.
func rejectPathsThroughLinks(entries []entry) error {
	links := map[string]bool{}
	for _, e := range entries {
		links[e.name] = links[e.name] || e.isLink()
	}
	for _, e := range entries {
		for parent := path.Dir(e.name); parent != "."; parent = path.Dir(parent) {
			if links[parent] {
				return fmt.Errorf("the container sent the path %q, which leads through a link; nothing was copied", e.name)
			}
		}
	}
	return nil
}
