package runfolder

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func appendRecord(t *testing.T, f *Folder, label, record string) (unsent []byte) {
	w, err := f.OpenJournal(label)
	Must(t, err)
	Must(t, w.Append([]byte(record)))
	unsent, err = w.Close()
	Must(t, err)
	return unsent
}

func TestALineThatIsCutShortSpoilsNoOther(t *testing.T) {
	f := &Folder{Path: t.TempDir(), Key: []byte("key")}
	path := filepath.Join(f.Path, journalName)
	appendRecord(t, f, "a", "first password")
	appendRecord(t, f, "b", "cut short")
	content, err := os.ReadFile(path)
	Must(t, err)
	Lacks(t, string(content), "password")

	host := &Folder{SentFiles: map[string]FileSentToHost{journalName: {Key: f.keyOf("journal c")}}}
	Must(t, os.WriteFile(path, append(content[:len(content)-9], appendRecord(t, host, "c", "from a host")...), 0o600))
	records, damaged, err := f.ReadJournal()
	Must(t, err)
	Equal(t, "records, and damaged lines", []any{records, damaged}, []any{[][]byte{[]byte("first password"), []byte("from a host")}, 1})
}

func TestAReaderWaitsForTheWriters(t *testing.T) {
	f := &Folder{Path: t.TempDir(), Key: []byte("key")}
	w, err := f.OpenJournal("a")
	Must(t, err)
	Equal(t, "while one is open", f.AwaitJournalWriters(10*time.Millisecond), false)
	_, err = w.Close()
	Must(t, err)
	Equal(t, "after it has closed", f.AwaitJournalWriters(time.Minute), true)
}

func TestAShardedStateIsSavedAtOnceAndFailsClosed(t *testing.T) {
	path := t.TempDir()
	open := func() *ShardedValues { return (&Folder{Path: path, Key: []byte("key")}).OpenSharded(t.Context(), "s") }
	first := open()
	first.Put("a", true)
	Must(t, first.Save())
	Equal(t, "found by itself and by another task", []bool{first.Get("a", new(bool)), open().Get("a", new(bool))}, []bool{true, true})

	files, err := filepath.Glob(filepath.Join(path, "s-*"))
	Must(t, err)
	Must(t, os.WriteFile(files[0], []byte("junk!"), 0o600))
	damaged := open()
	damaged.Get("a", new(bool))
	Contains(t, damaged.Save(), "damaged")
}
