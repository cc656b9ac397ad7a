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

// Lock waits until no other process holds the lock of a file, which it creates, or of a folder.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	const patience = 10 * time.Minute
	flag := os.O_CREATE | os.O_RDWR
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		flag = os.O_RDONLY
	} else if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, Unwritable(err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("another process has held the lock %s for %s", path, patience))
	defer cancel()
	held := flock.New(path, flock.SetFlag(flag))
	if _, err := held.TryLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil {
		_ = held.Close()
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, Unwritable(err)
	}
	return func() { _ = held.Close() }, nil
}

// Unwritable adds the way out to a failure to write one of Helm's files.
func Unwritable(err error) error {
	return fmt.Errorf("cannot write Helm's files: %w; set HELM_CONFIG_HOME, HELM_CACHE_HOME and HELM_DATA_HOME to writable folders", err)
}

// SaveFile makes a file's folder and writes the file. As in Helm, one that exists keeps its mode.
func SaveFile(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return text.WriteFile(path, content, mode, text.KeepMode)
}
