package module

import (
	"context"
	"errors"
	"slices"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/run"
)

var apiVersionsLookupPlugin = task.Plugin{
	Kind: task.Lookup, Name: "api_versions", Access: run.ReadsObjects,
	Summary:     "List the API versions that serve a kind",
	Description: "Gives the served versions of a kind, preferred first, or `[]` if the cluster does not serve it.",
	Examples: `- name: Create a ServiceMonitor only where the Prometheus operator is installed
  hawser.k8s.k8s:
    src: monitor.yml
  when: query('hawser.k8s.api_versions', 'ServiceMonitor') | length > 0
`,
	Returns: []task.ReturnValueDoc{{Name: "_list", Type: "list", When: "success",
		Description: "API versions, such as `networking.k8s.io/v1`."}},
	New: func() task.Runner { return &apiVersionsLookup{} },
}

type apiVersionsLookup struct {
	auth  ConnectionOptions
	kinds []string
}

func (l *apiVersionsLookup) Declare(s *option.Set) {
	s.StringsVar(&l.kinds, "_terms",
		"A kind, plural, singular or short name. Add a group, as in `Ingress.networking.k8s.io`, to tell two of one name apart.").Required()
	l.auth.Declare(s)
}

func (l *apiVersionsLookup) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if len(l.kinds) == 0 {
		return nil, errors.New("name a kind, as in query('hawser.k8s.api_versions', 'Ingress')")
	}
	client, err := l.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	resources, err := servedResources(ctx, t, client, l.kinds)
	versions := []string{}
	for _, resource := range resources {
		if !slices.Contains(versions, resource.APIVersion) {
			versions = append(versions, resource.APIVersion)
		}
	}
	return task.Result{"value": versions}, err
}
