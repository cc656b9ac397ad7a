// Package tutorial runs the commands of docs/tutorial.md, and compares what they print with the page.
package tutorial

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

var update = flag.Bool("update", false, "write the output of each step into docs/tutorial.md")

// A step is an sh block and, directly below it, a text or diff block with all that its commands print.
// A step without that second block must print nothing.
var stepPattern = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```(?:text|diff)\n(.*?)^```\n)?")

// varying has what differs between two runs, and what the page shows in its place.
var varying = []struct{ pattern, shown string }{
	{`/\S*/hawser-sandbox-\d+`, "/tmp/hawser-sandbox-1234"},
	{`127\.0\.0\.1:\d+`, "127.0.0.1:40123"},
	{`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC`, "2027-01-04 09:30:00 UTC"},
	{`hawser\.k8s \d+\.\d+\.\d+`, "hawser.k8s 0.3.0"},
	{`(?m) +$`, ""},
}

// The commands run as they are written, except that make is told not to fetch the tools again while other tests use them.
const preamble = `make() { command make --no-print-directory --assume-old=.tools/newest/.fetched "$@"; }` + "\n"

const endOfStep = "--- end of step ---\n"

func TestMain(m *testing.M) { Main(m) }

func TestEachStepPrintsWhatThePageShows(t *testing.T) {
	PinnedToolPath(t, Newest, "kube-apiserver")
	path := filepath.Join(RepositoryRoot(), "docs", "tutorial.md")
	content, err := os.ReadFile(path)
	Must(t, err)
	page := string(content)
	steps := stepPattern.FindAllStringSubmatch(page, -1)
	if len(steps) == 0 {
		t.Fatal("docs/tutorial.md has no sh block")
	}

	script := preamble
	for _, step := range steps {
		script += step[1] + "echo " + endOfStep
	}
	outputs := strings.Split(typeIntoShell(t, script), endOfStep)
	if len(outputs) != len(steps)+1 {
		t.Fatalf("the shell ended after %d of %d steps:\n%s", len(outputs)-1, len(steps), strings.Join(outputs, endOfStep))
	}

	for i, step := range steps {
		block, commands, want := step[0], step[1], step[2]
		got := normalize(outputs[i])
		switch {
		case got == want:
		case *update && want != "":
			page = strings.Replace(page, block, strings.TrimSuffix(block, want+"```\n")+got+"```\n", 1)
		default:
			t.Errorf("after\n%s\nthe page shows\n%s\nbut the output is\n%s\nIf that is right, run this test with -update.",
				commands, want, got)
		}
	}
	if *update {
		Must(t, os.WriteFile(path, []byte(page), 0o644))
	}
}

func TestTheREADMEQuotesTheTutorialsVerdict(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(RepositoryRoot(), "README.md"))
	Must(t, err)
	page, err := os.ReadFile(filepath.Join(RepositoryRoot(), "docs", "tutorial.md"))
	Must(t, err)
	_, verdict, found := strings.Cut(string(readme), "```text\n")
	if !found {
		t.Fatal("README.md has no text block")
	}
	verdict, _, _ = strings.Cut(verdict, "```")
	Contains(t, string(page), verdict)
}

// typeIntoShell gives a script to bash on its standard input, so that the shell of make sandbox reads the lines
// that follow that command, as it would from a keyboard. It returns all that was printed.
func typeIntoShell(t *testing.T, script string) string {
	t.Helper()
	prefix := t.TempDir()
	shell := exec.Command("bash")
	shell.Dir = RepositoryRoot()
	shell.Env = append(sandbox.IsolatedEnviron(),
		"PREFIX="+prefix, "PATH="+prefix+"/bin:"+os.Getenv("PATH"), "MAKEFLAGS=", "LC_ALL=C.UTF-8")
	shell.Stdin = strings.NewReader(script)
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func normalize(output string) string {
	for _, v := range varying {
		output = regexp.MustCompile(v.pattern).ReplaceAllString(output, v.shown)
	}
	if output = strings.Trim(output, "\n"); output == "" {
		return ""
	}
	return output + "\n"
}
