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

// Options say where and how a Script runs.
type Options struct {
	Dir   string // absolute, and as the user knows it
	Stdin string
	// Open returns the Store of a cluster that a command names.
	Open func(config *credentials.Config, warn func(string)) (*store.Store, error)
	// Shadow is set in a preview, and only there.
	Shadow *shadow.Shadow
	// AfterSkipped says that the preview has left an earlier task undone.
	AfterSkipped bool
}

// Result is how a Script has ended.
type Result struct {
	Code           int
	Stdout, Stderr string
	Releases       []mutation.Release

	// Unfinished says that a command has failed for which it is not known what it would have written or read.
	Unfinished bool
	// MayBeEarly says that, in a preview, a failure may be for want of something that only the real run brings.
	MayBeEarly bool
	// RendersChart says that helm has rendered a chart, whose output may be random.
	RendersChart bool
	// Assumed says that a wait was taken to end, or that the commands saw previewed writes.
	Assumed bool
}

// run is one run of a Script. The commands of a pipeline use it at the same time.
type run struct {
	*Script
	Options
	scratch  string
	shim     string // what a real run has put before each kubectl, oc and helm
	endpoint func() (*endpoint.Endpoint, error)
	stop     context.CancelCauseFunc

	mu        sync.Mutex
	result    Result
	isCertain bool // some command has failed as it would in the real run
	sessions  int
}

// Run runs a Script to its end. Its error is a [*known.Error] if a command, once it had its real arguments, was not
// known after all. That command has not run, and nor has any later one.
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
	if r.shim != "" { // set -x prints it.
		r.result.Stderr = strings.ReplaceAll(r.result.Stderr, r.shim, "")
	}
	r.result.MayBeEarly = !r.isCertain && (r.AfterSkipped || r.result.Assumed)
	return r.result, nil
}

func makeScratch() (string, error) {
	folder, err := os.MkdirTemp("", "hawser-command-")
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder; set TMPDIR to one that is writable: %w", err)
	}
	return folder, nil
}

// interpret runs a preview's script, in which the shell itself must see the shadow, or a command without a shell.
func (r *run) interpret(ctx context.Context, stdout, stderr io.Writer) error {
	runner, err := interp.New(
		interp.StdIO(strings.NewReader(r.Stdin), stdout, stderr), interp.Env(expand.ListEnviron(os.Environ()...)), interp.Dir("/"),
		interp.CallHandler(r.call), interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return r.execute }),
		interp.OpenHandler(r.open), interp.ReadDirHandler2(r.readDir), interp.StatHandler(r.stat), interp.AccessHandler(r.access),
	)
	if err != nil {
		return err
	}
	runner.Dir = r.Dir // The option would look for it on the real disk.
	if r.file != nil {
		return runner.Run(ctx, r.withHostName())
	}
	call := &syntax.CallExpr{}
	for _, word := range r.argv {
		call.Args = append(call.Args, literal(word))
	}
	return runner.Run(ctx, call)
}

// withHostName returns the script with the one variable that is known of those which Bash sets for itself.
func (r *run) withHostName() *syntax.File {
	name, _ := os.Hostname() // Bash too leaves it empty then.
	if r.isDash || os.Getenv("HOSTNAME") != "" {
		return r.file
	}
	assign := &syntax.Assign{Name: &syntax.Lit{Value: "HOSTNAME"}, Value: literal(name)}
	return &syntax.File{Stmts: append([]*syntax.Stmt{{Cmd: &syntax.CallExpr{Assigns: []*syntax.Assign{assign}}}}, r.file.Stmts...)}
}

func literal(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

// byTheShell marks a command that the user's shell runs: echo and printf differ from one shell to the next.
const byTheShell = "\x00shell"

// call sees each command before the interpreter looks whether it has a builtin of that name.
func (r *run) call(_ context.Context, argv []string) ([]string, error) {
	isBuiltin, err := checkBuiltin(argv)
	switch {
	case r.file == nil && !isLikeBuiltin(argv[0]) || !isBuiltin && known.ProgramOf(argv[0]) != "":
		return append([]string{""}, argv...), nil
	case !isBuiltin:
		err = known.Unknownf("the program %s is not known", filepath.Base(argv[0]))
	case argv[0] == "sleep": // Nothing will change while a preview waits.
		return []string{"true"}, nil
	case argv[0] == "echo" || argv[0] == "printf":
		return append([]string{byTheShell}, argv...), nil
	}
	return argv, r.giveUp(err)
}

// giveUp ends the whole script. An error in a pipeline or a substitution would only end that.
func (r *run) giveUp(err error) error {
	if unsafe, isUnsafe := errors.AsType[*shadow.UnsafeError](err); isUnsafe {
		err = known.Unknownf("%v", unsafe)
	}
	if err != nil {
		r.stop(err)
	}
	return err
}

// output is a buffer that the commands of a pipeline can share.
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
