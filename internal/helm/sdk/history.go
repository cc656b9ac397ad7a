package sdk

import (
	"cmp"
	"context"
	"errors"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	anyrelease "helm.sh/helm/v4/pkg/release"
	status "helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/hawser-k8s/hawser/internal/helm/bridge"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// History returns the release's revisions, newest first. If the newest is deployed, superseded revisions may be left
// out, to save reading them.
func (c Client) History(ctx context.Context) (revision.History, error) {
	if chartutil.ValidateReleaseName(c.Release.Name) != nil {
		return nil, nil // No release can have an invalid name. An install reports the error.
	}
	b := bridge.New(ctx, c.Store, c.Release.Namespace)
	if kind := c.driver(); kind == "" || kind == "secret" || kind == "secrets" {
		config, _ := b.ToRESTConfig()
		client, err := typedv1.NewForConfig(config)
		if err != nil {
			return nil, err
		}
		h, err := c.readHistory(b, storage.Init(driver.NewSecrets(skipSuperseded{client.Secrets(c.Release.Namespace)})))
		if err != nil || h.Last() != nil && h.Last().Info.Status == status.StatusDeployed {
			return h, err
		}
	}
	return c.AllStoredRevisions(ctx)
}

// AllStoredRevisions returns every stored revision, newest first.
func (c Client) AllStoredRevisions(ctx context.Context) (revision.History, error) {
	if chartutil.ValidateReleaseName(c.Release.Name) != nil {
		return nil, nil
	}
	b := bridge.New(ctx, c.Store, c.Release.Namespace)
	configuration, err := c.configuration(b)
	if err != nil {
		return nil, err
	}
	return c.readHistory(b, configuration.Releases)
}

// skipSuperseded is a Secrets client whose lists skip superseded revisions. That saves downloading up to ten revisions,
// each with a whole chart.
type skipSuperseded struct{ typedv1.SecretInterface }

func (u skipSuperseded) List(ctx context.Context, options metav1.ListOptions) (*corev1.SecretList, error) {
	options.LabelSelector += ",status!=superseded"
	return u.SecretInterface.List(ctx, options)
}

func (c Client) readHistory(b *bridge.Bridge, revisions *storage.Storage) (revision.History, error) {
	stored, err := revisions.History(c.Release.Name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, &historyError{withCauses(err, b.LastConnectionError())}
	}
	h, err := historyOf(stored)
	if h.Last() != nil {
		c.Store.Secrets.AddFromHelmValues(h.Last().Config)
	}
	return h, err
}

func historyOf(stored []anyrelease.Releaser) (revision.History, error) {
	var h revision.History
	for _, item := range stored {
		rev, ok := item.(*revision.Revision)
		if !ok || rev.Info == nil || rev.Chart == nil || rev.Chart.Metadata == nil {
			return nil, errors.New("one of its stored revisions is damaged, or in a format that this Hawser does not know")
		}
		h = append(h, rev)
	}
	slices.SortFunc(h, func(a, b *revision.Revision) int { return cmp.Compare(b.Version, a.Version) })
	return h, nil
}

// SetStatusOfLastRevision sets the status of the newest revision, both in the cluster and in h.
func (c Client) SetStatusOfLastRevision(ctx context.Context, h revision.History, condition status.Status, description string) error {
	s, err := c.begin(ctx, h, Options{})
	if err == nil { // Reading the history again detects that the pending operation has finished after all.
		_, err = s.configuration.Releases.History(c.Release.Name)
	}
	if err != nil {
		return err
	}
	h.Last().SetStatus(condition, description)
	return s.configuration.Releases.Update(h.Last())
}

// restoresOriginal reports whether an action puts the release back as it was before the current run, which a plan
// always allows so that a rescue can roll back. next is the revision to make, or nil for an uninstall.
func (c Client) restoresOriginal(ctx context.Context, last, next *revision.Revision) bool {
	isOfRun := func(rev *revision.Revision) bool {
		return slices.ContainsFunc([]string{object.Secret, "ConfigMap"}, func(kind string) bool {
			return c.Store.CreatedByRun(object.MustBuiltinResource(kind).RefTo(c.Release.Namespace, revision.StorageObjectName(rev)))
		})
	}
	if last == nil || !isOfRun(last) {
		return false
	}
	h, err := c.AllStoredRevisions(ctx)
	return err == nil && h.IsRestoredByDeploying(next, isOfRun)
}
