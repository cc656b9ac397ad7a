package module

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

// ShadowPathPlugin maps paths into a preview's shadow, so that the collection can give them to Ansible's own file modules
// and lookups.
var ShadowPathPlugin = task.Plugin{Kind: task.Internal, Name: "shadow", New: func() task.Runner { return shadowRunner{} }}

type shadowRunner struct{}

// pathRequest asks which path to use instead of a real path. Its Use is a [shadow.WriteMode] for a write, or one of the
// kinds of read that the ask method lists.
type pathRequest struct {
	Path string `json:"path"`
	Use  string `json:"use"`
	// Inside is the name of the file to write if the path turns out to be a folder, as with the copy module's dest.
	Inside string `json:"inside"`
}

type pathResponse struct {
	// Given is the original path with ~ and variables expanded, as a module's result would show it.
	Given string   `json:"given"`
	Path  string   `json:"path"`
	Paths []string `json:"paths"`
	// Unsafe is the reason why writes to the path cannot be redirected to the shadow. Path is then only for reading.
	Unsafe string         `json:"unsafe"`
	Stat   map[string]any `json:"stat,omitempty"`
}

func (shadowRunner) Declare(*option.Set) {}

func (shadowRunner) Run(_ context.Context, t *task.Task) (task.Result, error) {
	var questions []pathRequest
	if err := json.Unmarshal(t.Call, &questions); err != nil {
		return nil, err
	}
	// The merged views of folders must not be removed at the end of this request, because Ansible reads them
	// afterwards.
	s := t.Run.Shadow.WithoutChangeTracking()
	answers := make([]pathResponse, len(questions))
	for i, q := range questions {
		a := &answers[i]
		a.Given = text.ExpandPath(q.Path)
		if err := q.resolve(s, a); err != nil {
			a.Unsafe = err.Error()
			if a.Path, err = s.PathForStat(a.Given, false); err != nil {
				a.Path = a.Given
			}
		}
	}
	return task.Result{"answers": answers, "written": s.WrittenFiles()}, nil
}

func (q pathRequest) resolve(s *shadow.Shadow, a *pathResponse) (err error) {
	switch q.Use {
	case "read":
		a.Path, err = s.PathForReading(a.Given)
	case "read with links":
		a.Path, err = s.PathForReadingWithLinks(a.Given)
	case "locate", "locate link":
		a.Path, err = s.PathForStat(a.Given, q.Use == "locate")
	case "stat", "stat link":
		a.Stat, err = statOf(s, a.Given, q.Use == "stat")
	case "layers":
		a.Paths, err = s.OverlaidFolders(a.Given)
	case "glob":
		a.Paths = s.Glob(a.Given)
	case "names":
		entries, _ := s.ReadDir(a.Given) // The module itself reports a folder that cannot be read.
		for _, e := range entries {
			a.Paths = append(a.Paths, e.Name())
		}
	case "temporary folder":
		a.Path, err = s.PathForWriting(os.TempDir(), shadow.Folder)
	case "scratch":
		if a.Path, err = s.PathForWriting(os.TempDir(), shadow.Folder); err == nil {
			a.Path, err = os.MkdirTemp(a.Path, "hawser-scratch-")
		}
	case "if shadowed":
		a.Path, err = s.PathForWritingIfShadowed(a.Given)
	case "checkout":
		if a.Path, err = s.PathForWriting(a.Given, shadow.Checkout); err == nil {
			err = shadow.CheckGitCheckoutIsSafe(a.Path)
		}
	case string(shadow.File), string(shadow.Folder), string(shadow.Tree), string(shadow.Link), string(shadow.Removal):
		a.Path, err = q.write(s, a.Given)
	default:
		err = fmt.Errorf("a path cannot have the use %q", q.Use)
	}
	return err
}

func (q pathRequest) write(s *shadow.Shadow, path string) (string, error) {
	if info, err := s.Stat(path, true); q.Inside == "" || !strings.HasSuffix(path, "/") && (err != nil || !info.IsDir()) {
		return s.PathForWriting(path, shadow.WriteMode(q.Use))
	}
	if _, err := s.PathForWriting(path+"/"+q.Inside, shadow.WriteMode(q.Use)); err != nil {
		return "", err
	}
	return s.WithoutChangeTracking().PathForWriting(path, shadow.Folder)
}

// statOf returns the part of the stat module's result that Ansible's copy, assemble and unarchive actions use. Running
// the real module would take longer than the rest of the task.
func statOf(s *shadow.Shadow, path string, follow bool) (map[string]any, error) {
	info, err := s.Stat(path, follow)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]any{"exists": false}, nil
	} else if err != nil {
		return nil, err
	}
	stat := map[string]any{"exists": true, "isdir": info.IsDir(), "islnk": info.Mode()&fs.ModeSymlink != 0}
	located, err := s.PathForStat(path, true)
	if target, dangling := filepath.EvalSymlinks(located); stat["islnk"] == true && dangling == nil {
		stat["lnk_source"] = s.ReplaceWithRealPaths(target)
	}
	if err != nil || !info.Mode().IsRegular() {
		return stat, err
	}
	file, err := os.Open(located)
	if err != nil {
		return stat, nil // The stat module gives no checksum for an unreadable file either.
	}
	defer func() { _ = file.Close() }()
	sum := sha1.New()
	_, err = io.Copy(sum, file)
	stat["checksum"] = hex.EncodeToString(sum.Sum(nil))
	return stat, err
}
