package state

import (
	"testing"

	status "helm.sh/helm/v4/pkg/release/common"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/render"
)

func TestARevisionOfTheFirstRelease(t *testing.T) {
	const label = "v1.1.b84766d5c76286b7424a3335fc390930da00a1c3" // as Hawser 0.1.0 wrote it
	withDefaults := func(defaults string) *render.Renderer {
		return rendererFor(t, "0.1.0", "{{ toJson .Values | quote }}", "{}", "values.yaml", defaults)
	}
	old := withDefaults("m: {a: null}")
	old.Helm4Nulls = true
	stored, err := old.Render(t.Context(), render.RandomnessVariant{Revision: 1})
	Must(t, err)
	stored.Info.Status, stored.Labels = status.StatusDeployed, map[string]string{"hawser.dev/digest": label}

	for defaults, want := range map[string]struct{ upgrades, warns bool }{
		"m: {a: null}":          {warns: true},
		"m: {}":                 {},
		"m: {a: null, b: null}": {upgrades: true},
		"m: {a: 1}":             {upgrades: true},
	} {
		got, err := ClassifyDeployed(t.Context(), stored, withDefaults(defaults), ClassifyOptions{ReusesValues: true})
		Must(t, err)
		Equal(t, defaults, []bool{got.Status == OutOfSync, len(got.Warnings) > 0}, []bool{want.upgrades, want.warns})
	}
}
