package pod

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// UploadFile writes one file into the container. Unlike Upload, it does not need tar and does not check whether the file is
// already there.
func (c Container) UploadFile(ctx context.Context, local, remote string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var stored strings.Builder
	if err := c.script(ctx, `cat >"$1" && wc -c <"$1"`, file, &stored, remote); err != nil {
		return err
	}
	if strings.TrimSpace(stored.String()) != strconv.FormatInt(info.Size(), 10) {
		return fmt.Errorf("only a part of %s arrived in %s", local, c)
	}
	return nil
}

// DownloadFile downloads one file from the container, following a symbolic link. It does not need tar.
func (c Container) DownloadFile(ctx context.Context, remote, local string, dryRun bool) ([]string, error) {
	if resolved, err := filepath.EvalSymlinks(local); err == nil {
		local = resolved
	}
	in, err := openStagingArea(filepath.Dir(local), dryRun)
	if err != nil {
		return nil, err
	}
	defer in.close()
	err = c.receive(ctx, `cat <"$1"`, remote, []string{"cat", withDotSlash(remote)}, func(content io.Reader) error {
		return in.addFile(filepath.Base(local), false, content)
	})
	if err != nil {
		return nil, err
	}
	return in.commit(".")
}

// isFolder reports whether a path in the container exists, and whether it is a folder. Symbolic links are followed.
func (c Container) isFolder(ctx context.Context, path string) (folder, exists bool, err error) {
	if c.noShell {
		return c.isFolderByTest(ctx, path)
	}
	var answer strings.Builder
	err = c.script(ctx, `if [ -d "$1" ]; then echo folder; elif [ -e "$1" ]; then echo file; else echo none; fi`, nil, &answer, path)
	kind := strings.TrimSpace(answer.String())
	if err == nil && kind == "" {
		err = fmt.Errorf("%s: %w", c, errConnectionLost)
	}
	return kind == "folder", kind != "none", err
}

// withDotSlash puts "./" before a relative path, so that the shell does not take it for an option or look it up in CDPATH.
func withDotSlash(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return "./" + path
}

// refersToContents reports whether a folder's path refers to its contents rather than the folder itself, as "dir/" and
// "dir/." do.
func refersToContents(path string) bool {
	last := path[strings.LastIndex(path, "/")+1:]
	return last == "" || last == "." || last == ".."
}
