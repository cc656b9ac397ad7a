package runfolder

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func put(t *testing.T, f *Folder, key string, value any) map[string][]byte {
	state, err := f.ReadAndLock(t.Context(), "b")
	Must(t, err)
	state.Put(key, value)
	additions, err := f.Close()
	Must(t, err)
	return additions
}

func TestTheLatestValueCountsAndNothingIsReadable(t *testing.T) {
	f := &Folder{Path: t.TempDir(), Key: []byte("key")}
	for _, pair := range [][2]string{{"a/1", "first"}, {"a/\n\x00", "odd"}, {"b", "other"}, {"a/1", "password"}} {
		put(t, f, pair[0], pair[1])
	}
	state, err := f.ReadSharedValues(t.Context(), "b")
	Must(t, err)
	var latest, odd string
	found := []bool{state.Get("a/1", &latest), state.Get("a/\n\x00", &odd), state.Get("c", new(string))}
	Equal(t, "values", []any{found, latest, odd, len(state.Keys("a/"))}, []any{[]bool{true, true, false}, "password", "odd", 2})
	content, err := os.ReadFile(filepath.Join(f.Path, "b"))
	Must(t, err)
	Lacks(t, string(content), "password", "a/1")

	for name, c := range map[string]struct {
		key     string
		content []byte
	}{"another key": {"other", content}, "cut short": {"key", content[:len(content)-1]}, "junk": {"key", bytes.Repeat([]byte{255}, 9)}} {
		t.Run(name, func(t *testing.T) {
			Must(t, os.WriteFile(filepath.Join(f.Path, "b"), c.content, 0o600))
			_, err := (&Folder{Path: f.Path, Key: []byte(c.key)}).ReadSharedValues(t.Context(), "b")
			Contains(t, errors.Join(errors.New(name), err), "damaged")
		})
	}
}

func TestTasksTakeTurns(t *testing.T) {
	path := t.TempDir()
	var tasks sync.WaitGroup
	count := func() (n int) {
		f := &Folder{Path: path, Key: []byte("key")}
		state, _ := f.ReadAndLock(context.Background(), "b")
		state.Get("n", &n)
		state.Put("n", n+1)
		_, _ = f.Close()
		return n
	}
	for range 20 {
		tasks.Go(func() { count() })
	}
	tasks.Wait()
	Equal(t, "turns", count(), 20)
}

func TestAManagedHostAsksForAStateAndReturnsWhatItAdds(t *testing.T) {
	_, err := (&Folder{}).ReadSharedValues(t.Context(), "b")
	Equal(t, "the error", err, &MissingFileError{"b"})
	key := bytes.Repeat([]byte{1}, 32)
	additions := put(t, &Folder{SentFiles: map[string]FileSentToHost{"b": {Key: key}}}, "k", true)
	state, err := (&Folder{SentFiles: map[string]FileSentToHost{"b": {key, additions["b"]}}}).ReadSharedValues(t.Context(), "b")
	Must(t, err)
	Equal(t, "keys", state.Keys(""), []string{"k"})
}
