package testenv

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Cluster is a control plane that the tests of a package share. Each test must use a namespace of its own.
type Cluster struct {
	*sandbox.ControlPlane
	Client *store.Store // an administrator's
}

var namespaces atomic.Int64

// SharedCluster returns the control plane of Newest or Oldest.
func SharedCluster(t testing.TB, environment string) Cluster {
	t.Helper()
	bin := filepath.Dir(PinnedToolPath(t, environment, "kube-apiserver"))
	return OncePerPackage(t, "cluster "+environment, func() (Cluster, error) {
		options := sandbox.Options{Bin: bin}
		if environment == Oldest { // So that both serve the same versions of what the tests ask about.
			options.APIFlags = []string{"--runtime-config=autoscaling/v2beta1=false,autoscaling/v2beta2=false"}
		}
		c, err := startCluster(options)
		if err == nil {
			AtExit(c.Stop)
		}
		return c, err
	})
}

// APIServer returns the package's control plane without controllers. Unlike SharedCluster it is available with -short,
// so the tests beside the code use it. A test must write any status that it needs itself, with PatchStatus.
func APIServer(t testing.TB) Cluster {
	t.Helper()
	bin := filepath.Dir(installedTool(t, Newest, "kube-apiserver"))
	return OncePerPackage(t, "API server", func() (Cluster, error) {
		// Without controllers, no namespace gets the default service account that admission would require of a pod,
		// and nothing would remove the finalizers of the garbage collector.
		flags := []string{"--disable-admission-plugins=ServiceAccount", "--enable-garbage-collector=false"}
		c, err := startCluster(sandbox.Options{Bin: bin, APIFlags: flags, NoControllers: true})
		if err == nil {
			AtExit(c.Stop)
		}
		return c, err
	})
}

// DedicatedCluster starts a control plane for a single test, which is then free to break it.
func DedicatedCluster(t testing.TB, apiFlags ...string) Cluster {
	t.Helper()
	c, err := startCluster(sandbox.Options{Bin: filepath.Dir(PinnedToolPath(t, Newest, "kube-apiserver")), APIFlags: apiFlags})
	Must(t, err)
	t.Cleanup(c.Stop)
	return c
}

func startCluster(options sandbox.Options) (Cluster, error) {
	plane, err := sandbox.Start(context.Background(), options)
	if err != nil {
		return Cluster{}, err
	}
	client, err := store.Open(&credentials.Config{REST: plane.RESTConfig()}, &secret.Set{}, func(string) {})
	return Cluster{plane, client}, err
}

// SkipWithoutControllers skips a test that needs kube-controller-manager, where there is none.
func (c Cluster) SkipWithoutControllers(t testing.TB) {
	t.Helper()
	if !c.Controllers {
		SkipOrFailInCI(t, "needs kube-controller-manager, which setup-envtest does not have")
	}
}

// UniqueName returns a name, valid for a namespace, that no other test has.
func UniqueName(t testing.TB) string {
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	return fmt.Sprintf("t%d-%s", namespaces.Add(1), strings.Trim(name[:min(len(name), 24)], "-"))
}

// NewNamespace creates a namespace for one test.
func (c Cluster) NewNamespace(t testing.TB) string {
	t.Helper()
	name := UniqueName(t)
	c.Apply(t, "", "{kind: Namespace, metadata: {name: %s}}", name)
	return name
}

// Apply creates or patches objects, giving the namespace to those that have none.
func (c Cluster) Apply(t T, namespace, yaml string, args ...any) {
	t.Helper()
	documents := Documents(t, yaml, args...)
	for _, document := range documents {
		if namespace != "" && document.Object.Namespace() == "" {
			document.Object.Set(namespace, "metadata", "namespace")
		}
	}
	_, err := reconcile.Run(context.Background(), c.Client, reconcile.TargetsFromDocuments(documents), reconcile.Options{})
	Must(t, err)
}

// Resource returns the API resource of a kind, which is written as "Kind" or as "apiVersion Kind".
func (c Cluster) Resource(t T, kind string) object.Resource {
	t.Helper()
	apiVersion := "v1"
	if before, after, versioned := strings.Cut(kind, " "); versioned {
		apiVersion = before
		kind = after
	}
	c.Client.InvalidateDiscovery()
	resource, err := c.Client.Resolve(context.Background(), apiVersion, kind)
	Must(t, err)
	return resource
}

// Get returns a live object, or nil.
func (c Cluster) Get(t T, kind, namespace, name string) object.Object {
	t.Helper()
	live, err := c.Client.Get(context.Background(), c.Resource(t, kind), namespace, name)
	Must(t, err)
	return live
}

// ObjectNames returns the names of a kind's objects in a namespace, apart from the ConfigMap kube-root-ca.crt.
func (c Cluster) ObjectNames(t T, kind, namespace string) []string {
	t.Helper()
	found, err := c.Client.Find(context.Background(), c.Resource(t, kind), cluster.Query{Namespace: namespace, MetadataOnly: true})
	Must(t, err)
	names := []string{}
	for _, o := range found {
		if o.Name() != "kube-root-ca.crt" {
			names = append(names, o.Name())
		}
	}
	return names
}

// KubeconfigFor writes a kubeconfig for this cluster and returns its path. server may be another address, such as a
// proxy's, and user may be the YAML of a kubeconfig's user entry. If they are "", the administrator connects directly.
func (c Cluster) KubeconfigFor(t testing.TB, server, user, namespace string) string {
	t.Helper()
	if server == "" {
		server = c.Server
	}
	if user == "" {
		user = fmt.Sprintf("{token: %s}", c.Token)
	}
	return WriteFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: %s}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]
current-context: test
`, server, c.CAFile, user, namespace))
}

// NewUserWithRules creates a user whose only rights are the given rules, written as the YAML of a Role's rules, in one
// namespace. It returns the user's kubeconfig entry, for KubeconfigFor.
func (c Cluster) NewUserWithRules(t testing.TB, namespace, rules string) string {
	t.Helper()
	name := UniqueName(t)
	c.Apply(t, namespace, `{kind: Role, metadata: {name: %[1]s}, rules: %[2]s}
---
{kind: RoleBinding, metadata: {name: %[1]s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s},
  subjects: [{kind: User, name: %[1]s}]}`, name, rules)
	if granted := YAML(t, "rules: %s", rules).MapsAt("rules"); len(granted) > 0 {
		Eventually(t, "the user's rights", func() bool { return c.isAllowed(t, name, namespace, granted[0]) })
	}
	certificate, key, err := c.IssueCertificate(name)
	Must(t, err)
	return JSON(map[string][]byte{"client-certificate-data": certificate, "client-key-data": key})
}

// isAllowed reports whether the server grants a user the first verb of a rule on its first resource. The authorizer
// reads Roles and RoleBindings from a cache, so a right takes effect a moment after it is written.
func (c Cluster) isAllowed(t T, user, namespace string, rule object.Object) bool {
	t.Helper()
	first := func(key string) string {
		if values := rule.List(key); len(values) > 0 {
			return fmt.Sprint(values[0])
		}
		return ""
	}
	resource, subresource, _ := strings.Cut(first("resources"), "/")
	review := YAML(t, `{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: {user: %q,
  resourceAttributes: {namespace: %q, verb: %q, group: %q, resource: %q, subresource: %q, name: %q}}}`,
		user, namespace, first("verbs"), first("apiGroups"), resource, subresource, first("resourceNames"))
	reviews, err := c.Client.Resolve(context.Background(), review.APIVersion(), review.Kind())
	Must(t, err)
	entry, err := c.Client.Write(context.Background(), mutation.NewCreate(reviews, review, mutation.Options{}))
	Must(t, err)
	return entry.Response.Bool("status", "allowed")
}

// Connect returns a client for a kubeconfig.
func Connect(t T, kubeconfig string) *store.Store {
	t.Helper()
	config, err := credentials.Options{Kubeconfig: kubeconfig}.Resolve()
	Must(t, err)
	client, err := store.Open(config, &secret.Set{}, func(string) {})
	Must(t, err)
	return client
}

// KubectlPath returns the path of the newest kubectl, also with -short.
func KubectlPath(t testing.TB) string { return installedTool(t, Newest, "kubectl") }

// Kubectl runs kubectl as the administrator, and returns what it printed on standard output.
func (c Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	command := exec.Command(KubectlPath(t), append([]string{"--kubeconfig", c.Kubeconfig}, args...)...)
	var stderr strings.Builder
	command.Env = []string{"HOME=" + c.Dir}
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(output)
}

// PatchStatus writes a status, given as YAML, as a controller would.
func (c Cluster) PatchStatus(t T, kind, namespace, name, status string) {
	t.Helper()
	patch := YAML(t, "status: %s", status)
	options := mutation.Options{Subresource: "status"}
	write := mutation.NewPatch(c.Resource(t, kind), c.Get(t, kind, namespace, name), types.MergePatchType, patch, options)
	_, err := c.Client.Write(context.Background(), write)
	Must(t, err)
}

// Delete deletes an object, and does not wait until it is gone.
func (c Cluster) Delete(t T, kind, namespace, name string) {
	t.Helper()
	write := mutation.NewDelete(c.Resource(t, kind), c.Get(t, kind, namespace, name), metav1.DeleteOptions{})
	_, err := c.Client.Write(context.Background(), write)
	Must(t, err)
}
