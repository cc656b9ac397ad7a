package install

import (
	"path/filepath"
	"slices"
)

// WarnOfProblems warns of anything that would keep the installation from working for the playbooks in and below the given
// folder, such as another kubernetes.core that Ansible finds first.
func (t CollectionsFolder) WarnOfProblems(folders []SearchFolder, here string) {
	var earlier []SearchFolder
	if at := indexOfFolder(folders, t.Root); at >= 0 {
		earlier = folders[:at]
	} else {
		t.Printf("Warning: %s is not on Ansible's collections path; "+
			"set ANSIBLE_COLLECTIONS_PATH=%s, unless it is the collections folder beside your playbook", t.Root, t.Root)
	}
	if sameFolder(t.Root, filepath.Join(here, "collections")) {
		earlier = nil // Ansible searches the collections folder beside a playbook before any other.
	}
	if !t.HasDropIn() {
		return
	}
	p := readProject(here)
	for _, root := range distinctRoots(p.collections, earlier) {
		if other := (CollectionsFolder{Root: root}); other.hasRealCopy() {
			t.Printf("Warning: the kubernetes.core in %s comes first, so it wins over the drop-in; %s",
				other.kubernetesCoreFolder(), other.installAdvice())
		}
	}
	if p.incomplete {
		t.Printf("Warning: %s has too many folders to search them all; run 'hawser collection status' in your project's folder", here)
	}
	t.warnOfImporters(append(importingCollections(distinctRoots(append(p.collections, t.Root), folders)), p.importers...))
}

func (t CollectionsFolder) hasRealCopy() bool {
	return isFolder(t.kubernetesCoreFolder()) && !t.HasDropIn()
}

func (t CollectionsFolder) installAdvice() string {
	return "run 'hawser collection install --drop-in --path " + t.Root + "'"
}

func (t CollectionsFolder) warnOfImporters(names []string) {
	for _, name := range names {
		if linkedCopy(t.kubernetesCoreFolder()) != "" {
			t.Printf("%s imports kubernetes.core's Python, so keep the real copy and its Python packages", name)
		} else {
			t.Printf("Warning: %s imports kubernetes.core's Python, and there is no real copy; "+
				"run 'ansible-galaxy collection install --force kubernetes.core', then install the drop-in again", name)
		}
	}
}

func importingCollections(roots []string) (names []string) {
	for _, root := range roots {
		for _, namespace := range entries(filepath.Join(root, "ansible_collections")) {
			for _, collection := range entries(filepath.Join(root, "ansible_collections", namespace)) {
				name := namespace + "." + collection
				folder := CollectionsFolder{Root: root}.folder(namespace, collection)
				if name != "kubernetes.core" && len(importers(filepath.Join(folder, "plugins"))) > 0 {
					names = append(names, name+" ("+folder+")")
				}
			}
		}
	}
	return names
}

// distinctRoots returns the given roots and the roots of the search folders, sorted and without duplicates.
func distinctRoots(roots []string, folders []SearchFolder) []string {
	roots = slices.Clone(roots)
	for _, folder := range folders {
		roots = append(roots, folder.Root)
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}
