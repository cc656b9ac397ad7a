package readonly

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// reader returns the token of a service account from docs/pipelines.md. That is "pull-request", or "plan", which may
// also read the site's Secrets.
func (s *site) reader(account string) string {
	s.Helper()
	role := documented(s, "pipelines.md", "name: hawser-preview-secrets")
	s.Apply(s, "", "{kind: Namespace, metadata: {name: ci}}\n---\n"+strings.ReplaceAll(role, "namespace: shop", "namespace: "+s.ns))
	return strings.TrimSpace(s.Kubectl(s, "create", "token", account, "-n", "ci"))
}

func (s *site) kubeconfigOf(account, server string) string {
	s.Helper()
	return s.KubeconfigFor(s, server, "{token: "+s.reader(account)+"}", s.ns)
}

// shop installs a release, and writes a playbook that upgrades it and adds a Service.
func (s *site) shop() {
	s.chart(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: "{{ .Values.colour }}"}}`)
	install := exec.Command(PinnedToolPath(s, Incumbent, "helm"), "install",
		"app", filepath.Join(s.dir, "app"), "-n", s.ns, "--set", "colour=red")
	install.Env = []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + s.dir}
	s.expect(0, install)
	s.write(`
- helm: {name: app, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/app", values: {colour: blue}}
- k8s: {kind: Service, name: web, namespace: "{{ ns }}", definition: {spec: {ports: [{port: 80}]}}}`)
}

func (s *site) expectShop(colour string, services ...string) {
	s.Helper()
	Equal(s, "the colour", s.Get(s, "ConfigMap", s.ns, "settings").String("data", "colour"), colour)
	Equal(s, "the Services", s.ObjectNames(s, "Service", s.ns), append([]string{}, services...))
}

func (s *site) read(name string) string {
	s.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	Must(s, err)
	return string(content)
}

func TestTheDocumentedPipelinesPreviewWithReadsAloneAndAnotherUserAppliesThePlan(t *testing.T) {
	t.Parallel()
	github := YAML(t, strings.Replace(documented(t, "pipelines.md", "deploy.yml"), "\non:", "\nevents:", 1))
	gitlab := YAML(t, documented(t, "pipelines.md", ".gitlab-ci.yml"))
	for name, steps := range map[string][2]string{
		"GitHub": {github.String("jobs", "preview", "steps", "1", "run"), github.String("jobs", "apply", "steps", "2", "run")},
		"GitLab": {gitlab.String("preview", "script", "0") + "\n", gitlab.String("apply", "script", "0")},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.shop()
			run := func(script, kubeconfig string) string {
				content, err := os.ReadFile(kubeconfig)
				Must(t, err)
				command := exec.Command("bash", "-ec", script+"\n[ ! -f comment.md ] || cat comment.md")
				command.Dir = s.dir
				command.Env = s.ansible(kubeconfig, "CONFIG="+string(content), "RUNNER_TEMP="+t.TempDir()).HawserCommand(t).Env
				printed, _ := s.expect(0, command)
				return printed
			}
			proxy := s.StartProxy(t, nil)
			report := run(steps[0], s.kubeconfigOf("pull-request", proxy.URL))
			Contains(t, report, "incomplete: 1 Release could not be compared", "1 to create")
			report = run(steps[0], s.kubeconfigOf("plan", proxy.URL))
			Contains(t, report, "colour: blue", "1 to create, 1 to update", "the preview is read-only")
			Equal(t, "the writes", writesAmong(proxy.TakeRequests()), []string{})
			s.expectShop("red")
			run(steps[1], s.Kubeconfig)
			s.expectShop("blue", "web")
		})
	}
}

func TestTheAWXRecipeWorksUnderAnsibleRunner(t *testing.T) {
	s := newSite(t)
	s.shop()
	plans := t.TempDir()
	injectors := YAML(t, documented(t, "pipelines.md", "HAWSER_PLAN_OUT")).Map("env")
	page, err := os.ReadFile(filepath.Join(RepositoryRoot(), "docs/pipelines.md"))
	Must(t, err)
	// job does as AWX does: it copies the project to a new folder, and injects the credential's fields.
	job := func(template, kubeconfig string, code int) string {
		row := strings.Split(regexp.MustCompile(`(?m)^\| `+template+` \|.*`).FindString(string(page)), " | ")
		variables := map[string]string{"KUBECONFIG": kubeconfig}
		for variable, field := range injectors {
			_, rest, _ := strings.Cut(row[3], "`"+strings.Trim(field.(string), "{ }")+": ")
			value, _, _ := strings.Cut(rest, "`")
			variables[variable] = strings.Replace(value, "/plans", plans, 1)
		}
		folder := t.TempDir()
		Must(t, os.CopyFS(filepath.Join(folder, "project"), os.DirFS(s.dir)))
		WriteFile(t, folder, "project/ansible.cfg", documented(t, "pipelines.md", "callbacks_enabled"))
		WriteFile(t, folder, "env/envvars", JSON(variables))
		WriteFile(t, folder, "env/cmdline", map[string]string{"Check": "--check", "Run": "--diff"}[row[1]])
		ansible := s.ansible("")
		ansible.Unset = "ANSIBLE_CONFIG"
		command := exec.Command(PinnedToolPath(t, Runner, "ansible-runner"), "run", folder, "--playbook", "site.yml")
		command.Env = ansible.HawserCommand(t).Env
		printed, _ := s.expect(code, command)
		Must(t, os.RemoveAll(folder))
		return printed
	}
	job("Preview", s.kubeconfigOf("plan", ""), 0)
	report, err := os.ReadFile(filepath.Join(plans, "site.html"))
	Must(t, err)
	Contains(t, string(report), "1 to create, 1 to update", "blue")

	approved := s.read("site.yml")
	WriteFile(t, s.dir, "site.yml", strings.Replace(approved, "blue", "green", 1))
	Contains(t, job("Verify", s.Kubeconfig, 2), "no longer what the plan has")
	job("Apply", s.Kubeconfig, 2)
	s.expectShop("red")

	WriteFile(t, s.dir, "site.yml", approved)
	job("Verify", s.Kubeconfig, 0)
	job("Apply", s.Kubeconfig, 0)
	s.expectShop("blue", "web")
}
