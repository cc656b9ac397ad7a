package repository

import (
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

const previewPrefix = "repository/"

// Remember notes that a preview would have added a repository or, with a nil entry, removed it.
func Remember(h *home.Home, name string, entry *repo.Entry) { h.Remember(previewPrefix+name, entry) }

// IsRemembered reports whether an earlier task of a preview would have added or removed a repository.
func IsRemembered(h *home.Home, name string) bool { return h.Recall(previewPrefix+name, new(any)) }

// withRemembered gives a file the repositories that it would have by now.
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
