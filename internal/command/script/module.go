package script

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
)

// RunPythonModule runs a Python Ansible module that accepts the K8S_AUTH_* variables of kubernetes.core, with its requests
// sent to the local API proxy. The module's arguments must not select a cluster, so that it uses K8S_AUTH_KUBECONFIG.
func RunPythonModule(ctx context.Context, command string, stdin []byte, session *endpoint.Session) (Result, error) {
	scratch, err := makeScratch()
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	e, err := endpoint.Start()
	if err != nil {
		return Result{}, err
	}
	defer e.Close()
	kubeconfig, end := e.AddSession(ctx, session, "")
	defer end()
	path := filepath.Join(scratch, "kubeconfig")
	var stdout, stderr output
	p := process{variables: variablesOf(os.Environ()), stdin: bytes.NewReader(stdin), stdout: &stdout, stderr: &stderr}
	maps.DeleteFunc(p.variables, func(name, _ string) bool {
		return strings.HasPrefix(name, "K8S_AUTH_") || clusterVariable().MatchString(name)
	})
	p.variables["KUBECONFIG"], p.variables["K8S_AUTH_KUBECONFIG"] = path, path
	// The Python client caches API discovery in TMPDIR by server address, so each run gets its own folder.
	p.variables["TMPDIR"] = scratch
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		p.variables[name] = strings.TrimPrefix(p.variables[name]+",127.0.0.1", ",")
	}
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		return Result{}, err
	}
	code, err := p.start(ctx, "/bin/sh", []string{"/bin/sh", "-c", command}, "")
	outcome := session.Outcome()
	if outcome.Unsupported != "" {
		err = unsupported(outcome)
	}
	result := Result{Code: code, Stdout: stdout.String(), Stderr: stderr.String(), HasUnknownEffects: code != 0}
	return result, cmp.Or(context.Cause(ctx), err)
}
