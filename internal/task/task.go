package task

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/option"
	"github.com/hawser-k8s/hawser/internal/text"
)

// Request is what the collection's Python sends. It is private to one version of Hawser.
type Request struct {
	Version     string            `json:"version"`
	Kind        string            `json:"kind"`
	Name        string            `json:"name"`
	InvokedAs   string            `json:"invoked_as"`
	Args        map[string]any    `json:"args"`
	Check       bool              `json:"check"`
	Diff        bool              `json:"diff"`
	Report      bool              `json:"report"` // the report callback wants the changes
	Environment map[string]string `json:"environment"`
	Files       text.Overlay      `json:"files"`
	Rendered    []Rendered        `json:"rendered"`
	Caller      Caller            `json:"caller"`
	Sections    json.RawMessage   `json:"sections,omitempty"` // what the report callback collected
	Call        json.RawMessage   `json:"call,omitempty"`     // the operation that a connection plugin is to carry out
}

// Rendered is one file of the template option, as the controller rendered it.
type Rendered struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Caller identifies the task, for pruning.
type Caller struct {
	Host         string            `json:"host"`
	Task         string            `json:"task"`
	Loop         bool              `json:"loop"`
	FixedSetName bool              `json:"fixed_set_name"` // set_name is not a template
	Claims       map[string]string `json:"claims"`
}

// Task is one run of a plugin.
type Task struct {
	Request
	Options *option.Set

	mu       sync.Mutex
	warnings []string
	secrets  []string
}

// Warn adds an Ansible warning, once. It is safe for concurrent use.
func (t *Task) Warn(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.warnings, message) {
		t.warnings = append(t.warnings, message)
	}
}

// Warnf is Warn with a format.
func (t *Task) Warnf(format string, args ...any) { t.Warn(fmt.Sprintf(format, args...)) }

// Conceal keeps credentials out of the whole result, as Ansible does for a no_log option.
func (t *Task) Conceal(secrets ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.secrets = append(t.secrets, secrets...)
}

// Connect makes a client whose server's warnings become the task's.
func (t *Task) Connect(credentials cluster.Credentials) (*cluster.Client, error) {
	credentials.Files = t.Files
	config, err := credentials.Resolve()
	if err != nil {
		return nil, err
	}
	return cluster.New(config, t.Warn)
}
