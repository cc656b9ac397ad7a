package planfile

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/plan"
)

// PlaybookPlan is the plan that hawser playbook diff saves. Its writes contain fingerprints instead of values, because the
// playbook supplies the values again.
type PlaybookPlan struct {
	// Complete is false if the preview stopped before the end of the playbook. Such a plan cannot be applied.
	Complete bool `json:"complete"`
	plan.Plan
	// Report is the preview's report for a reviewer: each task's changes, with secrets masked.
	Report json.RawMessage `json:"report"`
}

// Save writes the plan to a file.
func (p *PlaybookPlan) Save(path string) error { return ofPlaybook.save(path, p) }

// LoadPlaybook reads a plan file of any version. It fails if the plan is not complete.
func LoadPlaybook(path string) (*PlaybookPlan, error) {
	p, err := read(path, decodePlaybook)
	if err == nil && !p.Complete {
		err = fmt.Errorf("%s: %w", path, errIncomplete)
	}
	return p, err
}

var errIncomplete = errors.New("the plan's preview did not reach its end, so it cannot be applied; mend the playbook, and make a new plan")

func decodePlaybook(content []byte) (*PlaybookPlan, error) {
	var p PlaybookPlan
	var old playbookVersion1
	version, err := ofPlaybook.decode(content, &old, &p)
	if err == nil && version == 1 {
		return old.migrate()
	}
	return &p, err
}
