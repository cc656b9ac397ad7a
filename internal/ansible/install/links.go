package install

import (
	"os"
	"path/filepath"
	"strings"
)

// findRealCopy returns the folder of the real kubernetes.core to link to, or "".
func (t CollectionsFolder) findRealCopy(folders []SearchFolder) string {
	for _, candidate := range append([]SearchFolder{{Root: t.Root}}, folders...) {
		folder := CollectionsFolder{Root: candidate.Root}.realCopy()
		if isFolder(filepath.Join(folder, "plugins")) {
			return folder
		}
	}
	return ""
}

// realCopy returns the folder in which this target's real kubernetes.core would be: its usual place, or where it was
// last set aside. The folder may not exist.
func (t CollectionsFolder) realCopy() string {
	if exists(t.kubernetesCoreFolder()) && !t.HasDropIn() {
		return t.kubernetesCoreFolder()
	}
	aside := t.setAsidePath(t.timesSetAside())
	if link, err := os.Readlink(aside); err == nil && !filepath.IsAbs(link) {
		return filepath.Join(filepath.Dir(t.kubernetesCoreFolder()), link) // The relative link was made before it was moved aside.
	}
	return aside
}

// linkPlugins makes the drop-in link to each plugin folder of the real kubernetes.core. Modules get a link each, so
// that Hawser's own modules can be added to the same folder.
func (t CollectionsFolder) linkPlugins(real, staged string) error {
	if real == "" {
		return nil
	}
	for _, folder := range []string{"plugins", "plugins/modules"} {
		from, to := filepath.Join(real, folder), filepath.Join(staged, folder)
		if err := os.Mkdir(to, 0o755); err != nil {
			return err
		}
		for _, name := range entries(from) {
			if name == "modules" || name == "__pycache__" || isDangling(filepath.Join(from, name)) {
				continue
			}
			if err := t.link(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// link creates a symbolic link. A link that stays inside this CollectionsFolder is relative, so that a project's
// collections folder can be moved.
func (t CollectionsFolder) link(target, name string) error {
	root, _ := filepath.EvalSymlinks(t.Root)
	folder, _ := filepath.EvalSymlinks(filepath.Dir(name))
	within, inside := strings.CutPrefix(target, t.Root+string(filepath.Separator))
	if relative, err := filepath.Rel(folder, filepath.Join(root, within)); inside && err == nil {
		target = relative
	}
	return os.Symlink(target, name)
}

func isDangling(path string) bool {
	_, err := os.Stat(path)
	return err != nil && exists(path)
}

// linkedCopy returns the folder of the real kubernetes.core that a drop-in links to, or "".
func linkedCopy(dropIn string) string {
	plugins, _ := filepath.EvalSymlinks(filepath.Join(dropIn, "plugins"))
	target, err := os.Readlink(filepath.Join(plugins, "module_utils"))
	if plugins == "" || err != nil {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(plugins, target)
	}
	return filepath.Dir(filepath.Dir(target))
}
