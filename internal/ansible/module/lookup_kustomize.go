package module

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/input/kustomize"
)

var kustomizeLookupPlugin = task.Plugin{
	Kind: task.Lookup, Name: "kustomize",
	Summary:     "Build a kustomization",
	Description: "Gives the YAML that `kustomize build` prints. Neither kustomize nor kubectl is needed.",
	Examples: `- name: Apply an overlay
  hawser.k8s.k8s:
    definition: "{{ lookup('hawser.k8s.kustomize', dir=playbook_dir ~ '/overlays/production') }}"
    apply: true
`,
	Returns: []task.ReturnValueDoc{{Name: "_list", Type: "list", When: "success", Description: "One string of YAML documents."}},
	New:     func() task.Runner { return &kustomizeLookup{} },
	Phrases: attachedPhrases,
}

type kustomizeLookup struct {
	dir, binaryPath, restrictor string
	optDirs                     []string
	enableHelm                  bool
	environment                 any
}

func (l *kustomizeLookup) Declare(s *option.Set) {
	s.InputPathVar(&l.dir, "dir", "The folder that holds `kustomization.yaml`, or a git URL, which needs `git`.").Default(".")
	s.InputPathVar(&l.binaryPath, "binary_path", "A kustomize or kubectl binary to run in place of the built-in kustomize.")
	s.StringsVar(&l.optDirs, "opt_dirs", "More folders in which to look for `helm` and `git`.")
	s.BoolVar(&l.enableHelm, "enable_helm", "Whether to inflate `helmCharts`, which needs a `helm` binary.").Default(false)
	s.StringVar(&l.restrictor, "load_restrictor", "`LoadRestrictionsNone` lets an overlay use files above its folder.").
		Choices(kustomize.LoadRestrictors...).Default(kustomize.LoadRestrictors[0])
	s.RawVar(&l.environment, "environment", "Environment variables for the build: a mapping, or a string of `KEY=value` pairs.").
		Default(map[string]any{})
}

func (l *kustomizeLookup) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	variables, isMapping := l.environment.(map[string]any)
	if pairs, _ := l.environment.(string); !isMapping {
		variables = map[string]any{}
		for pair := range strings.FieldsSeq(pairs) {
			name, value, found := strings.Cut(pair, "=")
			if !found {
				return nil, fmt.Errorf("environment must be a mapping or KEY=value pairs separated by spaces")
			}
			variables[name] = value
		}
	}
	if len(l.optDirs) > 0 {
		variables["PATH"] = strings.Join(append(l.optDirs, os.Getenv("PATH")), string(os.PathListSeparator))
	}
	for name, value := range variables {
		if err := os.Setenv(name, fmt.Sprint(value)); err != nil {
			return nil, fmt.Errorf("cannot set the environment variable %q: %w", name, err)
		}
	}
	dir, err := l.dir, error(nil)
	if l.enableHelm { // Kustomize then downloads charts into the folder, so a preview works on a copy.
		dir, err = t.Run.Shadow.TemporaryCopy(dir)
	}
	if err != nil {
		return nil, err
	}
	built, err := kustomize.Build(ctx, dir, kustomize.Options{EnableHelm: l.enableHelm, Binary: l.binaryPath, LoadRestrictor: l.restrictor})
	if err != nil {
		err = &phrasedError{err, "kustomize command failed"}
	}
	return task.Result{"value": []string{built}}, err
}
