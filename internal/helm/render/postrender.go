package render

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// assemble sets a revision's manifest and hooks from the rendered files. As in Helm 3, an executable post-renderer
// receives the exact manifest, and its output is stored unchanged.
func (w maskingPostRenderer) assemble(ctx context.Context, rev *revision.Revision, files map[string]string) error {
	if w.IsPlugin {
		return w.runAsInHelm4(ctx, rev, files)
	}
	documents, hooks, err := sortFiles(files)
	if err != nil {
		return err
	}
	manifest := &bytes.Buffer{}
	for _, document := range documents {
		manifest.WriteString(document.String())
	}
	if w.Renderer != nil {
		if manifest, err = w.Run(manifest); err != nil {
			return fmt.Errorf("error while running post render on files: %w", err)
		}
	}
	rev.Manifest = manifest.String()
	rev.Hooks = hooks
	return nil
}

// maskingPostRenderer wraps a post-renderer, and registers the Secrets in its input so that they are masked if it fails and
// prints them.
type maskingPostRenderer struct {
	charts.PostRenderer
	secrets *secret.Set
}

func (w maskingPostRenderer) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	documents, _ := revision.Parse("", manifests.String(), false) // Helm has already parsed them.
	w.secrets.AddFromObjects(revision.ObjectsOf(documents)...)
	return w.Renderer.Run(manifests)
}

// runAsInHelm4 runs a post-renderer plugin through Helm 4's own dry run, with a chart whose templates just output the
// rendered files.
func (w maskingPostRenderer) runAsInHelm4(ctx context.Context, rev *revision.Revision, files map[string]string) error {
	quoted := &chart.Chart{Metadata: &chart.Metadata{Name: rev.Chart.Name()}}
	for name, content := range files {
		name = strings.TrimPrefix(name, quoted.Name()+"/")
		quoted.Templates = append(quoted.Templates, &common.File{Name: name, Data: []byte("{{" + strconv.Quote(content) + "}}")})
	}
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy = action.DryRunClient
	install.ReleaseName = rev.Name
	install.PostRenderer = w
	result, err := install.RunWithContext(ctx, quoted, nil)
	if err != nil {
		return err
	}
	rendered, ok := result.(*revision.Revision)
	if !ok {
		return fmt.Errorf("Helm gave a release of the unknown type %T", result)
	}
	rev.Manifest = rendered.Manifest
	rev.Hooks = rendered.Hooks
	return nil
}
