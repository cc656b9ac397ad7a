// Demo runs examples/shop with real ansible-playbook on a throwaway control plane. make demo starts
// it from the top of the checkout.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"github.com/hawser-k8s/hawser/internal/interrupt"
	"github.com/hawser-k8s/hawser/internal/sandbox"
)

const edit = `--extra-vars={"price": "2 euros", "release": "1.1", "pin": "4321", "greeting": "howdy"}`

var steps = []struct {
	title string
	args  []string
}{
	{"Preview on the empty cluster, Helm release included", []string{"--check", "--diff"}},
	{"Install", nil},
	{"Edit: each object that changes has a named diff, and the Secret is masked", []string{"--diff", edit}},
	{"Run again: nothing changes", []string{"--diff", edit}},
}

func main() {
	if err := run(interrupt.Context()); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	bin, err := filepath.Abs(".tools/newest/bin")
	if err != nil {
		return err
	}
	fmt.Println("Starting a throwaway control plane on loopback")
	plane, err := sandbox.Start(ctx, sandbox.Options{Bin: bin})
	if err != nil {
		return err
	}
	defer fmt.Println("The control plane is gone.")
	defer plane.Stop()

	environment := append(sandbox.Environ(),
		"PATH="+bin+":/usr/bin:/bin", "HOME="+plane.Dir, "XDG_CACHE_HOME=", "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "KUBECONFIG="+plane.Kubeconfig,
		"ANSIBLE_LOCALHOST_WARNING=0", "ANSIBLE_INVENTORY_UNPARSED_WARNING=0", "ANSIBLE_COLLECTIONS_PATH="+filepath.Join(plane.Dir, "collections"))
	if term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" {
		environment = append(environment, "ANSIBLE_FORCE_COLOR=1")
	}
	execute := func(name string, args ...string) error {
		command := exec.CommandContext(ctx, name, args...)
		pipe := struct{ io.Writer }{os.Stdout} // Ansible refuses a stream that does not block.
		command.Env, command.Stdout, command.Stderr = environment, pipe, pipe
		command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 5*time.Second
		if err := command.Run(); ctx.Err() == nil {
			return err
		}
		return context.Cause(ctx)
	}
	if err := execute("bin/hawser", "collection", "install", "--drop-in"); err != nil {
		return err
	}
	for i, step := range steps {
		fmt.Printf("\n=== %d. %s\n", i+1, step.title)
		if err := execute(filepath.Join(bin, "ansible-playbook"), append([]string{"examples/shop/site.yml"}, step.args...)...); err != nil {
			return err
		}
	}
	return nil
}
