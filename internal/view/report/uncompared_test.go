package report

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestARunWithAnUncomparedObjectIsNeverSaidToChangeNothing(t *testing.T) {
	for want, run := range map[string]Run{
		"The preview is incomplete: 1 Secret could not be compared. The rest changes nothing.": {Ended: true},
		"so its changes are not known. Also, 1 Secret could not be compared.":                  {},
		"could not be compared. The rest: No object changes, but files do.":                    {Ended: true, FileTasks: []Step{{}}},
	} {
		run.Uncompared = []object.Ref{{Kind: "Secret", Name: "a"}}
		expect.Contains(t, run.headline(), want)
		expect.Equal(t, "it changes nothing", run.ChangesNothing(), false)
	}
}
