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
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Build turns a manifest into Helm's objects. Helm does not say which manifest it is, so the text has to tell.
func (s *session) Build(reader io.Reader, _ bool) (resources kube.ResourceList, err error) {
	content, err := io.ReadAll(reader)
	if err = cmp.Or(err, s.awaitCRDs()); err != nil { // A hook may need a CRD of the same run.
		return nil, s.failed(err)
	}
	manifest := string(content)
	isEarlier := slices.IndexFunc(s.records.earlier(), func(rev *revision.Revision) bool { return rev.Manifest == manifest })
	switch hook, wanted := s.records.hookWith(manifest), s.records.wanted(); {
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
	default: // It is a file of crds/, or the namespace.
		resources, err = s.build(manifest)
	}
	s.bridge.ReadAhead(addressesOf(resources))
	return resources, s.failed(err)
}

// build leaves validation to the server, which spares the download of its OpenAPI.
func (s *session) build(manifest string) (kube.ResourceList, error) {
	documents, _ := s.inventory.Parse(manifest) // Helm reports what cannot be read.
	s.client.Store.Secrets.Define(revision.Objects(documents)...)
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

// asServed rewrites a stored manifest for the APIs that are served now. That is for an uninstall and for the undoing of a
// failure, where no new chart can take its place.
func (s *session) asServed(source, manifest string) (string, error) {
	if s.records.uninstall == nil && !s.bridge.Undoing.Load() {
		return manifest, nil
	}
	served, err := s.inventory.AsServed(source, manifest)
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

// buildEarlier gives Helm the objects that can still exist, where it would fail on an API that is no longer served.
func (s *session) buildEarlier(rev *revision.Revision) (kube.ResourceList, error) {
	members, err := s.inventory.Members(rev)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		s.progress.noteSources(m.Documents)
	}
	return infosOf(s.Interface, members)
}

// checkCRDOrder refuses an object whose kind comes only with the same manifest.
func (c Client) checkCRDOrder(ctx context.Context, documents []revision.Document) error {
	defined := revision.ServedBy(documents)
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

// explainOwnership puts the chart file, the owner and the way out before Helm's refusal of another's object.
func explainOwnership(s *session, err error) error {
	if !strings.Contains(err.Error(), "exists and cannot be imported") {
		return err
	}
	for _, address := range addressesOf(s.manifest) {
		if !strings.Contains(err.Error(), fmt.Sprintf("%s %q in namespace %q", address.Kind, address.Name, address.Namespace)) {
			continue
		}
		live, _ := s.bridge.Read(address) // Helm has just read it.
		owner := cmp.Or(s.client.Release.OtherOwner(live), "no release")
		return fmt.Errorf("%s belongs to %s; set take_ownership: true to adopt it: %w", s.progress.describe(address.Ref), owner, err)
	}
	return err
}

// requireServed refuses to go back to a revision whose objects can no longer be written.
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
