package testenv

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// DifferentialScenario is a list of tasks that must give the same results, and leave the same objects, on
// kubernetes.core and on Hawser.
type DifferentialScenario struct {
	// Tasks has the format of [Ansible.RunTasks]. Each side gets a new namespace in {{ ns }} and a new folder in {{
	// playbook_dir }}, which are replaced by "NS" and "DIR" before the results are compared.
	Tasks   string
	Files   map[string]string // written beside the playbook
	Kinds   []string          // the kinds whose objects in the namespace are compared afterwards
	Allowed []ExpectedDifference
	// Volatile matches the paths whose values differ between any two runs. Both sides must still have those paths.
	Volatile string
	// Unsettled matches the paths that a controller writes at an unpredictable time. They are not compared at all.
	Unsettled string
	Env       []string
}

// ExpectedDifference is a deliberate difference from kubernetes.core. A scenario fails if it allows a difference that
// does not occur.
type ExpectedDifference struct {
	// Path is a regular expression for whole paths, such as `r3.result.data.a` (in the result of the
	// fourth task) or `live.ConfigMap.a.data.b`.
	Path string
	// Documented is a phrase that must appear in the list of differences in docs/migration.md.
	Documented string
}

// always lists the differences that are allowed in every scenario.
var always = []ExpectedDifference{
	{`r\d+\..*managedFields.*|live\..*managedFields.*`, "the field manager is `hawser`"},
	{`r\d+\.(.*\.)?(before_header|after_header|prepared)`, "gains `before_header` and `after_header`"},
	{`r\d+\.(warnings|deprecations|exception|invocation)\b.*`, "No `invocation` or `exception`"},
}

const alwaysVolatile = `.*\.(uid|resourceVersion|creationTimestamp|deletionTimestamp|` +
	`clusterIP|clusterIPs\.\d+|duration|lastTransitionTime|lastUpdateTime)`

var confirmPhrases = flag.Bool("confirm-phrases", false, "also check the tables of phrases against kubernetes.core")

// EnvironmentsForPhraseTests returns the tool environments in which a table of kubernetes.core's error phrases is
// tested. The real kubernetes.core is included only with -confirm-phrases, because it is slow and its version is
// pinned.
func EnvironmentsForPhraseTests() []string {
	if *confirmPhrases {
		return []string{Incumbent, Newest}
	}
	return []string{Newest}
}

// CompareWithKubernetesCore runs a scenario on kubernetes.core and on Hawser, and fails the test on any difference that
// is not allowed.
func (c Cluster) CompareWithKubernetesCore(t *testing.T, scenario DifferentialScenario) {
	t.Helper()
	theirs, ours := c.runScenario(t, Incumbent, scenario), c.runScenario(t, Newest, scenario)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(theirs)), maps.Keys(ours))
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return theirs[path] == ours[path] })
	unexplained := slices.Clone(paths)
	for i, difference := range slices.Concat(scenario.Allowed, always) {
		matches := regexp.MustCompile(`^(` + difference.Path + `)$`).MatchString
		if i < len(scenario.Allowed) && !slices.ContainsFunc(paths, matches) {
			t.Errorf("%s is allowed to differ but does not", difference.Path)
		}
		if !strings.Contains(documentedDifferences(t), difference.Documented) {
			t.Errorf("docs/migration.md does not list the difference %q", difference.Documented)
		}
		unexplained = slices.DeleteFunc(unexplained, matches)
	}
	for _, path := range unexplained {
		t.Errorf("%s: kubernetes.core has %.300s, Hawser %.300s", path, orAbsent(theirs[path]), orAbsent(ours[path]))
	}
}

func orAbsent(value string) string {
	if value == "" {
		return "nothing"
	}
	return value
}

// runScenario runs a scenario on one side, and returns each scalar of the results and the objects as JSON, by its path.
func (c Cluster) runScenario(t *testing.T, tools string, scenario DifferentialScenario) map[string]string {
	t.Helper()
	namespace := c.NewNamespace(t)
	dir := t.TempDir()
	for name, content := range scenario.Files {
		WriteFile(t, dir, name, content)
	}
	results, _ := Ansible{
		Tools:      tools,
		Kubeconfig: c.Kubeconfig,
		Dir:        dir,
		Env:        scenario.Env,
		Args:       []string{"-e", "ns=" + namespace},
	}.RunTasks(t, scenario.Tasks)
	volatile := regexp.MustCompile(`^(` + alwaysVolatile + `|` + scenario.Volatile + `)$`)
	neutral := strings.NewReplacer(dir, "DIR", namespace, "NS")
	flat := map[string]string{}
	unsettled := regexp.MustCompile(`^(` + scenario.Unsettled + `)$`)
	record := func(path string, value any) {
		if unsettled.MatchString(path) {
			return
		}
		flat[neutral.Replace(path)] = neutral.Replace(JSON(value))
		if volatile.MatchString(path) {
			flat[neutral.Replace(path)] = "something"
		}
	}
	for i, result := range results {
		flatten(fmt.Sprintf("r%d", i), map[string]any(result), record)
	}
	for _, kind := range scenario.Kinds {
		found, err := c.Client.Find(context.Background(), c.Resource(t, kind), cluster.Query{Namespace: namespace})
		Must(t, err)
		for _, live := range found {
			if live.Name() != "kube-root-ca.crt" {
				flatten("live."+live.Kind()+"."+stableName(live), map[string]any(live), record)
			}
		}
	}
	return flat
}

func stableName(o object.Object) string {
	if base := o.String("metadata", "generateName"); base != "" {
		return base
	}
	return o.Name()
}

func flatten(path string, value any, record func(string, any)) {
	mapping, _ := value.(map[string]any)
	list, _ := value.([]any)
	for key, item := range mapping {
		flatten(path+"."+key, item, record)
	}
	for i, item := range list {
		flatten(fmt.Sprintf("%s.%d", path, i), item, record)
	}
	if len(mapping)+len(list) == 0 {
		record(path, value)
	}
}

func documentedDifferences(t *testing.T) string {
	content, err := os.ReadFile(filepath.Join(RepositoryRoot(), "docs", "migration.md"))
	Must(t, err)
	_, section, _ := strings.Cut(string(content), "## Differences from kubernetes.core")
	return strings.Join(strings.Fields(section), " ")
}
