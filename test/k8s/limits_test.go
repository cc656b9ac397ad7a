package k8s

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// Refusing an input that is over a limit must be cheap, so each case runs with only 10 s of processor time and 600 MB
// of data.
func TestLimits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	huge := WriteFile(t, dir, "huge.yaml", "")
	Must(t, os.Truncate(huge, 8<<30))
	laughs := "a0: &a0 [" + strings.Repeat("x", 100) + "]\n"
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		chunk := []byte(strings.Repeat("# comment\n", 100_000))
		for range 200 {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}))
	defer endless.Close()
	good := WriteFile(t, dir, "good.yaml", "{kind: Secret, metadata: {name: a}}")
	longAliases := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 1e4) + "]"
	deepYAML := "a: " + strings.Repeat("[", 600) + strings.Repeat("]", 600)
	deeperYAML := "a: " + strings.Repeat("[", 1e6)
	deepJSON := strings.Repeat(`{"a":`, 1e5) + "1" + strings.Repeat("}", 1e5)
	for args, want := range map[string]string{
		"diff -f " + huge:                                         "larger than the limit of 64 MiB",
		"diff -f /dev/zero":                                       "larger than the limit of 64 MiB",
		"diff -f - < /dev/zero":                                   "standard input: it is larger than the limit",
		"diff -f " + endless.URL:                                  "larger than the limit of 64 MiB",
		"diff -f " + good + " --kubeconfig " + huge:               "larger than the limit of 64 MiB",
		"apply --plan " + huge:                                    "larger than the limit of 256 MiB",
		"diff -f " + WriteFile(t, dir, "laughs.yaml", laughs):     "aliases expand past the limit",
		"diff -f " + WriteFile(t, dir, "long.yaml", longAliases):  "aliases expand past the limit",
		"diff -f " + WriteFile(t, dir, "deep.yaml", deepYAML):     "limit of 500 levels",
		"diff -f " + WriteFile(t, dir, "deeper.yaml", deeperYAML): "limit of 500 levels",
		"diff -f " + WriteFile(t, dir, "deep.json", deepJSON):     "limit of 500 levels",
	} {
		command := exec.Command("sh", "-c", `ulimit -t 10; ulimit -d 600000; exec "$0" `+args, HawserBinary(t))
		command.Env = []string{"KUBECONFIG=/none"}
		output, _ := command.CombinedOutput()
		Contains(t, string(output), want)
		Equal(t, "exit code", command.ProcessState.ExitCode(), 2)
	}
}
