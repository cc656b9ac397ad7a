// Hawser is the engine of the hawser.k8s collection, and its command-line tool. It starts for every
// Ansible task, so it links neither Helm nor client-go's typed clients; hawser-helm does.
package main

import (
	"os"

	"github.com/hawser-k8s/hawser/internal/cli"
	"github.com/hawser-k8s/hawser/internal/module"
	_ "github.com/hawser-k8s/hawser/internal/startup/latecollect"
	"github.com/hawser-k8s/hawser/internal/task"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == task.Command {
		os.Exit(task.Main(module.Plugins()))
	}
	os.Exit(cli.Main())
}
