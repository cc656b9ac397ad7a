package testenv

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// DiskSnapshot is a snapshot of some folders. It maps each path to its mode, owner, modification time and checksum.
type DiskSnapshot map[string]string

// SnapshotDisk takes a snapshot of folders. It skips Ansible's temporary folder and the engine's cache, which any run may
// change.
func SnapshotDisk(t testing.TB, folders ...string) DiskSnapshot {
	t.Helper()
	disk := DiskSnapshot{}
	for _, folder := range folders {
		Must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			if info.Name() == ".ansible" || strings.HasSuffix(path, ".cache/hawser") || info.Name() == "hawser-65534" {
				return filepath.SkipDir
			}
			owner, _ := info.Sys().(*syscall.Stat_t)
			disk[path] = fmt.Sprint(info.Mode(), " ", owner.Uid, ":", owner.Gid)
			if target, err := os.Readlink(path); err == nil {
				disk[path] += " -> " + target
			} else if info.Mode().IsRegular() {
				content, err := os.ReadFile(path)
				disk[path] += fmt.Sprintf(" %d %x %v", info.ModTime().UnixNano(), sha256.Sum256(content), err)
			}
			return nil
		}))
	}
	return disk
}

// Differences returns the paths that were added, removed or changed in a later snapshot.
func (d DiskSnapshot) Differences(later DiskSnapshot) []string {
	paths := slices.Concat(slices.Collect(maps.Keys(d)), slices.Collect(maps.Keys(later)))
	slices.Sort(paths)
	return append([]string{}, slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return d[path] == later[path] })...)
}
