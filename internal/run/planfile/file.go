// Package planfile reads and writes plan files, for manifests and for playbooks. It reads every version that a release
// has written.
package planfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/text"
)

// maxSize is the size limit of a plan file. It is larger than the limit for one manifest, because a plan can hold
// several.
const maxSize = 4 * text.MaxSize

// format describes one kind of plan file.
type format struct {
	name string
	// version must be increased whenever an older Hawser would apply a plan differently.
	version int
	command string // the command whose diff makes this plan and whose apply applies it
}

// The two kinds of plan file.
var (
	ofManifests = format{"hawser-plan", 2, "hawser"}
	ofPlaybook  = format{"hawser-playbook-plan", 2, "hawser playbook"}
)

// envelope is the outer JSON of a plan file. The checksum covers the plan as compact JSON. It detects accidental
// damage, not forgery.
type envelope struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	SHA256  string          `json:"sha256"`
	Plan    json.RawMessage `json:"plan"`
}

// encode returns the content of a plan file.
func (f format) encode(plan any) ([]byte, error) {
	body, err := json.Marshal(plan)
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(envelope{f.name, f.version, fmt.Sprintf("%x", sha256.Sum256(body)), body}, "", " ")
}

// save writes a plan file with mode 0600.
func (f format) save(path string, plan any) error {
	content, err := f.encode(plan)
	if err == nil {
		err = text.WriteFile(path, append(content, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan: %w", err)
	}
	return nil
}

// damaged returns the error for a plan file that is corrupt or has been edited.
func (f format) damaged() error {
	return fmt.Errorf("the plan is damaged or has been edited; make a new one with '%s diff --out'", f.command)
}

// decode parses a plan file. into has one destination for each format version, starting with version 1. Its errors
// quote nothing from the file, which may contain secrets.
func (f format) decode(content []byte, into ...any) (version int, _ error) {
	var e envelope
	err := json.Unmarshal(content, &e)
	for _, other := range []format{ofManifests, ofPlaybook} {
		if other != f && e.Format == other.name {
			return 0, fmt.Errorf("it is a plan of '%s diff'; carry it out with '%[1]s apply --plan'", other.command)
		}
	}
	switch {
	case e.Format != f.name && !strings.Contains(string(content[:min(len(content), 100)]), f.name):
		return 0, fmt.Errorf("it is not a plan; make one with '%s diff --out'", f.command)
	case e.Version > f.version:
		return 0, fmt.Errorf("the plan has format version %d, and this Hawser reads up to %d; upgrade Hawser", e.Version, f.version)
	}
	var body bytes.Buffer
	if err != nil || e.Version < 1 || json.Compact(&body, e.Plan) != nil || fmt.Sprintf("%x", sha256.Sum256(body.Bytes())) != e.SHA256 {
		return 0, f.damaged()
	}
	decoder := json.NewDecoder(&body)
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if decoder.Decode(into[e.Version-1]) != nil {
		return 0, f.damaged()
	}
	return e.Version, nil
}

// read reads a plan file, checks its size, and parses it with decode.
func read[P any](path string, decode func([]byte) (*P, error)) (*P, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > maxSize {
		return nil, fmt.Errorf("%s: it is larger than the limit of %d MiB for a plan", path, maxSize>>20)
	}
	content, err := io.ReadAll(io.LimitReader(file, maxSize))
	var p *P
	if err == nil {
		p, err = decode(content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
