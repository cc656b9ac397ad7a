package command

import (
	"context"
	"encoding/base64"

	"github.com/hawser-k8s/hawser/internal/ansible/module"
	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/command/script"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
)

// pythonModule runs another collection's Python module, such as community.okd.k8s, against the local endpoint. It takes
// that module's connection options.
type pythonModule struct {
	auth           module.ConnectionOptions
	command, stdin string
}

func (m *pythonModule) Declare(s *option.Set) {
	m.auth.Declare(s)
	s.StringVar(&m.command, "script", "The command with which Ansible starts the module.").Required()
	s.StringVar(&m.stdin, "stdin", "Its standard input, in base64.")
}

func (m *pythonModule) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	stdin, err := base64.StdEncoding.DecodeString(m.stdin)
	if err != nil {
		return nil, err
	}
	t.DeclareReadsOrWrites(run.WritesObjects)
	t.Preview.UsedEndpoint = true
	s, err := m.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	session := &endpoint.Session{MayWrite: true, Open: func(func(string)) (*store.Store, error) { return s, nil }}
	ended, err := script.RunPythonModule(ctx, m.command, stdin, session)
	if left, err := handleUnsupported(t, err); left != nil || err != nil {
		return left, err
	}
	if ended.HasUnknownEffects {
		t.MarkWritesUnknown()
	}
	return task.Result{"rc": ended.Code, "stdout": ended.Stdout, "stderr": ended.Stderr}, nil
}
