// Bench times Hawser against its peers, kubernetes.core and kubectl, on one control plane, and prints Markdown tables.
// Start it with `make bench`.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/process/interrupt"
)

var (
	runs  = flag.Int("runs", 3, "how many turns each side has")
	only  = flag.String("only", "", "a regular expression for the names of the work to run")
	peers = flag.Bool("peers", true, "also run the peers")

	helmPlugins = flag.String("helm-plugins", "",
		"the absolute path of a folder of Helm plugins that has helm-diff, for the row that needs it")
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == measureArgument {
		os.Exit(measureChild(os.Args[2:]))
	}
	flag.Parse()
	if err := run(interrupt.SignalContext()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	selected, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	l := &fixture{ctx: ctx}
	defer l.close()
	defer func() {
		if stopped := recover(); stopped != nil {
			failed, ours := stopped.(failure)
			if !ours {
				panic(stopped)
			}
			err = failed.error
		}
	}()
	l.open()
	fmt.Printf("Medians over %d turns on %d cores, %s/%s.\n\n", *runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Println("| Work | Peer | Hawser | Peer took | Ratio | Target | Memory, MB (Hawser / peer) | Requests (Hawser / peer) |\n" +
		"|---|---|--:|--:|--:|--:|--:|--:|")
	for _, w := range l.comparisons() {
		if selected.MatchString(w.name) {
			l.compare(w)
		}
	}
	fmt.Println()
	if selected.MatchString("wait") {
		l.waitLatency()
	}
	l.previews(selected)
	l.histories(selected)
	if selected.MatchString("page") {
		l.page()
	}
	if selected.MatchString("sizes") {
		l.sizes()
	}
	if selected.MatchString("growth") {
		l.growth()
	}
	return nil
}

// failure is the panic value that aborts the benchmark when a command fails, since its timing would mean nothing.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// figures are the medians of the measurements of one side of a comparison.
type figures struct {
	wall, cpu time.Duration
	megabytes int64
	requests  int64
}

func (f figures) String() string {
	return fmt.Sprintf("%.2f s, %.2f s of CPU, %d MB", f.wall.Seconds(), f.cpu.Seconds(), f.megabytes)
}

func medians(samples []sample) figures {
	var walls, cpus []time.Duration
	var sizes, requests []int64
	for _, s := range samples {
		walls = append(walls, s.Wall)
		cpus = append(cpus, s.CPU)
		sizes = append(sizes, s.Kilobytes)
		requests = append(requests, s.Requests)
	}
	return figures{wall: median(walls), cpu: median(cpus), megabytes: median(sizes) >> 10, requests: median(requests)}
}

func median[T ~int64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
