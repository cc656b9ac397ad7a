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

// Read returns the path at which a program can read a file or a whole folder. If the shadow has changed a folder,
// that is a view: a copy of the folder, of what its links lead to, and of what its kustomizations and charts refer to.
func (s *Shadow) Read(path string) (string, error) { return s.view(path, view{}) }

// ReadWithLinks is [Shadow.Read] for a program that copies links as they are.
func (s *Shadow) ReadWithLinks(path string) (string, error) {
	return s.view(path, view{keepsLinks: true})
}

// Copy is [Shadow.Read] for a program that leaves files of its own in a folder, which nothing else needs. It always makes a view.
func (s *Shadow) Copy(path string) (string, error) {
	if s == nil {
		return path, nil
	}
	if err := s.create(); err != nil {
		return "", err
	}
	return s.view(path, view{touched: true})
}

func (s *Shadow) view(path string, v view) (string, error) {
	return s.reading(path, true, func(d *disk, r route) (string, error) {
		// Programs use a file's name, as kubectl does for the key of --from-file.
		name := filepath.Base(path)
		switch {
		case !r.isDir() && !r.isTouched():
			return "", nil
		case !r.isDir() && (r.info == nil || len(r.missing) > 0 || name == filepath.Base(r.path)):
			return r.location(), nil
		}
		place := r.path
		if !r.isDir() {
			place = filepath.Join(filepath.Dir(r.path), name)
		}
		v.disk, v.touched, v.seen = d, v.touched || r.isTouched(), map[string]bool{}
		if err := v.gather(place, r.entry, nil); !v.touched {
			return "", nil // The reader meets any error for itself.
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

// view gathers what a reader of a folder may meet.
type view struct {
	*disk
	keepsLinks bool

	items   []item
	seen    map[string]bool
	touched bool
	size    budget
}

// item is an entry at its place in a view. That differs from its path if a link leads to it.
type item struct {
	place string
	entry
}

// referringFiles name files outside their folder, and reference matches such a name in them.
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

// gather takes the folders above an entry, by which it tells a link that leads in a circle.
func (v *view) gather(place string, e entry, above []string) error {
	v.touched = v.touched || e.touched
	if v.seen[place] || e.info == nil || slices.Contains(above, e.path) {
		return nil
	}
	if e.isLink() && !v.keepsLinks {
		r, err := v.resolve(e.path, true)
		if v.touched = v.touched || r.isTouched(); err != nil || len(r.missing) > 0 && !r.isDir() {
			return nil // The link leads nowhere.
		}
		return v.gather(place, r.entry, above)
	}
	v.seen[place] = true
	v.items = append(v.items, item{place, e})
	if err := v.size.spend(e); err != nil && (v.touched || v.size.entries > mostEntries) {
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
	content, err := os.ReadFile(file.at)
	for _, name := range references(content) {
		if r, unresolved := v.resolve(filepath.Dir(file.path)+"/"+name, true); err == nil && unresolved == nil {
			v.touched = v.touched || r.isTouched()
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
	for _, i := range slices.Backward(v.items) { // A folder that may not be written gets its mode after its entries.
		if err := copyAttributes(i.info, folder+i.place, false); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return folder, v.giveToOwner(folder)
}
