package module

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/pod"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

var cpPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_cp", Group: "k8s", Diff: true,
	Summary: "Copy files and folders to and from a pod",
	Description: "Copies what differs, and removes nothing. The diff lists the paths, never their content.\n\n" +
		"As with `cp`, a file or folder goes inside a destination folder that exists. " +
		"End a folder's path with `/` to copy what is in it instead; " +
		"that is the form to use for a tree that is copied again after it changes.\n\n" +
		"The container needs `cat`, and `tar` for all but one file from the pod. Without `sh` it needs `test`, and a copy is not verified.",
	Examples: `- name: Keep a site's files current
  hawser.k8s.k8s_cp:
    namespace: shop
    pod: web-0
    local_path: site/
    remote_path: /srv/site

- name: Fetch a dump
  hawser.k8s.k8s_cp:
    state: from_pod
    namespace: shop
    pod: database-0
    remote_path: /tmp/shop.dump
    local_path: /var/backups/shop.dump
`,
	Returns: []task.ReturnValueDoc{{Name: "result", Type: "str", When: "success", Description: "What was copied where."}},
	New:     func() task.Runner { return &cp{} },
	Phrases: cpPhrases,
}

type cp struct {
	auth ConnectionOptions
	pod.Copier
	state, content string
	timeout        int64
}

func (m *cp) Declare(s *option.Set) {
	declareContainer(s, &m.Container,
		"The container, which must be named if the pod has several. It may be an init container that is running.")
	s.StringVar(&m.state, "state", "Which way to copy.").Default("to_pod").Choices("to_pod", "from_pod")
	s.PathVar(&m.Remote, "remote_path", "The file or folder in the container.").Required()
	s.PathVar(&m.Local, "local_path",
		"The file or folder on the host that runs the task. On a local connection, "+
			"one to copy to the pod is also searched for in `files/`, and a single file may be encrypted with Ansible Vault.")
	s.StringVar(&m.content, "content", "The text of a file to write, in place of `local_path`. The file gets mode 0600.")
	s.BoolVar(&m.NoPreserve, "no_preserve",
		"Whether files copied to the pod belong to the container's user and follow its umask, instead of keeping their owner and mode.").
		Default(false)
	s.IntVar(&m.timeout, "copy_timeout",
		"How many seconds sending to the pod and unpacking there may take. "+
			"Without it, the copy fails only after 300 seconds with no progress.")
	m.auth.Declare(s)
	s.MutuallyExclusive("local_path", "content")
	s.RequiredOneOf("local_path", "content")
	s.RequiredIf("state", "from_pod", "local_path")
}

func (m *cp) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if m.Remote == "" || m.Local == "" && !t.Options.WasGiven("content") {
		return nil, errors.New("remote_path and local_path must not be empty")
	}
	if (t.Check || t.Run.Planning) && t.Run.SendsOnlyReads() {
		return skipAsReadOnly(t, task.Result{}), nil
	}
	var err error
	if m.Container.Store, err = m.auth.ConnectForPods(t); err != nil {
		return nil, err
	} else if m.Container.IsPodChangedByPreview(ctx) {
		return skipForPod(t, m.Container, task.Result{}), nil
	}
	if err := m.locate(t); err != nil {
		return nil, err
	}
	m.Warn = t.Warn
	m.Timeout = time.Duration(m.timeout) * time.Second
	if m.Container, err = m.Container.RequireRunning(ctx); err != nil {
		return nil, err
	}
	changed, summary, err := m.copy(ctx, t)
	result := task.Result{"changed": len(changed) > 0}
	if err == nil {
		result["result"] = summary
	}
	if t.Diff && len(changed) > 0 {
		result["diff"] = map[string]any{"prepared": "+ " + strings.Join(changed, "\n+ ") + "\n"}
	}
	return result, err
}

// locate decides whether the copy is really made, and in a preview maps the local path into the shadow.
func (m *cp) locate(t *task.Task) (err error) {
	local := m.Local
	if m.state == "to_pod" {
		t.ForceCheckModeInPlan()
		m.DryRun = t.Check
		local, err = t.Run.Shadow.PathForReadingWithLinks(local)
	} else if disk, writes := t.WhereToWriteFiles(); writes {
		local, err = disk.PathForWriting(local, shadow.Tree)
	} else {
		m.DryRun = true
	}
	if err == nil {
		m.Local = local
	}
	return err
}

// copy uploads or downloads the files. Its summary uses the wording of kubernetes.core.
func (m *cp) copy(ctx context.Context, t *task.Task) (changed []string, summary string, err error) {
	if m.state == "from_pod" {
		changed, err = m.Download(ctx)
		return changed, fmt.Sprintf("%s successfully copied locally into %s", m.Remote, m.Local), err
	}
	source := pod.SourceFromContent([]byte(m.content))
	summary = fmt.Sprintf("Content successfully copied into %s on remote Pod", m.Remote)
	if m.Local != "" {
		summary = fmt.Sprintf("%s successfully copied into remote Pod into %s", m.Local, m.Remote)
		if source, err = pod.SourceFromPath(m.Local, t.Files[filepath.Clean(m.Local)], t.Warn); err != nil {
			return nil, "", err
		}
	}
	changed, err = m.Upload(ctx, source)
	return changed, summary, err
}
