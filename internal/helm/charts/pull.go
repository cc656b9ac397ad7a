package charts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/downloader"

	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

// Puller holds the settings for downloading a chart into a folder, like helm pull.
type Puller struct {
	Source
	Destination string
	Untar       bool
	Replace     bool // with Untar, replace a folder that already has the chart
	Provenance  bool // also save the .prov file
	Verify      bool
	Keyring     string
	// Shadow receives the files instead of the real folder in a preview.
	Shadow *shadow.Shadow
}

// IsAlreadyPresent reports whether the destination already has exactly the requested version of the chart.
func (p Puller) IsAlreadyPresent(h *home.Home) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(path.Base(p.Ref), ".tgz"), "-"+p.Version)
	held := filepath.Join(p.Destination, name)
	if !p.Untar {
		held += "-" + p.Version + ".tgz"
	}
	signature, _ := h.Shadow.PathForReading(held + ".prov") // A file that cannot be read counts as missing.
	held, _ = h.Shadow.PathForReading(held)
	if !p.Untar {
		if _, err := os.Stat(signature); err != nil && (p.Provenance || p.Verify) {
			return false
		}
		if p.Verify {
			if _, err := downloader.VerifyChart(held, signature, p.keyring()); err != nil {
				return false
			}
		}
	}
	loaded, err := loader.Load(held)
	return err == nil && loaded.Metadata.Version == p.Version
}

func (p Puller) keyring() string {
	return cmp.Or(p.Keyring, filepath.Join(cmp.Or(os.Getenv("GNUPGHOME"), text.ExpandPath("~/.gnupg")), "pubring.gpg"))
}

// Run downloads the chart, and returns a description of the signer if it was verified. Nothing is written to the
// destination unless both succeed.
func (p Puller) Run(ctx context.Context, h *home.Home) (signature string, err error) {
	verify := downloader.VerifyNever
	if p.Verify {
		verify = downloader.VerifyAlways
	} else if p.Provenance {
		verify = downloader.VerifyLater
	}
	archive, signature, err := fetch(ctx, h, p.Source, verify, p.keyring())
	if err != nil {
		return "", err
	}
	if p.Untar {
		return signature, p.unpack(ctx, archive)
	}
	for _, suffix := range []string{".prov", ""} {
		content, err := os.ReadFile(archive + suffix)
		if err == nil {
			err = p.save(filepath.Base(archive)+suffix, content)
		} else if suffix != "" {
			err = nil
			if p.Provenance {
				h.Warn(fmt.Sprintf("the chart %s has no provenance file", p.Ref))
			}
		}
		if err != nil {
			return "", err
		}
	}
	return signature, nil
}

func (p Puller) save(name string, content []byte) error {
	path, err := p.Shadow.PathForWriting(filepath.Join(p.Destination, name), shadow.File)
	if err != nil {
		return err
	}
	return home.SaveFile(path, content, 0o644)
}

func (p Puller) unpack(ctx context.Context, archive string) error {
	loaded, err := loader.Load(archive)
	if err != nil {
		return err
	}
	if _, err := p.Shadow.PathForWriting(filepath.Join(p.Destination, loaded.Name()), shadow.Tree); err != nil {
		return err
	}
	destination, err := p.Shadow.WithoutChangeTracking().PathForWriting(p.Destination, shadow.Folder)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(destination, 0o755); err != nil {
		return err
	}
	unlock, err := home.Lock(ctx, destination)
	if err != nil {
		return err
	}
	defer unlock()
	target := filepath.Join(destination, loaded.Name())
	if _, err := os.Lstat(target); err == nil {
		existing, err := chartutil.LoadChartfile(filepath.Join(target, "Chart.yaml"))
		switch {
		case err != nil || filepath.Dir(target) != filepath.Clean(destination):
			return fmt.Errorf("failed to untar: %s already exists and is not a chart; move it away", target)
		case !p.Replace:
			return fmt.Errorf("failed to untar: %s already exists, at version %s; set force: true to replace it", target, existing.Version)
		}
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	return chartutil.ExpandFile(destination, archive)
}
