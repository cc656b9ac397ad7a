// Hawser-helm is the half of the engine that links Helm and kubectl's libraries. It is kept beside
// hawser, and users never run it themselves.
package main

import (
	"os"

	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/cli"
	"github.com/hawser-k8s/hawser/internal/cli/helmcli"
	"github.com/hawser-k8s/hawser/internal/module/heavy"
	_ "github.com/hawser-k8s/hawser/internal/startup/latecollect"
	_ "github.com/hawser-k8s/hawser/internal/startup/untranslated"
	"github.com/hawser-k8s/hawser/internal/task"
)

func main() {
	charts.ServeAsHelm()
	if len(os.Args) == 2 && os.Args[1] == task.Command {
		os.Exit(task.Main(heavy.Plugins()))
	}
	os.Exit(cli.Execute(helmcli.Command()))
}
