package sdk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// hookWith returns the hook of the newest revision that has a manifest, or nil.
func (s *session) hookWith(manifest string) *helm.Hook {
	if newest := s.revisions().Last(); newest != nil {
		for _, hook := range newest.Hooks {
			if hook.Manifest == manifest {
				return hook
			}
		}
	}
	return nil
}

func (s *session) buildHook(hook *helm.Hook) (resources kube.ResourceList, err error) {
	manifest := hook.Manifest
	if s.records.uninstall != nil { // No new chart can replace the hooks of an uninstall.
		if manifest, err = s.asServed(hook); err != nil {
			return nil, err
		}
	}
	resources, err = s.build(manifest)
	for _, info := range resources {
		s.hookOf[info] = hook
	}
	return resources, err
}

// asServed returns a stored hook at API versions that are still served, and without the objects whose kind is gone.
func (s *session) asServed(hook *helm.Hook) (string, error) {
	documents, err := revision.Parse(hook.Path, hook.Manifest, false)
	var manifest strings.Builder
	for _, d := range documents {
		served, err := s.servedAs(d)
		if err != nil {
			return "", err
		} else if served.Kind == "" {
			s.client.Warn(fmt.Sprintf("%s: the hook %s is left out, because its kind is no longer served", s.client.Release, d.Describe()))
			continue
		}
		d.Object["apiVersion"] = served.APIVersion
		fmt.Fprintf(&manifest, "---\n# Source: %s\n%s\n", hook.Path, object.Canonical(d.Object))
	}
	return manifest.String(), err
}

// areHooks looks at the first, since Helm never passes hooks and other objects together.
func (s *session) areHooks(resources kube.ResourceList) bool {
	return len(resources) > 0 && s.hookOf[resources[0]] != nil
}

// eventsOf returns the events on which a hook runs, as the chart spells them. It is "" for other objects.
func (s *session) eventsOf(resources kube.ResourceList) string {
	if !s.areHooks(resources) {
		return ""
	}
	var events []string
	for _, event := range s.hookOf[resources[0]].Events {
		events = append(events, event.String())
	}
	return cmp.Or(objectOf(resources[0]).Annotation(object.HelmHook), strings.Join(events, ","))
}

// liveHook returns the object that has a hook's name, or nil. Helm needs no right to read one.
func (s *session) liveHook(info *resource.Info) (live object.Object) {
	if address := addressOf(info); address.Complete() {
		live, _ = s.bridge.Read(address) // The write reports any other failure.
	}
	return live
}

func (s *session) mayDeleteHook(info *resource.Info) bool {
	transient := slices.Contains(s.hookOf[info].DeletePolicies, helm.HookSucceeded)
	reason := keep.Hook(s.client.Release, objectOf(info), s.liveHook(info), transient)
	s.spared[addressOf(info).ID()] = reason != ""
	if reason != "" && transient {
		s.leave(addressOf(info).Ref, reason)
	}
	return reason == "" && info.Name != "" // An object that the server named cannot be found again.
}

// updateHooksInPlace writes the hooks whose objects are not deleted to be made again, and returns the rest.
func (s *session) updateHooksInPlace(resources kube.ResourceList) (missing kube.ResourceList, _ error) {
	if !s.areHooks(resources) {
		return resources, nil
	}
	for _, info := range resources {
		live := s.liveHook(info)
		if keep.Hook(s.client.Release, objectOf(info), live, false) == "" {
			missing = append(missing, info)
			continue
		}
		appliedBefore, err := s.appliedBefore()
		if err != nil {
			return nil, err
		}
		if s.client.Release.Owns(live) { // The marks tell the next upgrade to spare it too.
			info.Object = &unstructured.Unstructured{Object: s.client.Release.Claimed(objectOf(info))}
		}
		// Helm would have got past an immutable field, by deleting the object.
		mode := converge.Mode{ForHelm: true, Apply: true, Recreate: true}
		if _, err := s.write(info, mode, appliedBefore(addressOf(info).Ref), nil); err != nil {
			return nil, err
		}
	}
	return missing, nil
}
