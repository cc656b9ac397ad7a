package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hawser-k8s/hawser/internal/dev/browser"
	reports "github.com/hawser-k8s/hawser/internal/dev/sample"
)

// page measures how long a browser takes to show the first frame of an HTML report with 5,000 changes.
func (l *fixture) page() {
	path := filepath.Join(l.plane.Dir, "report.html")
	check(os.WriteFile(path, []byte(reports.Upgrade(5000).HTML()), 0o600))
	b := must(browser.Start(l.ctx))
	defer b.Stop()
	var times []time.Duration
	for range *runs {
		check(b.Open("about:blank"))
		l.waitUntilIdle()
		start := time.Now()
		check(b.Open("file://" + path))
		must(b.Evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))"))
		times = append(times, time.Since(start))
	}
	fmt.Printf("The page of 5,000 changes opens in %.2f s (target 2 s).\n\n", median(times).Seconds())
}
