package planfile

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/plan"
)

// Playbook is the plan of 'hawser playbook diff'. Its writes hold no values: the playbook supplies those again.
type Playbook struct {
	// Complete is false if the preview did not reach its end. Such a plan cannot be applied.
	Complete bool `json:"complete"`
	plan.Plan
	// Report is what a reviewer reads: each task's changes, with masked diffs.
	Report json.RawMessage `json:"report"`
}

// Save writes the plan.
func (p *Playbook) Save(path string) error { return ofPlaybook.save(path, p) }

// LoadPlaybook reads a plan of any version that is to be applied.
func LoadPlaybook(path string) (*Playbook, error) {
	p, err := read(path, decodePlaybook)
	if err == nil && !p.Complete {
		err = fmt.Errorf("%s: %w", path, errIncomplete)
	}
	return p, err
}

var errIncomplete = errors.New("the plan's preview did not reach its end, so it cannot be applied; mend the playbook, and make a new plan")

func decodePlaybook(content []byte) (*Playbook, error) {
	var p Playbook
	var old playbookVersion1
	version, err := ofPlaybook.decode(content, &old, &p)
	if err == nil && version == 1 {
		return old.migrate()
	}
	return &p, err
}
