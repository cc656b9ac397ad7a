package script

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/interp"

	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

func isDevice(path string) bool {
	path = filepath.Clean(path)
	return strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/proc/")
}

func isStream(path string) bool {
	return slices.Contains([]string{os.DevNull, "/dev/stdin", "/dev/stdout", "/dev/stderr"}, path)
}

// inDir makes a path absolute, relative to dir. It does not clean the path, because "link/.." depends on where the link
// points.
func inDir(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

// stream wraps the script's own stdin, stdout or stderr. Really opening /dev/stdout would give the engine's stream, not
// the script's.
type stream struct {
	io.Reader
	io.Writer
}

func (stream) Close() error { return nil }

// open opens a file for a shell redirection, using the preview's shadow in place of the real disk.
func (r *run) open(ctx context.Context, name string, flag int, mode os.FileMode) (io.ReadWriteCloser, error) {
	shell := interp.HandlerCtx(ctx)
	path := inDir(shell.Dir, name)
	var err error
	switch {
	case path == "/dev/stdin":
		return stream{shell.Stdin, io.Discard}, nil
	case path == "/dev/stdout":
		return stream{strings.NewReader(""), shell.Stdout}, nil
	case path == "/dev/stderr":
		return stream{strings.NewReader(""), shell.Stderr}, nil
	case path == os.DevNull:
	case isDevice(path):
		err = known.NotAllowedf("a redirection to a device is not known")
	case flag&(os.O_WRONLY|os.O_RDWR) == 0:
		path, err = r.Shadow.PathForStat(path, true)
	default:
		path, err = r.Shadow.PathForWriting(path, shadow.File)
		mode = 0o666 // the mode that a shell uses, before the umask
	}
	if err != nil {
		return nil, r.abort(err)
	}
	return os.OpenFile(path, flag, mode)
}

func (r *run) readDir(_ context.Context, path string) ([]fs.DirEntry, error) {
	return r.Shadow.ReadDir(path)
}

func (r *run) stat(_ context.Context, path string, follow bool) (fs.FileInfo, error) {
	return r.Shadow.Stat(path, follow)
}

func (r *run) access(_ context.Context, path string, mode interp.AccessMode) error {
	located, err := r.Shadow.PathForStat(path, true)
	if err != nil {
		return err
	}
	return syscall.Access(located, uint32(mode))
}
