package script

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Options are the settings for running a Script.
type Options struct {
	Dir   string // the absolute working folder, as a real path and not a shadow path
	Stdin string
	// Open returns the Store through which a command's requests to a cluster are read, previewed or written.
	Open func(config *credentials.Config, warn func(string)) (*store.Store, error)
	// Shadow receives the script's file writes in a preview. It is nil in a real run.
	Shadow *shadow.Shadow
	// AfterSkippedTask is true if the preview skipped an earlier task, whose effects this script may depend on.
	AfterSkippedTask bool
	// MayBypass is true in a real run without a plan. A program that turns out not to be allowed then runs without the endpoint.
	MayBypass bool
	// OpensEarly makes a program that writes start only once Open has returned, which may wait longer than the program would.
	OpensEarly bool
}

// Result has the exit code and output of a Script, and what the preview could tell about its effects.
type Result struct {
	Code           int
	Stdout, Stderr string
	Releases       []mutation.ReleaseChange

	// HasUnknownEffects is true if a command failed in a way that leaves unknown what it would have written or read.
	HasUnknownEffects bool
	// MaySucceedInRealRun is true if a failure in the preview may be due to something that exists only in the real run,
	// such as a running pod.
	MaySucceedInRealRun bool
	// RendersChart is true if helm rendered a chart, whose output may contain random values.
	RendersChart bool
	// DependsOnSimulation is true if the result depends on the simulation: a wait was skipped, or a command read
	// previewed writes.
	DependsOnSimulation bool
	// Bypassed is true if a program ran without the endpoint; see [Options.MayBypass].
	Bypassed bool
}

// run has the state of one execution of a Script. The commands of a pipeline use it concurrently.
type run struct {
	*Script
	Options
	scratch  string
	shim     string // in a real run, the text inserted before each kubectl, oc and helm
	endpoint func() (*endpoint.Endpoint, error)
	stop     context.CancelCauseFunc

	mu                sync.Mutex
	result            Result
	failsInRealRunToo bool // a command failed in a way that would also happen in the real run
	sessions          int
}

// Run executes the script. It returns a [*known.NotAllowedError] if a command turns out not to be allowed once its
// arguments are expanded. In that case neither that command nor any later one has run.
func (s *Script) Run(ctx context.Context, options Options) (Result, error) {
	scratch, err := makeScratch()
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{Script: s, Options: options, scratch: scratch, stop: stop}
	var started *endpoint.Endpoint
	r.endpoint = sync.OnceValues(func() (_ *endpoint.Endpoint, err error) {
		started, err = endpoint.Start()
		return started, err
	})
	var stdout, stderr output
	if r.Shadow == nil && r.file != nil {
		err = r.runInShell(ctx, &stdout, &stderr)
	} else {
		err = r.interpret(ctx, &stdout, &stderr)
	}
	if started != nil {
		started.Close()
	}
	status, hasExited := errors.AsType[interp.ExitStatus](err)
	if cause := context.Cause(ctx); cause != nil || err != nil && !hasExited {
		return Result{}, cmp.Or(cause, err)
	}
	r.result.Code, r.result.Stdout, r.result.Stderr = int(status), stdout.String(), stderr.String()
	if r.shim != "" { // set -x prints the inserted shim command, so it is removed from stderr.
		r.result.Stderr = strings.ReplaceAll(r.result.Stderr, r.shim, "")
	}
	r.result.MaySucceedInRealRun = !r.failsInRealRunToo && (r.AfterSkippedTask || r.result.DependsOnSimulation)
	return r.result, nil
}

func makeScratch() (string, error) {
	folder, err := os.MkdirTemp("", "hawser-command-")
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder; set TMPDIR to one that is writable: %w", err)
	}
	return folder, nil
}

// interpret runs the script with the built-in shell interpreter. That is used in a preview, where redirections and
// globs must see the shadow, and for a command without a shell.
func (r *run) interpret(ctx context.Context, stdout, stderr io.Writer) error {
	runner, err := interp.New(
		interp.StdIO(strings.NewReader(r.Stdin), stdout, stderr), interp.Env(expand.ListEnviron(os.Environ()...)), interp.Dir("/"),
		interp.CallHandler(r.call), interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return r.execute }),
		interp.OpenHandler(r.open), interp.ReadDirHandler2(r.readDir), interp.StatHandler(r.stat), interp.AccessHandler(r.access),
	)
	if err != nil {
		return err
	}
	runner.Dir = r.Dir // interp.Dir would require the folder to exist on the real disk, but it may exist only in the shadow.
	if r.file != nil {
		return runner.Run(ctx, r.withHostName())
	}
	call := &syntax.CallExpr{}
	for _, word := range r.argv {
		call.Args = append(call.Args, literal(word))
	}
	return runner.Run(ctx, call)
}

// withHostName returns the script with an assignment to HOSTNAME at its start. Bash sets that variable itself, and the
// interpreter does not.
func (r *run) withHostName() *syntax.File {
	name, _ := os.Hostname() // If the host name is unavailable, Bash leaves the variable empty too.
	if r.isDash || os.Getenv("HOSTNAME") != "" {
		return r.file
	}
	assign := &syntax.Assign{Name: &syntax.Lit{Value: "HOSTNAME"}, Value: literal(name)}
	return &syntax.File{Stmts: append([]*syntax.Stmt{{Cmd: &syntax.CallExpr{Assigns: []*syntax.Assign{assign}}}}, r.file.Stmts...)}
}

func literal(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

// realShellMarker marks a builtin that must run in the user's real shell, because echo and printf behave differently in
// each shell.
const realShellMarker = "\x00shell"

// call is the interpreter's hook before each command. It rejects commands that are not allowed, and prepends a marker
// to those that must not run as the interpreter's builtins.
func (r *run) call(_ context.Context, argv []string) ([]string, error) {
	isBuiltin, err := checkBuiltin(argv)
	switch {
	case r.file == nil && !isLikeBuiltin(argv[0]) || !isBuiltin && known.CanonicalProgramName(argv[0]) != "":
		return append([]string{""}, argv...), nil
	case !isBuiltin:
		err = known.NotAllowedf("the program %s is not known", filepath.Base(argv[0]))
	case argv[0] == "sleep": // sleep is skipped, because nothing changes while a preview waits.
		return []string{"true"}, nil
	case argv[0] == "echo" || argv[0] == "printf":
		return append([]string{realShellMarker}, argv...), nil
	}
	return argv, r.abort(err)
}

// abort aborts the whole script if err is not nil. Only returning the error would end just the current pipeline or
// substitution.
func (r *run) abort(err error) error {
	if unsafe, isUnsafe := errors.AsType[*shadow.CannotShadowError](err); isUnsafe {
		err = known.NotAllowedf("%v", unsafe)
	}
	if err != nil {
		r.stop(err)
	}
	return err
}

// output is a buffer that is safe for concurrent writes by the commands of a pipeline.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(part []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(part)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
