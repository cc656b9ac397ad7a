package advice

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestAnOptionIsNamedAsTheUserWritesIt(t *testing.T) {
	for syntax, want := range map[OptionSyntax][]string{
		ModuleOptions: {"take_over_set", "set take_over_set: true"},
		CommandFlags:  {"--take-over-set", "pass --take-over-set"},
	} {
		Equal(t, "the name and the instruction", []string{syntax.OptionName("take_over_set"), syntax.HowToEnable("take_over_set")}, want)
	}
}
