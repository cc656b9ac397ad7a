// Hawser is the engine of the hawser.k8s collection, and its command-line tool. It starts for every
// Ansible task, so it links neither Helm nor client-go's typed clients; hawser-helm does.
package main

import (
	"os"

	"github.com/hawser-k8s/hawser/internal/ansible/module"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cli"
	_ "github.com/hawser-k8s/hawser/internal/process/startup/latecollect"
)

func main() {
	if len(os.Args) >= 2 && os.Args[1] == task.EngineSubcommand {
		os.Exit(task.Main(append(module.Plugins(), module.ShadowPathPlugin, module.JournalQueryPlugin, module.HistoryPlugin)))
	}
	os.Exit(cli.Main())
}
