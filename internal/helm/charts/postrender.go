package charts

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/postrenderer"

	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

// PostRenderer is a Helm post-renderer, which rewrites the rendered manifests. The zero value changes nothing.
type PostRenderer struct {
	Renderer postrenderer.PostRenderer
	IsPlugin bool
}

// FindPostRenderer finds a post-renderer by name: an installed plugin, or else an executable. A plugin also receives
// the hooks, as in Helm 4. An executable does not, as in Helm 3.
func FindPostRenderer(ctx context.Context, h *home.Home, name string, args ...string) (PostRenderer, error) {
	if name == "" {
		return PostRenderer{}, nil
	}
	if !strings.Contains(name, "/") {
		if plugin, err := postrenderer.NewPostRendererPlugin(h.Settings, name, args...); err == nil {
			return PostRenderer{Renderer: plugin, IsPlugin: true}, nil
		}
	}
	path, err := h.Shadow.PathForStat(text.ExpandPath(name), true)
	if err == nil {
		path, err = exec.LookPath(path)
	}
	if err != nil {
		return PostRenderer{}, fmt.Errorf("the post-renderer %s is neither an installed plugin nor an executable: %w", name, err)
	}
	return PostRenderer{Renderer: executable{ctx, path, args}}, nil
}

type executable struct {
	ctx  context.Context
	path string
	args []string
}

func (e executable) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	var stdout, stderr bytes.Buffer
	hadInput := manifests.Len() > 0
	command := exec.CommandContext(e.ctx, e.path, e.args...)
	command.Stdin = manifests
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = time.Second
	if err := command.Run(); e.ctx.Err() != nil {
		return nil, context.Cause(e.ctx)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", e.path, err, bytes.TrimSpace(stderr.Bytes()))
	}
	if hadInput && len(bytes.TrimSpace(stdout.Bytes())) == 0 {
		return nil, fmt.Errorf("%s printed nothing, which would delete every object of the release", e.path)
	}
	return &stdout, nil
}
