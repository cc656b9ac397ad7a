package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Revision is one stored state of a release.
type Revision = helm.Release

// history is revisions, the newest first. Those before a deployed one may be missing.
type history []*Revision

func (h history) last() *Revision {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

// current returns the revision that an upgrade starts from.
func (h history) current() *Revision {
	if i := slices.IndexFunc(h, func(r *Revision) bool { return r.Info.Status == common.StatusDeployed }); i >= 0 {
		return h[i]
	}
	return h.last()
}

// Last returns the newest revision, or nil if there is none.
func (t *Target) Last(ctx context.Context) (*Revision, error) {
	h, err := t.history(ctx)
	return h.last(), t.fail(ctx, err)
}

func (t *Target) history(ctx context.Context) (history, error) {
	if chartutil.ValidateReleaseName(t.Name) != nil {
		return nil, nil // There can be no such release; an install says why.
	}
	config := t.client.LibraryConfig(ctx)
	if kind := os.Getenv("HELM_DRIVER"); kind == "" || kind == "secret" || kind == "secrets" {
		client, err := typedv1.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		h, err := t.readHistory(storage.Init(driver.NewSecrets(unsuperseded{client.Secrets(t.Namespace)})))
		if err != nil || h.last() != nil && h.last().Info.Status == common.StatusDeployed {
			return h, err
		}
	}
	configuration, _, err := t.configuration(config)
	if err != nil {
		return nil, err
	}
	return t.readHistory(configuration.Releases)
}

// unsuperseded spares a healthy release the download of ten revisions, each holding a whole chart.
type unsuperseded struct{ typedv1.SecretInterface }

func (u unsuperseded) List(ctx context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	options.LabelSelector += ",status!=superseded"
	return u.SecretInterface.List(ctx, options)
}

func (t *Target) readHistory(store *storage.Storage) (history, error) {
	stored, err := store.History(t.Name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("cannot read its history: %w", err)
	}
	var h history
	for _, item := range stored {
		revision, ok := item.(*Revision)
		if !ok || revision.Info == nil || revision.Chart == nil || revision.Chart.Metadata == nil {
			return nil, errors.New("one of its stored revisions is damaged, or in a format that this Hawser does not know")
		}
		h = append(h, revision)
	}
	slices.SortFunc(h, func(a, b *Revision) int { return cmp.Compare(b.Version, a.Version) })
	return h, nil
}

// busy explains a revision that blocks upgrades, and is nil for any other.
func (t *Target) busy(h history) error {
	last := h.last()
	since, wayOut := last.Info.LastDeployed, "remove the release with state: absent or 'helm uninstall'"
	switch {
	case last.Info.Status == common.StatusUninstalling:
		since = last.Info.Deleted
	case !last.Info.Status.IsPending():
		return nil
	case h.current() != last:
		wayOut = fmt.Sprintf("run 'helm rollback %s %d --namespace %s', or delete the revision's record, %s.%s.v%d",
			t.Name, h.current().Version, t.Namespace, storage.HelmStorageType, t.Name, last.Version)
	default:
		wayOut += fmt.Sprintf(", or keep its objects and delete the revision's record, %s.%s.v%d", storage.HelmStorageType, t.Name, last.Version)
	}
	return fmt.Errorf("another operation (install/upgrade/rollback) is in progress: revision %d has been %s for %s; if nothing is working on it any more, %s",
		last.Version, last.Info.Status, max(time.Since(since), 0).Round(time.Second), wayOut)
}
