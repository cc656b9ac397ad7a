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

// assemble gives a revision the manifest and the hooks that are in rendered files. An executable
// post-renderer gets the manifest's very text, and its output is kept as it is, as in Helm 3.
func (w watchedRenderer) assemble(ctx context.Context, rev *revision.Revision, files map[string]string) error {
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

// watchedRenderer learns the secrets that a failing post-renderer might print.
type watchedRenderer struct {
	charts.PostRenderer
	secrets *secret.Set
}

func (w watchedRenderer) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	documents, _ := revision.Parse("", manifests.String(), false) // Helm has parsed them.
	w.secrets.Learn(revision.Objects(documents)...)
	return w.Renderer.Run(manifests)
}

// runAsInHelm4 leaves a plugin to Helm's own dry run, of a chart whose templates only quote the files.
func (w watchedRenderer) runAsInHelm4(ctx context.Context, rev *revision.Revision, files map[string]string) error {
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
