package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// Console prints the errors and warnings of one hawser command, with every secret that the command has seen masked.
// It is safe for concurrent use.
type Console struct {
	Redactor *redact.Redactor

	stderr   io.Writer
	mu       sync.Mutex
	warnings []string
}

// NewConsole returns a Console that prints on stderr.
func NewConsole(stderr io.Writer) *Console {
	return &Console{Redactor: &redact.Redactor{}, stderr: stderr}
}

// Warn prints a warning, and keeps it for the report.
func (c *Console) Warn(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	message = c.printable(message)
	c.warnings = append(c.warnings, message)
	_, _ = fmt.Fprintln(c.stderr, "Warning:", message) // There is nowhere else to report a failure to print.
}

// Warnings returns the warnings that have been printed so far.
func (c *Console) Warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.warnings)
}

// Connect returns a connection whose Secrets this Console masks, and whose hints name flags instead of module options.
func (c *Console) Connect(config *credentials.Config, warn func(string)) (*store.Connection, error) {
	connection, err := store.Connect(config, &c.Redactor.Secrets, warn)
	if err == nil {
		connection.Advice = advice.CommandFlags
	}
	return connection, err
}

// printable masks the secrets in a message, and escapes the characters that would control a terminal.
func (c *Console) printable(message string) string {
	lines := strings.Split(c.Redactor.MaskMessage(message), "\n")
	for i, line := range lines {
		lines[i] = change.EscapeControlCharacters(line)
	}
	return strings.Join(lines, "\n")
}
