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

// Disk is the state of some folders: for each path its mode, owner, time and content.
type Disk map[string]string

// ReadDisk leaves out what Ansible and the engine keep for themselves: Ansible's folder and the engine's cache.
func ReadDisk(t testing.TB, folders ...string) Disk {
	t.Helper()
	disk := Disk{}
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

// Differences names each path that is not the same in two states.
func (d Disk) Differences(later Disk) []string {
	paths := slices.Concat(slices.Collect(maps.Keys(d)), slices.Collect(maps.Keys(later)))
	slices.Sort(paths)
	return append([]string{}, slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return d[path] == later[path] })...)
}
