package run

import (
	"context"
	"io/fs"
	"os"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// OpenForPods returns the Store in which a task that works in a container looks for its pod. That is the preview
// wherever reads see its writes. A task that then finds a live pod still waits for it as usual.
func (c *Call) OpenForPods(ctx context.Context, config *cluster.Config, warn func(string)) (*store.Store, error) {
	use, assumed := c.Use, c.assumed
	defer func() { c.Use, c.assumed = use, assumed }()
	if c.Preview == previewAll && c.hasState() {
		c.Use = Reads
	}
	return c.Open(ctx, config, warn)
}

// EndUntilLoop ends the task's until loop in a preview whose reads see its writes.
func (c *Call) EndUntilLoop() { c.assumed = c.assumed || c.Preview == previewAll }

// NewPodIdentifiers returns the words by which a command could choose a pod that only the preview has, in any of its clusters.
// It is for an engine on the controller.
func (s Settings) NewPodIdentifiers(ctx context.Context, namespaces []string) (words []string, err error) {
	if s.Folder == nil || s.Folder.Path == "" {
		return nil, nil
	}
	paths, _ := fs.Glob(os.DirFS(s.Folder.Path), "preview-*") // The pattern is well formed.
	for _, name := range paths {
		shared, err := s.Folder.Read(ctx, name)
		if err != nil {
			return nil, err
		}
		words = append(words, preview.NewMemory(shared).NewPodIdentifiers(namespaces)...)
	}
	return words, nil
}
