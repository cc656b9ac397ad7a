package text_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

func TestWriteFileThroughALink(t *testing.T) {
	me, oldOwner := os.Getuid(), os.Getuid()
	if me == 0 {
		oldOwner = 12345
	}
	for name, c := range map[string]struct {
		keep  []text.PreservedAttribute
		mode  fs.FileMode
		owner int
	}{
		"keeps nothing":   {nil, 0o600, me},
		"keeps the mode":  {[]text.PreservedAttribute{text.KeepMode}, 0o640, me},
		"keeps the owner": {[]text.PreservedAttribute{text.KeepOwner}, 0o600, oldOwner},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			file, link := WriteFile(t, dir, "file", "old"), filepath.Join(dir, "link")
			Must(t, os.Chmod(file, 0o640))
			Must(t, os.Chown(file, oldOwner, -1))
			Must(t, os.Symlink(file, link))

			Must(t, text.WriteFile(link, []byte("new"), 0o600, c.keep...))

			content, _ := os.ReadFile(file)
			Equal(t, "content", string(content), "new")
			info, err := os.Stat(file)
			Must(t, err)
			Equal(t, "mode", info.Mode(), c.mode)
			Equal(t, "owner", info.Sys().(*syscall.Stat_t).Uid, c.owner)
			entries, _ := os.ReadDir(dir)
			Equal(t, "files in the folder", len(entries), 2)
		})
	}
}

func TestWriteFileMakesANewFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new")
	Must(t, text.WriteFile(path, nil, 0o644, text.KeepMode, text.KeepOwner))
	info, err := os.Stat(path)
	Must(t, err)
	Equal(t, "mode", info.Mode(), 0o644)
	Contains(t, text.WriteFile(path+"-folder/file", nil, 0o600), "new-folder/file: no such file")
}
