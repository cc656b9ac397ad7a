package run

import (
	"context"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// The report is masked at the end of the run, when all secrets are known. But Ansible prints a task's diff and errors
// at once, so each task also saves the secrets that it has seen in its host's shared state for later tasks.
const (
	secretKey    = "secret/"
	concealedKey = "concealed/"
	// A longer value is a whole file, and the credentials in it are saved separately.
	maxSavedSecretLength = 256
)

// LoadEarlierSecrets loads the secrets that earlier tasks on this host have seen, so that this task masks them too.
func (c *PluginCall) LoadEarlierSecrets(ctx context.Context) error {
	earlier, err := c.earlierSecrets(ctx)
	c.Secrets.Import(earlier)
	return err
}

// RememberSecrets saves secrets that no module has seen, such as the results of the password lookup, for the host's later tasks.
func (s Settings) RememberSecrets(ctx context.Context, values []string) error {
	var known secret.Set
	known.Add(values...)
	return s.Folder.UpdateSharedValues(ctx, s.HostState, func(state *runfolder.SharedValues) error {
		for _, spelling := range known.Export().Distinctive {
			state.Put(secretKey+spelling, spelling)
		}
		return nil
	})
}

func (c *PluginCall) earlierSecrets(ctx context.Context) (secret.SerialisedSet, error) {
	state, err := c.hostState(context.WithoutCancel(ctx))
	earlier := secret.SerialisedSet{NoLogValues: map[string][]string{}}
	for _, key := range state.Keys(secretKey) {
		var value string
		state.Get(key, &value)
		earlier.Distinctive = append(earlier.Distinctive, value)
	}
	for _, key := range state.Keys(concealedKey) {
		var values []string
		state.Get(key, &values)
		earlier.NoLogValues[strings.TrimPrefix(key, concealedKey)] = values
	}
	return earlier, err
}

func (c *PluginCall) saveSecrets(ctx context.Context) {
	if c.Label == "" && !c.NoLog && !c.Diff {
		return
	}
	if c.NoLog {
		for _, e := range c.Log.Entries() {
			c.Secrets.AddNoLogEdit(e.Before, e.Request.Object)
		}
	}
	state, _ := c.hostState(context.WithoutCancel(ctx)) // If the state cannot be read, the next task that needs it reports that.
	seen := c.Secrets.Export()
	for _, value := range seen.Distinctive {
		if len(value) <= maxSavedSecretLength && !state.Get(secretKey+value, new(string)) {
			state.Put(secretKey+value, value)
		}
	}
	for subject, values := range seen.NoLogValues {
		var earlier []string
		if c.NoLog {
			state.Get(concealedKey+subject, &earlier)
			state.Put(concealedKey+subject, append(earlier, values...))
		}
	}
}
