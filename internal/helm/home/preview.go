package home

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// preview stands in for Helm's files where a task in check mode would have written them.
type preview struct {
	state   *runfolder.RunState // what earlier tasks would have written; nil outside a playbook's preview
	updated bool                // the indexes would have been downloaded again
}

// Preview makes the Home write none of the user's files, and remember in a state what it would have.
func (h *Home) Preview(state *runfolder.RunState) {
	h.preview = &preview{state: state}
	h.Recall("updated", &h.preview.updated)
}

// IsPreview reports whether the user's files must be left alone.
func (h *Home) IsPreview() bool { return h.preview != nil }

func (h *Home) previewKey(name string) string {
	return "helm/" + h.Shadow.RealPaths(h.Settings.RepositoryConfig) + "/" + name
}

// Remember keeps a value for the later tasks of a preview. In a real run it does nothing.
func (h *Home) Remember(name string, value any) {
	if h.preview != nil {
		h.preview.state.Put(h.previewKey(name), value)
	}
}

// Recall reads a value that Remember kept, and reports whether there is one.
func (h *Home) Recall(name string, into any) bool {
	return h.preview != nil && h.preview.state.Get(h.previewKey(name), into)
}

// Remembered lists the names that begin with a prefix, each without that prefix.
func (h *Home) Remembered(prefix string) (names []string) {
	if h.preview == nil {
		return nil
	}
	prefix = h.previewKey(prefix)
	for _, key := range h.preview.state.Keys(prefix) {
		names = append(names, strings.TrimPrefix(key, prefix))
	}
	return names
}

// MarkIndexesStale notes that a real run would have downloaded every repository's index by now.
func (h *Home) MarkIndexesStale() {
	h.preview.updated = true
	h.Remember("updated", true)
}

// IndexesAreStale reports whether a preview must not trust the cached indexes.
func (h *Home) IndexesAreStale() bool { return h.preview != nil && h.preview.updated }
