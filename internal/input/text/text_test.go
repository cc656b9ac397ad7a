package text_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

func TestHowAFileIsDecoded(t *testing.T) {
	for name, c := range map[string]struct{ content, want, failure string }{
		"UTF-8 is unchanged":                    {content: "a: é\r\n", want: "a: é\r\n"},
		"a byte-order mark is dropped":          {content: "\ufeffa\n", want: "a\n"},
		"the marks of joined files are dropped": {content: "\ufeffa\n\ufeffb\n", want: "a\nb\n"},
		"UTF-16 with a mark is converted":       {content: "\xff\xfea\x00\n\x00", want: "a\n"},
		"UTF-16 without a mark is rejected":     {content: "a\x00\n\x00", failure: "file: line 1 is not valid UTF-8"},
		"Latin-1 is rejected, with its line":    {content: "a\n\xe9\n", failure: "file: line 2 is not valid UTF-8"},
		"a vault file is recognised": {
			content: "$ANSIBLE_VAULT;1.1;AES256\n", failure: "file: it is encrypted with Ansible Vault",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := text.ReadAsUTF8("file", strings.NewReader(c.content))
			Equal(t, "the content, and whether it failed", []any{string(got), err != nil}, []any{c.want, c.failure != ""})
			Contains(t, err, c.failure)
		})
	}
}

func TestDecryptedContentReplacesAFileOnDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	Must(t, os.WriteFile(path, []byte("on disk"), 0o600))
	for want, files := range map[string]text.DecryptedFiles{"on disk": nil, "decrypted": {path: []byte("decrypted")}} {
		got, err := files.ReadFile(path)
		Must(t, err)
		Equal(t, "the content", string(got), want)
	}
}

func TestAFileOverTheSizeLimitIsRejected(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	Must(t, os.WriteFile(path, nil, 0o600))
	Must(t, os.Truncate(path, text.MaxSize+1))
	_, err := text.DecryptedFiles(nil).ReadFile(path)
	Equal(t, "whether it is too large", errors.Is(err, text.ErrTooLarge), true)
}

func TestHowAPathIsExpanded(t *testing.T) {
	t.Setenv("HOME", "/home/a")
	t.Setenv("FOLDER", "b")
	for name, c := range map[string]struct{ path, want string }{
		"a leading tilde is the home folder": {"~/file", "/home/a/file"},
		"a later tilde stays":                {"a/~/file", "a/~/file"},
		"an unknown user stays":              {"~no-such-user/file", "~no-such-user/file"},
		"a variable has either spelling":     {"$FOLDER/${FOLDER}c", "b/bc"},
		"an unset variable stays":            {"$NO_SUCH_VARIABLE/file", "$NO_SUCH_VARIABLE/file"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, "the path", text.ExpandPath(c.path), c.want) })
	}
}

func TestConcurrentEditsUnderTheLockLoseNothing(t *testing.T) {
	const editors = 8
	path := filepath.Join(t.TempDir(), "file")
	Must(t, os.WriteFile(path, nil, 0o600))
	failures := make([]error, editors)
	var running sync.WaitGroup
	for i := range editors {
		running.Go(func() {
			unlock, err := text.LockFolderOf(path)
			if failures[i] = err; err != nil {
				return
			}
			defer unlock()
			content, err := os.ReadFile(path)
			failures[i] = errors.Join(err, text.WriteFile(path, append(content, 'x'), 0o600))
		})
	}
	running.Wait()
	content, err := os.ReadFile(path)
	Must(t, errors.Join(append(failures, err)...))
	Equal(t, "the number of edits", len(content), editors)
}
