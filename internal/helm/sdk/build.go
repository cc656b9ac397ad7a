package sdk

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Build parses a manifest into Helm's resource list. Helm does not say whether the manifest is the new revision's, an
// earlier revision's or a hook's, so that is found by comparing the text.
func (s *session) Build(reader io.Reader, _ bool) (resources kube.ResourceList, err error) {
	content, err := io.ReadAll(reader)
	if err = cmp.Or(err, s.awaitCRDs()); err != nil { // A hook may use a CRD that this run has just created.
		return nil, s.failed(err)
	}
	manifest := string(content)
	isEarlier := slices.IndexFunc(s.records.earlier(), func(rev *revision.Revision) bool { return rev.Manifest == manifest })
	switch hook, wanted := s.records.hookWith(manifest), s.records.wanted(); {
	case hook == nil && s.options.WriteObjects != nil: // The caller writes the release's objects, so Helm is given none.
	case isPlaceholder(manifest):
		resources, err = s.buildWanted(s.rendered.Manifest)
	case hook != nil:
		resources, err = s.buildHook(hook)
	case s.records.uninstalling:
		resources, err = s.buildDeletable()
	case wanted != nil && wanted.Manifest == manifest:
		resources, err = s.buildWanted(manifest)
	case isEarlier >= 0:
		resources, err = s.buildEarlier(s.records.earlier()[isEarlier])
	default: // This is a file from crds/, or the release's namespace.
		resources, err = s.build(manifest)
	}
	s.bridge.Prefetch(targetsOf(resources))
	return resources, s.failed(err)
}

// build parses a manifest without client-side validation. The server validates it anyway, and this saves downloading
// the OpenAPI document.
func (s *session) build(manifest string) (kube.ResourceList, error) {
	documents, _ := s.inventory.ParseManifest(manifest) // Helm's own Build, below, reports a manifest that cannot be parsed.
	s.client.Store.Secrets.AddFromManifests(revision.ObjectsOf(documents)...)
	s.progress.noteSources(documents)
	if err := s.client.checkCRDOrder(s.ctx, documents); err != nil {
		return nil, err
	}
	return s.Interface.Build(strings.NewReader(manifest), false)
}

func (s *session) buildWanted(manifest string) (_ kube.ResourceList, err error) {
	if manifest, err = s.asServed("", manifest); err == nil {
		s.manifest, err = s.build(manifest)
	}
	return s.manifest, err
}

// asServed rewrites a stored manifest to use the API versions that are served now. It does so only for an uninstall or
// the rollback of a failure, where the user cannot supply a newer chart.
func (s *session) asServed(source, manifest string) (string, error) {
	if s.records.uninstall == nil && !s.bridge.Undoing.Load() {
		return manifest, nil
	}
	served, err := s.inventory.ConvertToServedVersions(source, manifest)
	for _, d := range served.Gone {
		s.client.Warn(fmt.Sprintf("%s: %s is left out, because its kind is no longer served", s.client.Release, d.Describe()))
	}
	s.strict = s.strict || served.Moved
	return served.Manifest, err
}

func (s *session) buildHook(hook *helm.Hook) (kube.ResourceList, error) {
	manifest, err := s.asServed(hook.Path, hook.Manifest)
	if err != nil {
		return nil, err
	}
	resources, err := s.build(manifest)
	for _, info := range resources {
		s.hooks.of[info] = hook
	}
	return resources, err
}

// buildEarlier returns those objects of an earlier revision that can still exist. Helm itself would fail if the
// revision uses an API that is no longer served.
func (s *session) buildEarlier(rev *revision.Revision) (kube.ResourceList, error) {
	members, err := s.inventory.ManifestObjects(rev)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		s.progress.noteSources(m.Documents)
	}
	return infosOf(s.Interface, members)
}

// checkCRDOrder fails if a manifest has a custom resource whose CRD is in the same manifest and not yet installed. Helm
// cannot install that, and its own error does not say why.
func (c Client) checkCRDOrder(ctx context.Context, documents []revision.Document) error {
	defined := revision.ResourcesDefinedByCRDs(documents)
	for _, d := range documents {
		if !slices.ContainsFunc(defined, func(r object.Resource) bool { return r.APIVersion == d.APIVersion() && r.Kind == d.Kind() }) {
			continue
		}
		if _, err := c.Store.ResolveExactly(ctx, d.APIVersion(), d.Kind()); cluster.IsNotServed(err) {
			return fmt.Errorf("%s: no matches for kind %q in version %q: its CRD is among the chart's templates, and Helm needs it first; "+
				"move the CRD to crds/ or install it separately, to ensure CRDs are installed first",
				d.Describe(), d.Kind(), d.APIVersion())
		}
	}
	return nil
}

// explainOwnership adds the chart file, the current owner and the fix to Helm's error about an existing object that the
// release does not own.
func explainOwnership(s *session, err error) error {
	for _, target := range targetsOf(s.manifest) {
		if !helmtext.IsNotOwnedByRelease(err, target.Ref) {
			continue
		}
		live, _ := s.bridge.Read(target) // Helm has just read the object, so this read is cached.
		owner := cmp.Or(s.client.Release.DescribeOtherOwner(live), "no release")
		explained := fmt.Errorf("%s belongs to %s; %s to adopt it: %w",
			s.progress.describe(target.Ref), owner, s.client.Store.Advice.HowToEnable("take_ownership"), err)
		return helmtext.WithHelm3Message(explained, err.Error())
	}
	return err
}

// requireServed fails if a revision uses an API that is no longer served, so that a rollback to it is refused before it
// writes anything.
func (c Client) requireServed(ctx context.Context, rev *revision.Revision) error {
	documents, err := revision.Parse("", rev.Manifest, false)
	for _, d := range documents {
		if _, err := c.Store.ResolveExactly(ctx, d.APIVersion(), d.Kind()); cluster.IsNotServed(err) {
			return fmt.Errorf("%s: revision %d has it at %s, which the cluster no longer serves "+
				"(no matches for kind %q in version %[3]q); serve that API again, or upgrade to a chart that does without it",
				d.Describe(), rev.Version, d.APIVersion(), d.Kind())
		} else if err != nil {
			return fmt.Errorf("%s: %w", d.Describe(), err)
		}
	}
	return err
}
