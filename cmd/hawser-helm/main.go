// Hawser-helm is the part of the engine that links Helm's and kubectl's libraries. It is installed beside hawser, and
// users never run it directly.
package main

import (
	"os"

	"github.com/hawser-k8s/hawser/internal/ansible/module/command"
	"github.com/hawser-k8s/hawser/internal/ansible/module/helmbinary"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cli"
	"github.com/hawser-k8s/hawser/internal/cli/helmcli"
	"github.com/hawser-k8s/hawser/internal/command/script"
	"github.com/hawser-k8s/hawser/internal/helm/plugin"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	_ "github.com/hawser-k8s/hawser/internal/process/startup/latecollect"
	_ "github.com/hawser-k8s/hawser/internal/process/startup/untranslated"
)

func main() {
	plugin.RunAsHelmIfRequested()
	if len(os.Args) > 2 && os.Args[1] == script.ShimSubcommand {
		os.Exit(script.ServeAsShim(os.Args[2:]))
	}
	if len(os.Args) >= 2 && os.Args[1] == task.EngineSubcommand {
		os.Exit(task.Main(append(helmbinary.Plugins(), command.Plugins()...)))
	}
	console := cli.NewConsole(os.Stderr)
	os.Exit(cli.Execute(console, helmcli.Command(console), cli.PlaybookCommand(console, release.Revert)))
}
