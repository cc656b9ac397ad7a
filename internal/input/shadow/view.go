package shadow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// PathForReading returns a path at which a program can read a file or a whole folder with the preview's changes. If the
// folder has changes, the result is a temporary merged copy (a "view") that also contains the targets of its links, and
// the files that its kustomizations and charts refer to.
func (s *Shadow) PathForReading(path string) (string, error) { return s.view(path, view{}) }

// PathForReadingWithLinks is like [Shadow.PathForReading], but keeps symbolic links as links, for a program that copies
// them without following them.
func (s *Shadow) PathForReadingWithLinks(path string) (string, error) {
	return s.view(path, view{keepsLinks: true})
}

// TemporaryCopy is like [Shadow.PathForReading], but always makes a temporary copy. It is for a program that leaves its
// own files in the folder it reads.
func (s *Shadow) TemporaryCopy(path string) (string, error) {
	if s == nil {
		return path, nil
	}
	if err := s.create(); err != nil {
		return "", err
	}
	return s.view(path, view{touched: true})
}

func (s *Shadow) view(path string, v view) (string, error) {
	return s.resolveForRead(path, true, func(d *disk, r resolvedPath) (string, error) {
		// The copy must keep the name that the user gave, because programs use it, as kubectl does for the key of
		// --from-file.
		name := filepath.Base(path)
		switch {
		case !r.isDir() && !r.differsFromDisk():
			return "", nil
		case !r.isDir() && (r.info == nil || len(r.missing) > 0 || name == filepath.Base(r.path)):
			return r.fullLocation(), nil
		}
		place := r.path
		if !r.isDir() {
			place = filepath.Join(filepath.Dir(r.path), name)
		}
		v.disk, v.touched, v.seen = d, v.touched || r.differsFromDisk(), map[string]bool{}
		if err := v.gather(place, r.entry, nil); !v.touched {
			return "", nil // Nothing here was changed, so the program reads the real path and reports any error itself.
		} else if err != nil {
			return "", err
		}
		folder, err := v.build()
		if strings.HasSuffix(path, "/") || name == "." {
			place += "/"
		}
		return folder + place, err
	})
}

// view collects the entries for a temporary merged copy of a folder.
type view struct {
	*disk
	keepsLinks bool

	items   []item
	seen    map[string]bool
	touched bool
	size    copyBudget
}

// item is an entry together with its place in the copy, which differs from its real path if it was reached through a
// link.
type item struct {
	place string
	entry
}

// referringFiles are the files that can refer to paths outside their folder, and reference matches such a path, as in
// "../base".
var (
	referringFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization", "Chart.yaml", "requirements.yaml"}
	reference      = lazy.Regexp(`(?m)(?:^|[\s"'=\[,]|file://)((?:\./)?\.\.(?:/[^\s"',\]}]*)?)`)
)

func references(content []byte) (names []string) {
	for _, match := range reference().FindAllSubmatch(content, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// gather adds an entry and everything below it to the view. above lists the parent folders, in order to detect link
// cycles.
func (v *view) gather(place string, e entry, above []string) error {
	v.touched = v.touched || e.hasShadowContent
	if v.seen[place] || e.info == nil || slices.Contains(above, e.path) {
		return nil
	}
	if e.isLink() && !v.keepsLinks {
		r, err := v.resolve(e.path, true)
		if v.touched = v.touched || r.differsFromDisk(); err != nil || len(r.missing) > 0 && !r.isDir() {
			return nil // A dangling link is left out.
		}
		return v.gather(place, r.entry, above)
	}
	v.seen[place] = true
	v.items = append(v.items, item{place, e})
	if err := v.size.spend(e); err != nil && (v.touched || v.size.entries > maxEntries) {
		return err
	}
	if !e.isDir() {
		return v.gatherReferences(place, e)
	}
	children, err := v.children(e)
	for _, child := range children {
		if err == nil {
			err = v.gather(filepath.Join(place, filepath.Base(child.path)), child, append(slices.Clip(above), e.path))
		}
	}
	return err
}

func (v *view) gatherReferences(place string, file entry) error {
	if v.keepsLinks || !slices.Contains(referringFiles, filepath.Base(place)) {
		return nil
	}
	content, err := os.ReadFile(file.location)
	for _, name := range references(content) {
		if r, unresolved := v.resolve(filepath.Dir(file.path)+"/"+name, true); err == nil && unresolved == nil {
			v.touched = v.touched || r.differsFromDisk()
			err = v.gather(filepath.Join(filepath.Dir(place), name), r.entry, nil)
		}
	}
	return err
}

func (v *view) build() (string, error) {
	folder, err := os.MkdirTemp(v.Dir, "view-")
	if err != nil {
		return "", err
	}
	v.mu.Lock()
	v.views = append(v.views, folder)
	v.mu.Unlock()
	for _, i := range v.items {
		if err := os.MkdirAll(filepath.Dir(folder+i.place), 0o700); err != nil {
			return "", err
		}
		if err := v.copy(i.entry, folder+i.place); err != nil && !errors.Is(err, errSpecialFile) {
			return "", err
		}
	}
	// Children come before their folder, because the folder's mode may make it read-only.
	for _, i := range slices.Backward(v.items) {
		if err := copyAttributes(i.info, folder+i.place, false); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return folder, v.giveToOwner(folder)
}
