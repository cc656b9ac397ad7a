package known_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// If the allowlist mistook a flag's value for an operand, or an operand for a value, it could overlook the next flag.
func TestEachFlagTakesAValueIfTheProgramSaysSo(t *testing.T) {
	ofKubectl := regexp.MustCompile(`(?m)^\s+(?:(-\w), )?(--[\w-]+)=(.*?):`)
	ofHelm := regexp.MustCompile(`(?m)^\s+(?:(-\w), )?(--[\w-]+)( \S+)?  `)
	// kubectl's help does not show that these flags may be given without a value.
	optional := regexp.MustCompile(`^--(dry-run|cascade|validate)$`)
	for _, path := range []string{
		testenv.PinnedToolPath(t, testenv.Newest, "kubectl"), testenv.PinnedToolPath(t, testenv.Peers, "oc"),
		testenv.PinnedToolPath(t, testenv.Incumbent, "helm"), testenv.PinnedToolPath(t, testenv.Peers, "helm"),
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			program, compared := known.CanonicalProgramName(path), 0
			for _, verb := range known.Verbs(program) {
				command := exec.Command(path, append(strings.Fields(verb), "--help")...)
				command.Env = []string{"HOME=" + t.TempDir()}
				help, err := command.Output()
				if err != nil {
					t.Errorf("%s: %v", verb, err)
				}
				flagInHelp := ofKubectl
				if program == known.Helm {
					flagInHelp = ofHelm
				}
				for _, match := range flagInHelp.FindAllStringSubmatch(string(help), -1) {
					takesValue := match[3] != "true" && match[3] != "false" && !optional.MatchString(match[2])
					if program == known.Helm {
						takesValue = match[3] != "" && !strings.Contains(match[3], "[=")
					}
					for _, name := range match[1:3] {
						if ours, isKnown := known.TakesValue(program, verb, name); isKnown {
							if compared++; ours != takesValue {
								t.Errorf("%s %s: it takes a value: %v", verb, name, takesValue)
							}
						}
					}
				}
			}
			if compared < 300 {
				t.Errorf("only %d flags were compared", compared)
			}
		})
	}
}
