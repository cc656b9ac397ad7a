package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// waitLatency measures the time from the write that makes an object ready until the waiting task's successor runs.
func (l *fixture) waitLatency() {
	const status = `{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Bench","message":"",` +
		`"lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
	for _, peer := range []bool{false, true} {
		var delays []time.Duration
		for i := 0; i < *runs && (*peers || !peer); i++ {
			p := runTarget{l.direct, l.namespace()}
			l.waitUntilIdle()
			touched := l.writeFile("")
			wait := l.start(l.playbook(peer, "ok=2",
				"kubernetes.core.k8s: {kind: Service, name: s, namespace: '{{ ns }}', definition: {spec: {clusterIP: None}}, wait: true, "+
					"wait_condition: {type: Ready}}",
				touch(touched)), p)
			// Each run becomes ready at a different point in the poll interval.
			time.Sleep(4*time.Second + time.Duration(i)*700*time.Millisecond)
			services := object.MustBuiltinResource("Service")
			service := must(l.admin.Get(l.ctx, services, p.namespace, "s"))
			options := mutation.Options{Subresource: "status"}
			ready := time.Now()
			must(l.admin.Write(l.ctx, mutation.NewPatch(services, service, types.MergePatchType, json.RawMessage(status), options)))
			wait()
			delays = append(delays, must(os.Stat(touched)).ModTime().Sub(ready))
		}
		if len(delays) > 0 {
			side := "Hawser (target 0.3 s)"
			if peer {
				side = kubernetesCore
			}
			fmt.Printf("From the write that makes an object ready to the next task, %s: %.2f s.\n\n", side, median(delays).Seconds())
		}
	}
}

// growth measures how the engine's cost grows from 1,000 objects to 10,000, as `hawser apply` and as the k8s module.
func (l *fixture) growth() {
	fmt.Println("| Engine | 1,000 ConfigMaps | 10,000 | Growth (target 12×) |\n|---|--:|--:|--:|")
	files := []string{l.writeFile(configMaps(1000)), l.writeFile(configMaps(10000))}
	for _, name := range []string{"`apply`", "`k8s` module"} {
		var samples [2][2][]sample // indexed by first or repeated run, and then by size
		for range *runs {
			for _, size := range []int{0, 1, 0} { // The sizes alternate, so that a slow period on the machine affects both.
				p := runTarget{l.direct, l.namespace()}
				c := hawser(p, "apply", "--yes", "-f", files[size])
				if name != "`apply`" {
					c = moduleCommand(map[string]any{"src": files[size], "namespace": p.namespace, "apply": true}, false)
				}
				for i := range 1 + maxRunsPerTurn {
					run := min(i, 1)
					l.waitUntilIdle()
					samples[run][size] = append(samples[run][size], l.run(c, p))
				}
			}
		}
		for run, word := range []string{"new", "again"} {
			printGrowth(name+", "+word, samples[run])
		}
	}
}

// printGrowth prints a row that compares the samples of a small run with those of a large run.
func printGrowth(name string, samples [2][]sample) {
	small, large := medians(samples[0]), medians(samples[1])
	fmt.Printf("| %s | %s | %s | %.1f× time, %.1f× CPU, %.1f× memory |\n", name, small, large,
		large.wall.Seconds()/small.wall.Seconds(), large.cpu.Seconds()/small.cpu.Seconds(),
		float64(large.megabytes)/float64(small.megabytes))
}
