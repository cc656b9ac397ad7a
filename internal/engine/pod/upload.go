package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
)

// Upload sends the files that are missing or different in the container, and verifies that they arrived. It returns
// their paths, even if it fails after it has begun to write.
func (c Copier) Upload(ctx context.Context, source UploadSource) ([]string, error) {
	c.NoPreserve = c.NoPreserve || source.literal
	destination, err := c.destination(ctx, source)
	if err != nil {
		return nil, err
	}
	folder, entries := c.arrange(destination, source)
	before, err := c.Container.compare(ctx, folder, entries, !c.NoPreserve)
	if err != nil {
		return nil, err
	} else if before.unchecked && !c.Container.noShell {
		c.Warn(fmt.Sprintf("%s cannot give checksums of its files, so they are copied every time and not verified; "+
			"it needs sha256sum and the right to read them", c.Container))
	}
	var changed []string
	for _, e := range before.differing {
		changed = append(changed, path.Join(folder, e.name))
	}
	if len(changed) == 0 || c.DryRun {
		return changed, nil
	}
	if err := c.send(ctx, folder, before.differing); err != nil {
		return changed, err
	}
	after, err := c.Container.compare(ctx, folder, before.differing, false)
	if err == nil && !after.unchecked && len(after.differing) > 0 {
		err = fmt.Errorf("%s did not arrive whole in %s", path.Join(folder, after.differing[0].name), c.Container)
	}
	return changed, err
}

// destination returns the path in the container that the source is copied to. As with cp, the source goes inside a
// folder that exists. The exception is a folder that is the copy from an earlier run, so that a second run changes
// nothing.
func (c *Copier) destination(ctx context.Context, source UploadSource) (string, error) {
	folder, exists, err := c.inspectRemote(ctx)
	tree := source.entries[0].mode.IsDir()
	inside := path.Join(c.Remote, filepath.Base(c.Local))
	switch {
	case err != nil:
		return "", err
	case folder && source.literal:
		return "", fmt.Errorf("%s is a folder in %s; with content, remote_path must name a file", c.Remote, c.Container)
	case tree && exists && !folder:
		return "", fmt.Errorf("%s is a file in %s, and cannot take the folder %s", c.Remote, c.Container, c.Local)
	case !folder, tree && refersToContents(c.Local):
		return path.Clean(c.Remote), nil
	case !tree, !hasFile(source.entries):
		return inside, nil
	}
	if _, exists, err = c.Container.isFolder(ctx, inside); err != nil || exists {
		return inside, err
	}
	earlier, err := c.Container.compare(ctx, withDotSlash(c.Remote), source.entries, false)
	if len(earlier.differing) == 0 {
		return path.Clean(c.Remote), err
	}
	return inside, err
}

// arrange returns the folder in which to unpack the archive, and the entries with the names, modes and owners that they
// get there.
func (c Copier) arrange(destination string, source UploadSource) (string, []entry) {
	entries := slices.Clone(source.entries)
	if c.NoPreserve {
		for i := range entries {
			entries[i].uid = 0
			entries[i].gid = 0
			entries[i].mode &^= 0o022
		}
	}
	if entries[0].mode.IsDir() {
		return withDotSlash(destination), entries
	}
	entries[0].name = path.Base(destination)
	return withDotSlash(path.Dir(destination)), entries
}

func (c Copier) send(ctx context.Context, folder string, entries []entry) error {
	flags := "-xmpf"
	if c.NoPreserve {
		flags = "-xmof"
	}
	// cat reads the padding that tar leaves unread, so that the command does not exit while data is still being sent.
	command := []string{"sh", "-c", `mkdir -p "$1" && cd "$1" && tar "$2" - && cat >/dev/null`, "sh", folder, flags}
	if c.Container.noShell {
		folder, entries = withFullNames(folder, entries)
		command = []string{"tar", flags, "-", "-C", folder}
	}
	archive, sink := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := writeArchive(sink, entries)
		packed <- err
		_ = sink.Close()
	}()
	ctx, stdin, stop := c.withTimeout(ctx, archive)
	defer stop()
	err := c.Container.runChecked(ctx, command, stdin, io.Discard)
	_ = archive.Close()
	if cause := <-packed; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
		return cause
	}
	return err
}
