// Hawser-helm is the half of the engine that links Helm and kubectl's libraries. It is kept beside
// hawser, and users never run it themselves.
package main

import (
	"fmt"
	"os"

	"github.com/hawser-k8s/hawser/internal/module/heavy"
	"github.com/hawser-k8s/hawser/internal/task"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == task.Command {
		os.Exit(task.Main(heavy.Plugins()))
	}
	fmt.Fprintln(os.Stderr, "hawser-helm is part of hawser; run hawser --help")
	os.Exit(2)
}
