// Demo runs examples/shop with the real ansible-playbook against a throwaway control plane. Start it with `make demo`.
// With -shell (`make sandbox`) it opens a shell for that control plane instead, in which to follow docs/tutorial.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
)

const edit = `--extra-vars={"price": "2 euros", "release": "1.1", "pin": "4321", "greeting": "howdy"}`

// steps are the commands of the demo. Each has the arguments of `hawser playbook`, in which PLAN stands for the plan
// file, and the exit code that it must give.
var steps = []struct {
	title, args string
	edited      bool
	code        int
}{
	{"Preview the whole playbook on the empty cluster, and save the plan", "diff examples/shop/site.yml --out PLAN", false, 1},
	{"Apply exactly that, and record it", "apply examples/shop/site.yml --plan PLAN --history default/shop", false, 0},
	{"Edit, and preview: the Secret is masked", "diff examples/shop/site.yml --out PLAN", true, 1},
	{"The plan refuses a run without that edit", "apply examples/shop/site.yml --plan PLAN", false, 2},
	{"Apply the edit", "apply examples/shop/site.yml --plan PLAN --history default/shop", true, 0},
	{"Preview again: nothing changes", "diff examples/shop/site.yml", true, 0},
	{"List the recorded runs", "history default/shop", false, 0},
	{"Undo the edit", "undo default/shop --yes", false, 0},
}

func main() {
	shell := flag.Bool("shell", false, "open a shell on the control plane, and do not run the example")
	flag.Parse()
	if err := run(interrupt.SignalContext(), *shell); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, shell bool) error {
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

	environment := append(append(sandbox.IsolatedEnviron(), sandbox.EnvForHomeFolder(plane.Dir)...),
		"PATH="+bin+":/usr/bin:/bin", "KUBECONFIG="+plane.Kubeconfig,
		"ANSIBLE_LOCALHOST_WARNING=0", "ANSIBLE_INVENTORY_UNPARSED_WARNING=0",
		"ANSIBLE_COLLECTIONS_PATH="+filepath.Join(plane.Dir, "collections"))
	if shell {
		return openShell(ctx, filepath.Join(plane.Dir, "work"), append(environment, "PATH="+bin+":"+os.Getenv("PATH")))
	}
	return runExample(ctx, plane, environment)
}

// openShell runs bash in a new folder until the user exits. Start-up files are not read, because a file that sets
// KUBECONFIG would send the user's commands to a real cluster.
func openShell(ctx context.Context, dir string, environment []string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	fmt.Println("This shell uses it, and starts in an empty folder. Type exit to delete both.")
	shell := exec.CommandContext(ctx, "bash", "--norc", "--noprofile")
	shell.Dir = dir
	shell.Env = append(environment, "PS1=(sandbox) $ ")
	shell.Stdin = os.Stdin
	shell.Stdout = os.Stdout
	shell.Stderr = os.Stderr
	err := shell.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil // The shell passes on the exit code of the user's last command.
	}
	return err
}

func runExample(ctx context.Context, plane *sandbox.ControlPlane, environment []string) error {
	if term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" {
		environment = append(environment, "ANSIBLE_FORCE_COLOR=1")
	}
	execute := func(name string, args ...string) error {
		command := exec.CommandContext(ctx, name, args...)
		// Ansible refuses a non-blocking stream, so the wrapper makes os/exec give it a pipe.
		pipe := struct{ io.Writer }{os.Stdout}
		command.Env = environment
		command.Stdout = pipe
		command.Stderr = pipe
		command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
		command.WaitDelay = 5 * time.Second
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
		args := strings.Fields("playbook " + step.args)
		if at := slices.Index(args, "PLAN"); at >= 0 {
			args[at] = filepath.Join(plane.Dir, "site.plan")
		}
		if step.edited {
			args = append(args, "--", edit)
		}
		fmt.Println("$ hawser playbook", strings.Replace(step.args, "PLAN", "site.plan", 1))
		err := execute("bin/hawser", args...)
		if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == step.code {
			continue
		}
		if err != nil || step.code != 0 {
			return cmp.Or(err, fmt.Errorf("it should have exited with %d", step.code))
		}
	}
	return nil
}
