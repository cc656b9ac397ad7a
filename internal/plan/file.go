package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/reconcile"
	"github.com/hawser-k8s/hawser/internal/text"
)

const (
	format = "hawser-plan"
	// Version must grow whenever an older Hawser would carry out a plan differently.
	Version = 1
	// MaxSize bounds a plan file, which holds the definitions of several inputs.
	MaxSize = 4 * text.MaxSize
)

// envelope is the file. Its checksum, of the plan as compact JSON, finds damage, not forgery.
type envelope struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	SHA256  string          `json:"sha256"`
	Plan    json.RawMessage `json:"plan"`
}

// Encode returns the content of a plan file.
func (p *Plan) Encode() ([]byte, error) {
	body, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(envelope{format, Version, fmt.Sprintf("%x", sha256.Sum256(body)), body}, "", " ")
}

// Save writes a plan that only its owner can read, since it holds the values of Secrets.
func (p *Plan) Save(path string) error {
	content, err := p.Encode()
	if err == nil {
		err = text.WriteFile(path, append(content, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan: %w", err)
	}
	return nil
}

// Load reads a plan file.
func Load(path string) (*Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("%s: it is larger than the limit of %d MiB for a plan", path, MaxSize>>20)
	}
	content, err := io.ReadAll(io.LimitReader(file, MaxSize))
	var p *Plan
	if err == nil {
		p, err = Decode(content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

var errDamaged = errors.New("the plan is damaged or has been edited; make a new one with 'hawser diff --out'")

// Decode reads the content of a plan file. Its errors quote nothing from it.
func Decode(content []byte) (*Plan, error) {
	var e envelope
	err := json.Unmarshal(content, &e)
	switch {
	case e.Format != format && !strings.Contains(string(content[:min(len(content), 100)]), format):
		return nil, errors.New("it is not a plan; make one with 'hawser diff --out'")
	case e.Version > Version:
		return nil, fmt.Errorf("the plan has format version %d, and this Hawser reads up to %d; upgrade Hawser", e.Version, Version)
	}
	var body bytes.Buffer
	if err != nil || e.Version < 1 || json.Compact(&body, e.Plan) != nil || fmt.Sprintf("%x", sha256.Sum256(body.Bytes())) != e.SHA256 {
		return nil, errDamaged
	}
	var p Plan
	decoder := json.NewDecoder(&body)
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if decoder.Decode(&p) != nil || p.Options.State != reconcile.Present || p.Options.Concurrency < 0 || p.Cluster.Server == "" {
		return nil, errDamaged
	}
	for _, planned := range p.Objects {
		object.ResolveNumbers(planned.Definition)
	}
	return &p, nil
}
