package home

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hawser-k8s/hawser/internal/input/text"
)

// Lock takes an exclusive lock on a folder or on a lock file, which it creates. It waits while another process holds
// the lock.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	const patience = 10 * time.Minute
	flag := os.O_CREATE | os.O_RDWR
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		flag = os.O_RDONLY
	} else if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, WrapWriteError(err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("another process has held the lock %s for %s", path, patience))
	defer cancel()
	held := flock.New(path, flock.SetFlag(flag))
	if _, err := held.TryLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil {
		_ = held.Close()
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, WrapWriteError(err)
	}
	return func() { _ = held.Close() }, nil
}

// WrapWriteError wraps a failure to write one of Helm's files with advice on choosing writable folders.
func WrapWriteError(err error) error {
	return fmt.Errorf("cannot write Helm's files: %w; set HELM_CONFIG_HOME, HELM_CACHE_HOME and HELM_DATA_HOME to writable folders", err)
}

// SaveFile writes a file, creating its folder if needed. As in Helm, an existing file keeps its mode.
func SaveFile(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return text.WriteFile(path, content, mode, text.KeepMode)
}
