package repository

import (
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

const previewPrefix = "repository/"

// Remember records that a preview would have added a repository, or removed it if entry is nil.
func Remember(h *home.Home, name string, entry *repo.Entry) { h.Remember(previewPrefix+name, entry) }

// IsRemembered reports whether an earlier task of the preview would have added or removed the repository.
func IsRemembered(h *home.Home, name string) bool { return h.Recall(previewPrefix+name, new(any)) }

// withRemembered applies the previewed additions and removals to a repositories file in memory.
func withRemembered(h *home.Home, file *repo.File) *repo.File {
	for _, name := range h.Remembered(previewPrefix) {
		var entry *repo.Entry
		h.Recall(previewPrefix+name, &entry)
		if entry == nil {
			file.Remove(name)
		} else {
			file.Update(entry)
		}
	}
	return file
}
