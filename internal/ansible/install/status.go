package install

import (
	"path/filepath"

	"github.com/hawser-k8s/hawser/internal/process/version"
)

// PrintWhichCollectionIsUsed prints which kubernetes.core Ansible would use for a playbook in the given folder, and
// why. It reports whether that is a working drop-in.
func PrintWhichCollectionIsUsed(folders []SearchFolder, here string, say func(string, ...any)) (inForce bool) {
	beside := SearchFolder{filepath.Join(here, "collections"), "in the collections folder beside the playbook"}
	folders = append([]SearchFolder{beside}, folders...)
	copies := foldersWithCollection(folders, "kubernetes", "core")
	if len(copies) == 0 {
		say("The drop-in is not in force: Ansible finds no kubernetes.core; run 'hawser collection install --drop-in'")
		for _, folder := range folders {
			say("Searched %s, %s", folder.Root, folder.Reason)
		}
		return false
	}
	first := CollectionsFolder{Root: copies[0].Root, Printf: say}
	inForce = first.printVerdict(copies[0].Reason, foldersWithCollection(folders, "hawser", "k8s"))
	say("Ansible uses %s, the first that it finds: %s", first.kubernetesCoreFolder(), copies[0].Reason)
	for _, folder := range copies[1:] {
		later := CollectionsFolder{Root: folder.Root}
		say("It hides %s in %s, %s", later.title(), later.kubernetesCoreFolder(), folder.Reason)
	}
	if inForce {
		first.describeLinks()
		first.warnOfCopiesBelow(here)
	}
	return inForce
}

// foldersWithCollection returns the search folders in which a collection is installed, without duplicates.
func foldersWithCollection(folders []SearchFolder, namespace, name string) (found []SearchFolder) {
	for _, folder := range folders {
		if isFolder(CollectionsFolder{Root: folder.Root}.folder(namespace, name)) && indexOfFolder(found, folder.Root) < 0 {
			found = append(found, folder)
		}
	}
	return found
}

func (t CollectionsFolder) title() string {
	if t.HasDropIn() {
		return "a drop-in"
	}
	return nameWithVersion("the real kubernetes.core", t.kubernetesCoreFolder())
}

// printVerdict prints and reports whether this target's kubernetes.core routes tasks to Hawser. why is the reason that
// Ansible searches this target, and hawsers are the search folders in which hawser.k8s is installed.
func (t CollectionsFolder) printVerdict(why string, hawsers []SearchFolder) bool {
	if !t.HasDropIn() {
		advice := t.installAdvice()
		if why == reasonPythonPackages { // Ansible searches Python's packages last, so the default folder will do.
			advice = "run 'hawser collection install --drop-in'"
		}
		t.Printf("The drop-in is not in force: tasks go to %s; %s", t.title(), advice)
		return false
	}
	if len(hawsers) == 0 {
		t.Printf("The drop-in is not in force: Ansible does not find hawser.k8s, to which it routes; %s", t.installAdvice())
		return false
	}
	hawser := CollectionsFolder{Root: hawsers[0].Root}
	folder := hawser.folder("hawser", "k8s")
	t.Printf("The drop-in is in force: tasks go to %s in %s", nameWithVersion("hawser.k8s", folder), folder)
	if installedVersion(folder) != version.Number {
		t.Printf("Warning: this hawser is %s; to use it in playbooks, %s", version.Number, hawser.installAdvice())
	}
	return true
}

func (t CollectionsFolder) describeLinks() {
	switch real := linkedCopy(t.kubernetesCoreFolder()); {
	case !exists(filepath.Join(t.kubernetesCoreFolder(), "plugins")):
		t.Printf("Warning: this drop-in is from 0.1.0, and breaks what imports kubernetes.core's Python; %s", t.installAdvice())
	case real == "":
		t.Printf("It links to no real kubernetes.core, so nothing can import kubernetes.core's Python")
	case !isFolder(filepath.Join(real, "plugins")):
		t.Printf("Warning: the real kubernetes.core in %s has gone, so nothing can import its Python; %s", real, t.installAdvice())
	default:
		t.Printf("It links to the real %s in %s, for what imports its Python", nameWithVersion("kubernetes.core", real), real)
	}
}

func (t CollectionsFolder) warnOfCopiesBelow(here string) {
	for _, root := range readProject(here).collections {
		if other := (CollectionsFolder{Root: root}); other.hasRealCopy() {
			t.Printf("Warning: playbooks in %s use the real kubernetes.core beside them; %s", filepath.Dir(root), other.installAdvice())
		}
	}
}
