package main

import (
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/task"
	"github.com/hawser-k8s/hawser/internal/version"
)

// waitLatency times from the write that makes an object ready to the task after the one that waits.
func (l *lab) waitLatency() {
	const status = `{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Bench","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
	for _, peer := range []bool{false, true} {
		var delays []time.Duration
		for i := 0; i < *runs && (*peers || !peer); i++ {
			p := place{l.direct, l.namespace()}
			l.settle()
			touched := l.write("")
			wait := l.start(l.playbook(peer, "ok=2",
				"kubernetes.core.k8s: {kind: Service, name: s, namespace: '{{ ns }}', definition: {spec: {clusterIP: None}}, wait: true, wait_condition: {type: Ready}}",
				`ansible.builtin.set_fact: {a: "{{ lookup('pipe', 'touch ' ~ ('`+touched+`' | quote)) }}"}`), p)
			time.Sleep(4*time.Second + time.Duration(i)*700*time.Millisecond) // at a different point between two polls each time
			ready := time.Now()
			must(l.admin.Do(l.ctx, cluster.Request{
				Method: http.MethodPatch, Path: "/api/v1/namespaces/" + p.namespace + "/services/s/status", ContentType: "application/merge-patch+json", Body: []byte(status),
			}))
			wait()
			delays = append(delays, must(os.Stat(touched)).ModTime().Sub(ready))
		}
		if len(delays) > 0 {
			fmt.Printf("From the write that makes an object ready to the next task, %s: %.2f s.\n\n", map[bool]string{false: "Hawser (target 0.3 s)", true: incumbent}[peer], median(delays).Seconds())
		}
	}
}

// growth times the engine alone, as the command and as the k8s module.
func (l *lab) growth() {
	fmt.Println("| Engine | 1,000 ConfigMaps | 10,000 | Growth (target 12×) |\n|---|--:|--:|--:|")
	files := []string{l.write(configMaps(1000)), l.write(configMaps(10000))}
	for _, name := range []string{"`apply`", "`k8s` module"} {
		var samples [2][2][]sample // by run, first or second, and by size
		for range *runs {
			for _, size := range []int{0, 1, 0} { // in turns, so that a slow minute is slow for both
				p := place{l.direct, l.namespace()}
				c := hawser(p, "apply", "--yes", "-f", files[size])
				if name != "`apply`" {
					request := map[string]any{"version": version.Number, "kind": task.Module, "name": "k8s", "args": map[string]any{"src": files[size], "namespace": p.namespace, "apply": true}}
					c = command{args: []string{hawserPath(), task.Command}, stdin: string(object.Canonical(request)), lacks: `"failed":true`}
				}
				for run := range samples {
					l.settle()
					samples[run][size] = append(samples[run][size], l.run(c, p))
				}
			}
		}
		for run, word := range []string{"new", "again"} {
			small, large := medians(samples[run][0]), medians(samples[run][1])
			fmt.Printf("| %s, %s | %s | %s | %.1f× time, %.1f× CPU, %.1f× memory |\n", name, word, small, large,
				large.wall.Seconds()/small.wall.Seconds(), large.cpu.Seconds()/small.cpu.Seconds(), float64(large.megabytes)/float64(small.megabytes))
		}
	}
}
