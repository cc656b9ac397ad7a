package script

import (
	"context"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"

	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

// CheckProgramsExist returns a [*known.NotAllowedError] if a program of the script is missing on this host, or is a
// wrapper and not the real program.
func (s *Script) CheckProgramsExist(dir string, disk *shadow.Shadow) error {
	for _, name := range s.Programs {
		// A shell script may change PATH or its folder, so a missing program is not an error yet. Each is checked again
		// before it starts.
		if _, err := findProgram(name, dir, os.Getenv("PATH"), disk); err != nil && (s.file == nil || !errors.Is(err, exec.ErrNotFound)) {
			return err
		}
	}
	return nil
}

// findProgram searches PATH for a program as a shell does. It also searches the shadow, where an earlier task may have
// installed it.
func findProgram(name, dir, searchPath string, disk *shadow.Shadow) (string, error) {
	folders := filepath.SplitList(searchPath)
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		path := inDir(dir, inDir(inDir(dir, folder), name))
		if located, err := disk.PathForStat(path, true); err == nil {
			if _, err := exec.LookPath(located); err == nil {
				return located, checkProgram(name, located)
			}
		}
	}
	return "", notFound{known.NotAllowedf("%s is not on this host", filepath.Base(name))}
}

type notFound struct{ error }

func (e notFound) Unwrap() []error { return []error{e.error, exec.ErrNotFound} }

var (
	systemFolders = []string{"/bin", "/usr/bin"}
	// mainPackages lists the Go main packages that each program may be built from. OpenShift's oc is often installed as
	// kubectl too.
	mainPackages = map[string][]string{
		known.Kubectl: {"k8s.io/kubernetes/cmd/kubectl", "github.com/openshift/oc/cmd/oc"},
		known.OC:      {"github.com/openshift/oc/cmd/oc"},
		known.Helm:    {"helm.sh/helm/v3/cmd/helm", "helm.sh/helm/v4/cmd/helm"},
	}
)

// checkProgram rejects a wrapper script or another program with an allowed name, because it could run anything or give
// kubectl the real cluster's credentials.
func checkProgram(name, path string) error {
	program := known.CanonicalProgramName(name)
	target, _ := filepath.EvalSymlinks(path) // The path was just found, so it can be resolved.
	if mainPackages[program] == nil {
		if slices.Contains(systemFolders, filepath.Dir(path)) || !strings.Contains(name, "/") && !isScript(path) {
			return nil
		}
		return known.NotAllowedf("its %s is not the system's own", program)
	}
	main, isGo := mainPackageOf(path)
	// Old kubectl releases were built without Go modules and have no package path, so only their file name identifies
	// them.
	isUnnamed := isGo && slices.Contains([]string{"", "command-line-arguments"}, main) && known.CanonicalProgramName(target) == program
	if !isUnnamed && !slices.Contains(mainPackages[program], main) {
		return known.NotAllowedf("its %s is a wrapper or another program, which could reach the cluster by itself", program)
	}
	return nil
}

// mainPackageOf returns the main package of a Go binary. It falls back to reading the ELF section directly, because
// debug/buildinfo cannot read binaries that conda and Nix have edited with patchelf.
func mainPackageOf(path string) (main string, isGo bool) {
	if built, err := buildinfo.ReadFile(path); err == nil {
		return built.Path, true
	}
	file, err := elf.Open(path)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	section := file.Section(".go.buildinfo")
	if section == nil {
		return "", false
	}
	content, err := section.Data()
	_, rest, _ := strings.Cut(string(content), "path\t")
	main, _, _ = strings.Cut(rest, "\n")
	return main, err == nil
}

func isScript(path string) bool {
	start := make([]byte, len("\x7fELF"))
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }()
	_, err = io.ReadFull(file, start)
	return err != nil || string(start) != "\x7fELF" && start[0] < 0x80 // A Mach-O binary starts with a byte outside ASCII.
}

// process has the command line, environment and streams of a program that is about to start.
type process struct {
	*known.Command
	path, dir      string // the program's file, and the script's working folder as a real path
	variables      map[string]string
	stdin          io.Reader
	stdout, stderr io.Writer
	hasStarted     *bool // if not nil, it is set when the program starts
}

// execute is the interpreter's handler for external commands. The first argument is the marker that [run.call] added.
func (r *run) execute(ctx context.Context, marked []string) error {
	shell := interp.HandlerCtx(ctx)
	p := process{dir: shell.Dir, variables: map[string]string{}, stdin: shell.Stdin, stdout: shell.Stdout, stderr: shell.Stderr}
	shell.Env.Each(func(name string, variable expand.Variable) bool {
		if delete(p.variables, name); variable.Exported && variable.IsSet() {
			p.variables[name] = variable.String()
		}
		return true
	})
	argv := marked[1:]
	var code int
	var err error
	// The command goes to the shell's stdin, because other users could read its arguments in the process list.
	if marked[0] == realShellMarker {
		var text strings.Builder
		for _, word := range argv {
			text.WriteString(quote(word) + " ")
		}
		p.stdin = strings.NewReader(text.String())
		code, err = p.start(ctx, r.shell, []string{r.shell, "-s"}, "/")
	} else {
		code, err = r.runProgram(ctx, p, argv, shell.Env.Get("PATH").String())
	}
	if err != nil || code == 0 {
		return r.abort(err)
	}
	return interp.ExitStatus(code)
}

// runProgram runs a command of the script, whose arguments are now expanded.
func (r *run) runProgram(ctx context.Context, p process, argv []string, searchPath string) (int, error) {
	checked := p
	checked.variables, checked.hasStarted = maps.Clone(p.variables), new(bool)
	code, err := r.runIfAllowed(ctx, checked, argv, searchPath)
	if _, isNotAllowed := errors.AsType[*known.NotAllowedError](err); !isNotAllowed || !r.MayBypass || *checked.hasStarted {
		return code, err
	}
	r.update(func() { r.result.Bypassed = true })
	return p.start(ctx, "/bin/sh", append([]string{"sh", "-c", `exec "$@"`, "sh"}, argv...), p.dir)
}

// runIfAllowed checks a command against the allowlist again, and runs it.
func (r *run) runIfAllowed(ctx context.Context, p process, argv []string, searchPath string) (_ int, err error) {
	if p.Command, err = known.Parse(argv); err != nil {
		return 0, err
	}
	if p.path, err = findProgram(argv[0], p.dir, searchPath, r.Shadow); err != nil {
		return 0, err
	}
	if p.UsesCluster() {
		return r.runAgainstEndpoint(ctx, p)
	}
	given := p.ArgsWithoutConnectionFlags()
	startIn, err := r.redirectPaths(p.Command, p.dir)
	if err != nil {
		return 0, err
	} else if slices.Equal(p.ArgsWithoutConnectionFlags(), given) {
		return p.start(ctx, p.path, given, startIn)
	}
	return p.startWithRedirectedPaths(ctx, given, startIn)
}

// startWithRedirectedPaths runs a filter whose paths were redirected to the shadow, and restores the original paths in its
// output, because grep and wc print file names.
func (p process) startWithRedirectedPaths(ctx context.Context, given []string, dir string) (int, error) {
	var names []string
	for i, moved := range p.ArgsWithoutConnectionFlags() {
		if moved != given[i] {
			names = append(names, moved, given[i])
		}
	}
	var printed output
	stdout := p.stdout
	p.stdout = &printed
	code, err := p.start(ctx, p.path, p.ArgsWithoutConnectionFlags(), dir)
	// The error is ignored, because the next command of the pipeline may have stopped reading.
	_, _ = strings.NewReplacer(names...).WriteString(stdout, printed.String())
	return code, err
}

func (p process) start(ctx context.Context, path string, argv []string, dir string) (int, error) {
	if p.hasStarted != nil {
		*p.hasStarted = true
	}
	command := exec.CommandContext(ctx, path)
	command.Args, command.Dir, command.Env = argv, dir, p.environment()
	command.Stdin, command.Stdout, command.Stderr = p.stdin, p.stdout, p.stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return wait(command)
}

// wait runs a program, and returns its exit code as a shell would report it: 128 plus the signal's number if it was
// killed.
func wait(command *exec.Cmd) (int, error) {
	// After a signal, Helm needs time to mark its release as failed before it exits.
	const patience, signalled = 15 * time.Second, 128
	command.WaitDelay = patience
	err := command.Run()
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	switch {
	// The next command of the pipeline stopped reading, so this reports SIGPIPE as a shell would.
	case errors.Is(err, syscall.EPIPE):
		return signalled + int(syscall.SIGPIPE), nil
	case !hasExited:
		return 0, err
	}
	if status, _ := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return signalled + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}

func (p process) environment() []string {
	variables := []string{}
	for name, value := range p.variables {
		variables = append(variables, name+"="+value)
	}
	return variables
}
