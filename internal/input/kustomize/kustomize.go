// Package kustomize builds kustomizations.
package kustomize

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kustomize/api/types"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/hawser-k8s/hawser/internal/input/manifest"
)

// LoadRestrictors are the values of kustomize's --load-restrictor.
var LoadRestrictors = []string{"LoadRestrictionsRootOnly", "LoadRestrictionsNone"}

// Options are the flags of a kustomize build.
type Options struct {
	EnableHelm     bool
	LoadRestrictor string // a value of --load-restrictor; "" means LoadRestrictionsRootOnly
	Binary         string // the path of a kustomize or kubectl to run, in place of the built-in library
}

// Build returns what `kustomize build dir` prints.
func Build(ctx context.Context, dir string, options Options) (string, error) {
	if options.LoadRestrictor != "" && !slices.Contains(LoadRestrictors, options.LoadRestrictor) {
		return "", fmt.Errorf("the load restrictor is %q; it must be %s", options.LoadRestrictor, strings.Join(LoadRestrictors, " or "))
	}
	build := inProcess
	if options.Binary != "" {
		build = withBinary
	}
	built, err := build(ctx, dir, options)
	if err != nil {
		return "", fmt.Errorf("cannot build the kustomization %s: %w", dir, manifest.WithoutQuotedContent(err))
	}
	return string(built), nil
}

func inProcess(_ context.Context, dir string, options Options) ([]byte, error) {
	settings := krusty.MakeDefaultOptions()
	settings.Reorder = krusty.ReorderOptionUnspecified // the default of the kustomize command
	settings.PluginConfig.HelmConfig.Enabled = options.EnableHelm
	settings.PluginConfig.HelmConfig.Command = "helm"
	if options.LoadRestrictor == LoadRestrictors[1] {
		settings.LoadRestrictions = types.LoadRestrictionsNone
	}
	resources, err := krusty.MakeKustomizer(settings).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

func withBinary(ctx context.Context, dir string, options Options) ([]byte, error) {
	args := []string{"build"}
	if strings.Contains(filepath.Base(options.Binary), "kubectl") {
		args = []string{"kustomize"}
	}
	if options.EnableHelm {
		args = append(args, "--enable-helm")
	}
	if options.LoadRestrictor == LoadRestrictors[1] {
		args = append(args, "--load-restrictor="+options.LoadRestrictor)
	}
	var stderr strings.Builder
	command := exec.CommandContext(ctx, options.Binary, append(args, "--", dir)...)
	command.Stderr = &stderr
	command.WaitDelay = time.Second
	built, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", options.Binary, err, strings.TrimSpace(stderr.String()))
	}
	return built, nil
}
