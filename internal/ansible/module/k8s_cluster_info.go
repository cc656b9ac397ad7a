package module

import (
	"context"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/version"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
)

var clusterInfoPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_cluster_info", Group: "k8s", Access: run.ReadsObjects,
	Summary:     "Describe a cluster's APIs and version",
	Description: "Returns the APIs that a cluster serves, its version, and how it was reached.",
	Examples: `- name: Ask which versions serve Ingress
  hawser.k8s.k8s_cluster_info:
    kinds: [Ingress]
  register: cluster
`,
	Returns: []task.ReturnValueDoc{
		{
			Name: "apis",
			Type: "dict",
			When: "success",
			Description: "By API version and then by kind: `name`, `singular_name`, `short_names`, `categories`, " +
				"`namespaced` and `preferred`.",
		},
		{
			Name:        "version",
			Type:        "dict",
			When:        "success",
			Description: "`server.kubernetes` is the server's version document, and `client` is Hawser's version.",
		},
		{
			Name: "connection",
			Type: "dict",
			When: "success",
			Description: "`host`, `verify_ssl`, `ssl_ca_cert`, `cert_file`, `proxy`, `username` and `password`. " +
				"The password is never shown.",
		},
	},
	New: func() task.Runner { return &clusterInfo{} },
}

type clusterInfo struct {
	auth            ConnectionOptions
	kinds           []string
	invalidateCache bool
}

func (m *clusterInfo) Declare(s *option.Set) {
	s.StringsVar(&m.kinds, "kinds",
		"Limits `apis` to these kinds, plurals, singulars or short names. "+
			"Add a group, as in `Ingress.networking.k8s.io`, to tell two of one name apart.")
	s.BoolVar(&m.invalidateCache, "invalidate_cache", "Not used: Hawser keeps no cache, so the answer is always fresh.").Default(true)
	m.auth.Declare(s)
}

func (m *clusterInfo) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	client, err := m.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	resources, err := servedResources(ctx, t, client, m.kinds)
	if err != nil {
		return nil, err
	}
	server, err := client.ServerVersion(ctx)
	if err != nil {
		return nil, err
	}
	apis := map[string]map[string]any{}
	for _, r := range resources {
		if apis[r.APIVersion] == nil {
			apis[r.APIVersion] = map[string]any{}
		}
		singular := r.Singular
		if singular == "" { // Servers before Kubernetes 1.27 do not report singular names.
			singular = strings.ToLower(r.Kind)
		}
		apis[r.APIVersion][r.Kind] = map[string]any{
			"name": r.Plural, "singular_name": singular, "namespaced": r.Namespaced, "preferred": r.Preferred,
			"short_names": append([]string{}, r.ShortNames...), "categories": append([]string{}, r.Categories...),
		}
	}
	if len(m.kinds) == 0 && apis["v1"] != nil { // kubernetes.core includes the generic List kind.
		apis["v1"]["List"] = map[string]any{
			"name":          nil,
			"singular_name": nil,
			"namespaced":    nil,
			"preferred":     nil,
			"short_names":   []string{},
			"categories":    []string{},
		}
	}
	return task.Result{
		"apis":       apis,
		"version":    map[string]any{"client": version.Number, "server": map[string]any{"kubernetes": server}},
		"connection": m.connection(client.Config()),
	}, nil
}

func (m *clusterInfo) connection(config *credentials.Config) map[string]any {
	rest := config.REST
	password := ""
	proxy := m.auth.credentials.Proxy.URL
	if rest.Password != "" {
		password = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
	}
	if at := strings.LastIndex(proxy, "@"); at >= 0 {
		scheme, _, _ := strings.Cut(proxy, "://")
		proxy = scheme + "://" + proxy[at+1:]
	}
	return map[string]any{
		"host": rest.Host, "verify_ssl": !rest.Insecure, "ssl_ca_cert": orNull(rest.CAFile), "cert_file": orNull(rest.CertFile),
		"proxy": orNull(proxy), "username": orNull(rest.Username), "password": orNull(password),
	}
}

// servedResources returns the API resources that match the names, with preferred versions first. Without names it
// returns all resources.
func servedResources(ctx context.Context, t *task.Task, client *store.Store, names []string) ([]object.Resource, error) {
	catalog, err := client.DiscoverAPIs(ctx)
	if err != nil {
		return nil, err
	}
	if len(catalog.Unavailable) > 0 {
		t.Warnf("these APIs are unavailable, so their kinds are not listed: %s", strings.Join(catalog.Unavailable, ", "))
	}
	if len(names) == 0 {
		return catalog.Resources, nil
	}
	var resources []object.Resource
	for _, name := range names {
		kind, group, qualified := strings.Cut(name, ".")
		candidates := slices.DeleteFunc(slices.Clone(catalog.Resources), func(r object.Resource) bool {
			return qualified && r.Group() != group
		})
		resources = append(resources, object.ResourcesNamed(candidates, kind)...)
	}
	return resources, nil
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
