package repository

import (
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

const previewPrefix = "repository/"

// RecordPreviewedChange records that a preview would have added a repository, or removed it if entry is nil.
func RecordPreviewedChange(h *home.Home, name string, entry *repo.Entry) {
	h.SavePreviewValue(previewPrefix+name, entry)
}

// HasPreviewedChange reports whether an earlier task of the preview would have added or removed the repository.
func HasPreviewedChange(h *home.Home, name string) bool {
	return h.LoadPreviewValue(previewPrefix+name, new(any))
}

// withRemembered applies the previewed additions and removals to a repositories file in memory.
func withRemembered(h *home.Home, file *repo.File) *repo.File {
	for _, name := range h.PreviewValueNames(previewPrefix) {
		var entry *repo.Entry
		h.LoadPreviewValue(previewPrefix+name, &entry)
		if entry == nil {
			file.Remove(name)
		} else {
			file.Update(entry)
		}
	}
	return file
}
