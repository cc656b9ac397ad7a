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
	"github.com/hawser-k8s/hawser/internal/input/text"
)

// Pull is a download of a chart into a folder.
type Pull struct {
	Source
	Destination string
	Untar       bool
	Replace     bool // a folder that already holds the chart
	Provenance  bool // also save the .prov file
	Verify      bool
	Keyring     string
}

// Done reports whether the destination already holds the very version that is asked for.
func (p Pull) Done() bool {
	name := strings.TrimSuffix(strings.TrimSuffix(path.Base(p.Ref), ".tgz"), "-"+p.Version)
	held := filepath.Join(p.Destination, name)
	if !p.Untar {
		held += "-" + p.Version + ".tgz"
		if _, err := os.Stat(held + ".prov"); err != nil && (p.Provenance || p.Verify) {
			return false
		}
		if p.Verify {
			if _, err := downloader.VerifyChart(held, held+".prov", p.keyring()); err != nil {
				return false
			}
		}
	}
	loaded, err := loader.Load(held)
	return err == nil && loaded.Metadata.Version == p.Version
}

func (p Pull) keyring() string {
	return cmp.Or(p.Keyring, filepath.Join(cmp.Or(os.Getenv("GNUPGHOME"), text.ExpandPath("~/.gnupg")), "pubring.gpg"))
}

// Run downloads a chart, and says who signed it if it was verified. Nothing reaches the
// destination before that has succeeded.
func (p Pull) Run(ctx context.Context, h *home.Home) (signature string, err error) {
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
		return signature, unpack(ctx, archive, p.Destination, p.Replace)
	}
	for _, suffix := range []string{".prov", ""} {
		content, err := os.ReadFile(archive + suffix)
		if err == nil {
			err = home.SaveFile(filepath.Join(p.Destination, filepath.Base(archive)+suffix), content, 0o644)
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

func unpack(ctx context.Context, archive, destination string, replace bool) error {
	loaded, err := loader.Load(archive)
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
		case !replace:
			return fmt.Errorf("failed to untar: %s already exists, at version %s; set force: true to replace it", target, existing.Version)
		}
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	return chartutil.ExpandFile(destination, archive)
}
