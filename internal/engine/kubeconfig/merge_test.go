package kubeconfig

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestApply(t *testing.T) {
	const existing = "{name: ann, user: {token: old, extra: kept}}"
	for name, c := range map[string]struct{ entry, behavior, want string }{
		"merge keeps the other settings":          {"ann", "merge", "{name: ann, user: {token: new, extra: kept}}"},
		"replace drops them":                      {"ann", "replace", "{name: ann, user: {token: new}}"},
		"keep leaves an existing entry":           {"ann", "keep", existing},
		"keep adds a missing entry":               {"bob", "keep", existing + ", {name: bob, user: {token: new}}"},
		"remove deletes the entry":                {"ann", "remove", ""},
		"remove ignores an entry that is missing": {"bob", "remove", existing},
	} {
		config := YAML(t, "{users: [%s]}", existing)
		_, err := Entry{Name: c.entry, Behavior: c.behavior, Settings: map[string]any{"token": "new"}}.Apply(config, "user")
		Must(t, err)
		Equal(t, name, config, YAML(t, "{users: [%s]}", c.want))
	}
	_, err := Entry{Name: "ann"}.Apply(YAML(t, "{users: text}"), "user")
	Contains(t, err, "its users are not a list")
}
