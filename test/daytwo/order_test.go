package daytwo

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// nodePortServices returns twelve Services, of which the first three have consecutive node ports that start at base.
// When base falls by one, s1 needs the port that s0 gives up, and s2 needs the port of s1.
func nodePortServices(base int) string {
	var text strings.Builder
	for i := range 12 {
		spec := "clusterIP: None, ports: [{port: 80}]"
		if i < 3 {
			spec = fmt.Sprintf("type: NodePort, ports: [{port: 80, protocol: TCP, nodePort: %d}]", base+i)
		}
		fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: Service, metadata: {name: s%d}, spec: {%s} }\n", i, spec)
	}
	return text.String()
}

// delayFirstUpdate delays the update of the Service s0 until the server has answered the update of s1, in a dry run and
// in a real run.
func delayFirstUpdate() ProxyHandler {
	answered := map[bool]chan struct{}{false: make(chan struct{}), true: make(chan struct{})}
	once := map[bool]*sync.Once{false: {}, true: {}}
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/s0") {
			body, _ := io.ReadAll(r.Body) // The server only notices a client that disconnects once the body is read.
			r.Body = io.NopCloser(bytes.NewReader(body))
			select {
			case <-answered[IsWrite(r)]:
			case <-r.Context().Done():
			}
		}
		next.ServeHTTP(w, r)
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/s1") {
			once[IsWrite(r)].Do(func() { close(answered[IsWrite(r)]) })
		}
	}
}

func TestAServiceCanTakeTheNodePortThatAnotherReleases(t *testing.T) {
	const helm, k8s = "helm: {name: app, namespace: NS, chart_ref: CHART", "k8s: {namespace: NS, src: CHART/templates/all.yaml"
	for i, c := range []struct{ name, task string }{
		{"helm", helm + "}"},
		{"helm on the server", helm + ", server_side: true}"},
		{"k8s", k8s + "}"},
		{"k8s on the server", k8s + ", apply: true, server_side_apply: {field_manager: test}}"},
		{"hawser apply", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			l, base := newFixture(t), 30001+10*i // The server hands out the lowest ports last.
			ansible := Ansible{Tools: Newest, Kubeconfig: l.Kubeconfig, Dir: t.TempDir()}
			hawser := func(args ...string) string {
				printed, _ := ansible.HawserCommand(t, args...).CombinedOutput()
				return string(printed)
			}
			file := WriteFile(t, l.chart, "templates/all.yaml", nodePortServices(base))
			diff, apply := []string{"diff", "-f", file, "-n", l.ns, "--out", "site.plan"}, []string{"apply", "--plan", "site.plan"}
			if c.task != "" {
				task := strings.NewReplacer("NS", l.ns, "CHART", l.chart).Replace(c.task)
				WriteFile(t, ansible.Dir, "site.yml", "[{hosts: localhost, gather_facts: false, tasks: [hawser.k8s."+task+"]}]")
				diff, apply = []string{"playbook", "diff", "site.yml", "--out", "site.plan"},
					[]string{"playbook", "apply", "site.yml", "--plan", "site.plan"}
			}
			if strings.HasPrefix(c.task, "helm") {
				l.try("helm", "server_side: %t", strings.Contains(c.task, "server_side"))
			} else {
				l.try("k8s", "src: %s, apply: true, server_side_apply: {field_manager: test}", file)
			}

			WriteFile(t, l.chart, "templates/all.yaml", nodePortServices(base-1))
			ansible.Kubeconfig = l.StartProxy(t, delayFirstUpdate()).Kubeconfig
			Contains(t, hawser(diff...), " to update.")
			Lacks(t, hawser(apply...), "already allocated", "new plan")
			for i := range 3 {
				Equal(t, "node port",
					l.Get(t, "Service", l.ns, fmt.Sprint("s", i)).MapsAt("spec", "ports")[0]["nodePort"], int64(base-1+i))
			}
		})
	}
}
