package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// The functions in this file copy files for a container that has no sh, using only test, tar and cat.

// inspectRemote reports whether the remote path exists and is a folder. It runs the first command of a copy, so it also
// detects a container without a shell.
func (c *Copier) inspectRemote(ctx context.Context) (folder, exists bool, err error) {
	folder, exists, err = c.Container.isFolder(ctx, c.Remote)
	if err == nil || errors.Is(err, errConnectionLost) ||
		!c.Container.canRun(ctx, "test", "x") || c.Container.canRun(ctx, "sh", "-c", ":") {
		return folder, exists, err
	}
	c.Container.noShell = true
	c.Warn(fmt.Sprintf("%s has no sh, so the copy is not verified", c.Container))
	return c.Container.isFolder(ctx, c.Remote)
}

func (c Container) canRun(ctx context.Context, command ...string) bool {
	return c.runChecked(ctx, command, nil, io.Discard) == nil
}

func (c Container) isFolderByTest(ctx context.Context, name string) (folder, exists bool, err error) {
	output, err := c.Run(ctx, []string{"test", "-d", name}, nil)
	if err != nil || output.Code == 0 {
		return true, true, err
	}
	output, err = c.Run(ctx, []string{"test", "-e", name}, nil)
	return false, output.Code == 0, err
}

// withFullNames puts the destination folder into each entry's name, so that tar creates it without mkdir. It also
// returns the folder in which tar must run.
func withFullNames(folder string, entries []entry) (string, []entry) {
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].name = strings.TrimPrefix(path.Join(folder, entries[i].name), "/")
	}
	if path.IsAbs(folder) {
		return "/", entries
	}
	return ".", entries
}

// receiveUnverified passes a command's output to consume, with no check that it arrived completely.
func (c Container) receiveUnverified(ctx context.Context, command []string, consume func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	content, sink := io.Pipe()
	defer func() { _ = content.Close() }()
	go func() { sink.CloseWithError(c.runChecked(ctx, command, nil, sink)) }()
	if err := consume(content); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, content)
	return err
}
