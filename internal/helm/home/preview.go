package home

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// preview holds what tasks in check mode would have written to Helm's files, as values under names such as "updated".
type preview struct {
	state   *runfolder.SharedValues // what earlier tasks would have written; nil outside a playbook's preview
	updated bool                    // a task would have updated the repository indexes
}

// StartPreview stops the Home from writing the user's files. What it would have written is saved in state instead.
func (h *Home) StartPreview(state *runfolder.SharedValues) {
	h.preview = &preview{state: state}
	h.LoadPreviewValue("updated", &h.preview.updated)
}

// IsPreview reports whether the Home is in a preview, and so must not write the user's files.
func (h *Home) IsPreview() bool { return h.preview != nil }

func (h *Home) previewKey(name string) string {
	return "helm/" + h.Shadow.ReplaceWithRealPaths(h.Settings.RepositoryConfig) + "/" + name
}

// SavePreviewValue saves a value for the later tasks of a preview. In a real run it does nothing.
func (h *Home) SavePreviewValue(name string, value any) {
	if h.preview != nil {
		h.preview.state.Put(h.previewKey(name), value)
	}
}

// LoadPreviewValue loads a value that SavePreviewValue saved, and reports whether there was one.
func (h *Home) LoadPreviewValue(name string, into any) bool {
	return h.preview != nil && h.preview.state.Get(h.previewKey(name), into)
}

// PreviewValueNames lists the saved names that start with prefix, with the prefix removed.
func (h *Home) PreviewValueNames(prefix string) (names []string) {
	if h.preview == nil {
		return nil
	}
	prefix = h.previewKey(prefix)
	for _, key := range h.preview.state.Keys(prefix) {
		names = append(names, strings.TrimPrefix(key, prefix))
	}
	return names
}

// MarkIndexesStale records that a real run would have updated every repository's index by now.
func (h *Home) MarkIndexesStale() {
	h.preview.updated = true
	h.SavePreviewValue("updated", true)
}

// IndexesAreStale reports whether a real run would have updated the indexes, so that the preview must not use the
// cached ones.
func (h *Home) IndexesAreStale() bool { return h.preview != nil && h.preview.updated }
