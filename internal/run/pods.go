package run

import (
	"context"
	"io/fs"
	"os"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// OpenStoreForPodAccess returns the Store in which a task such as k8s_exec looks for its pod. With HAWSER_PREVIEW=all
// it shows previewed writes. A task that finds a live pod there still waits for it as usual.
func (c *PluginCall) OpenStoreForPodAccess(ctx context.Context, config *credentials.Config, warn func(string)) (*store.Store, error) {
	access, assumed := c.Access, c.assumed
	defer func() { c.Access, c.assumed = access, assumed }()
	if c.Preview == previewAll && c.hasState() {
		c.Access = ReadsObjects
	}
	return c.OpenStore(ctx, config, warn)
}

// StopRetriesInPreview makes Ansible stop retrying the task if its reads see previewed writes, since a retry would see the
// same.
func (c *PluginCall) StopRetriesInPreview() { c.assumed = c.assumed || c.Preview == previewAll }

// KubectlArgsForNewPods returns the arguments with which a command could select a pod that exists only in the preview, in
// any of the run's clusters. It works only in an engine on the controller.
func (s Settings) KubectlArgsForNewPods(ctx context.Context, namespaces []string) (words []string, err error) {
	if s.Folder == nil || s.Folder.Path == "" {
		return nil, nil
	}
	paths, _ := fs.Glob(os.DirFS(s.Folder.Path), "preview-*") // The pattern is valid, so this cannot fail.
	for _, name := range paths {
		shared, err := s.Folder.ReadSharedValues(ctx, name)
		if err != nil {
			return nil, err
		}
		words = append(words, preview.NewPreviewedObjects(shared).KubectlArgsForNewPods(namespaces)...)
	}
	return words, nil
}
