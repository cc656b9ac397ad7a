package install

import (
	"fmt"
	"path/filepath"
	"strconv"
)

// setAsideFolder holds the real kubernetes.core while the drop-in takes its place. It lies beside ansible_collections,
// where Ansible does not look.
const setAsideFolder = "hawser-set-aside"

func (t CollectionsFolder) setRealCopyAside() error {
	if !exists(t.kubernetesCoreFolder()) || t.HasDropIn() {
		return nil
	}
	aside := t.setAsidePath(t.timesSetAside() + 1)
	if err := move(t.kubernetesCoreFolder(), aside); err != nil {
		return fmt.Errorf("cannot set kubernetes.core aside: %w", err)
	}
	t.Printf("Set kubernetes.core aside in %s; 'hawser collection uninstall' puts it back", aside)
	return nil
}

func (t CollectionsFolder) putRealCopyBack() error {
	if times := t.timesSetAside(); times > 0 && !exists(t.kubernetesCoreFolder()) {
		if err := move(t.setAsidePath(times), t.kubernetesCoreFolder()); err != nil {
			return fmt.Errorf("cannot put kubernetes.core back: %w", err)
		}
		t.Printf("Put kubernetes.core back in %s", t.kubernetesCoreFolder())
	}
	if t.timesSetAside() > 0 {
		t.Printf("Older copies of kubernetes.core remain in %s", filepath.Join(t.Root, setAsideFolder))
	}
	return nil
}

// setAsidePath returns the folder of the nth copy that was set aside. There can be several, because ansible-galaxy may
// install kubernetes.core again over the drop-in.
func (t CollectionsFolder) setAsidePath(number int) string {
	return filepath.Join(t.Root, setAsideFolder, "kubernetes.core-"+strconv.Itoa(number))
}

func (t CollectionsFolder) timesSetAside() int {
	times := 0
	for exists(t.setAsidePath(times + 1)) {
		times++
	}
	return times
}
