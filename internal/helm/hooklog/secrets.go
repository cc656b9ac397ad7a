package hooklog

import (
	"cmp"
	"context"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store"
)

// learnSecrets reads every Secret that a pod uses, including those outside the release, so that their values can be
// masked in its log.
func (l *Log) learnSecrets(ctx context.Context, s *store.Store, p object.Object) {
	s.Secrets.AddCredentialLikeValues(p)
	for _, name := range secretsOf(p["spec"]) {
		found, err := s.Get(ctx, object.MustBuiltinResource(object.Secret), p.Namespace(), name)
		if err != nil {
			l.UnreadableSecret = name
		}
		l.Secrets = append(l.Secrets, secret.ValuesAndTheirFragments(found)...)
	}
}

// secretsOf returns the names of the Secrets that a pod's spec uses in variables or volumes.
func secretsOf(value any) (names []string) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if key == "secretKeyRef" || key == "secretRef" || key == "secret" {
				reference := object.Object(v)
				names = append(names, cmp.Or(reference.String(key, "name"), reference.String(key, "secretName")))
			}
			names = append(names, secretsOf(item)...)
		}
	case []any:
		for _, item := range v {
			names = append(names, secretsOf(item)...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
