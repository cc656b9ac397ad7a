package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/input/kustomize"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/store"
)

// inputFlags holds the kubectl-style flags that select the manifests and the cluster.
type inputFlags struct {
	files                   []string
	recursive               bool
	kustomization, selector string
	restrictor              string
	namespace               string
	clusterFlags
	appendHash bool
	joined     error // see [manifest.Set.MissingSeparator]
}

func (in *inputFlags) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVarP(&in.files, "filename", "f", nil, "a manifest file, a folder, a URL, or - for standard input; may be repeated")
	flags.BoolVarP(&in.recursive, "recursive", "R", false, "also read the folders inside a folder")
	flags.StringVarP(&in.kustomization, "kustomize", "k", "", "a kustomization folder to build")
	flags.StringVar(&in.restrictor, "load-restrictor", "", "with -k, LoadRestrictionsNone lets an overlay use files above its folder")
	flags.StringVarP(&in.selector, "selector", "l", "", "use only the objects whose labels match")
	flags.StringVarP(&in.namespace, "namespace", "n", "", "the namespace of objects that name none (default: the context's)")
	flags.BoolVar(&in.appendHash, "append-hash", false, "add a hash of its content to the name of each ConfigMap and Secret")
	in.clusterFlags.addFlags(command)
	_ = command.MarkFlagFilename("filename", "yaml", "yml", "json")
	_ = command.MarkFlagDirname("kustomize")
	command.MarkFlagsMutuallyExclusive("filename", "kustomize")
}

func (in *inputFlags) connect(p *progress) (*store.Connection, error) {
	config, err := in.credentials().Resolve()
	if err != nil {
		return nil, err
	}
	config.Namespace = cmp.Or(in.namespace, config.Namespace)
	return p.console.Connect(config, p.warn)
}

func (in *inputFlags) readsStdin() bool { return slices.Contains(in.files, "-") }

// open reads all manifests, and then connects to the cluster.
func (in *inputFlags) open(ctx context.Context, p *progress) (*store.Connection, []reconcile.Target, error) {
	documents, err := interrupt.AwaitOrCancel(ctx, func() ([]manifest.Document, error) { return in.read(ctx, p.warn) })
	if err != nil {
		return nil, nil, err
	}
	client, err := in.connect(p)
	if err != nil {
		return nil, nil, err
	}
	live := client.NewStore(store.Options{})
	for _, document := range documents {
		o := document.Object
		if in.namespace != "" && o.Namespace() != "" && o.Namespace() != in.namespace {
			if resource, err := live.Resolve(ctx, cmp.Or(o.APIVersion(), "v1"), o.Kind()); err != nil || resource.Namespaced {
				return nil, nil, fmt.Errorf("%s is not in the namespace %s that -n names; drop -n, or change the manifest",
					document.Source.DescribeObject(o.Ref()), in.namespace)
			}
		}
		if in.appendHash && o.Name() != "" && (o.GroupKind() == "ConfigMap" || o.GroupKind() == "Secret") {
			manifest.AppendHashToName(o, p.warn)
		}
	}
	return client, reconcile.TargetsFromDocuments(documents), nil
}

func (in *inputFlags) read(ctx context.Context, warn func(string)) ([]manifest.Document, error) {
	matches, err := manifest.LabelMatcher(in.selector)
	if err != nil {
		return nil, err
	}
	var set manifest.Set
	if in.kustomization != "" {
		var built string
		if built, err = kustomize.Build(ctx, in.kustomization, kustomize.Options{LoadRestrictor: in.restrictor}); err == nil {
			err = set.AddText(in.kustomization+" as built", built)
		}
	} else if in.restrictor != "" {
		err = errors.New("--load-restrictor needs -k")
	} else if len(in.files) == 0 {
		err = errors.New("name the manifests with -f or -k")
	}
	for _, file := range in.files {
		if err == nil && file == "-" {
			err = set.AddReader("standard input", os.Stdin)
		} else if err == nil {
			err = set.AddPath(ctx, file, manifest.LoadOptions{Recursive: in.recursive})
		}
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range set.Warnings {
		warn(warning)
	}
	in.joined = set.MissingSeparator
	// As in kubectl, empty input is an error. Otherwise a generator that failed and printed nothing would look like "no
	// changes".
	if len(set.Documents) == 0 {
		return nil, errors.New("the input holds no objects")
	}
	documents := slices.DeleteFunc(set.Documents, func(document manifest.Document) bool { return !matches(document.Object) })
	if len(documents) == 0 {
		return nil, fmt.Errorf("no object matches the selector %s", in.selector)
	}
	return documents, nil
}
