// Hawser is the engine of the hawser.k8s collection, and its command-line tool. It starts for every
// Ansible task, so it links neither Helm nor client-go's typed clients; hawser-helm does.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/hawser-k8s/hawser/internal/cli"
	"github.com/hawser-k8s/hawser/internal/module"
	"github.com/hawser-k8s/hawser/internal/task"
)

// putOffFirstCollection lets the heap reach 64 MB, which most tasks never do, and then returns to
// Go's usual pace.
func putOffFirstCollection() {
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new([64]byte), func(int) { debug.SetGCPercent(usual) }, 0)
}

func main() {
	putOffFirstCollection()
	if len(os.Args) == 2 && os.Args[1] == task.Command {
		os.Exit(task.Main(module.Plugins()))
	}
	os.Exit(cli.Main())
}
