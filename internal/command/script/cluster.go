package script

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
	"github.com/hawser-k8s/hawser/internal/store"
)

// runAgainstEndpoint runs kubectl, oc or helm with a kubeconfig for the local API proxy, and removes every flag and
// variable that could select another cluster.
func (r *run) runAgainstEndpoint(ctx context.Context, p process) (code int, err error) {
	e, err := r.endpoint()
	if err != nil {
		return 0, err
	}
	if err := r.checkSettings(p); err != nil {
		return 0, err
	}
	flags, err := r.flagsOf(p)
	if err != nil {
		return 0, err
	}
	config, unresolved := flags.Resolve()
	session := &endpoint.Session{MayWrite: p.Writes, IsHelm: p.Program == known.Helm, Position: r.nextPosition()}
	session.Open = func(warn func(string)) (*store.Store, error) {
		if unresolved != nil {
			return nil, unresolved
		}
		return r.Open(config, warn)
	}
	// The session outlives an interrupt, so that Helm can still mark its release as failed.
	kubeconfig, end := e.AddSession(context.WithoutCancel(ctx), session, cmp.Or(config, &credentials.Config{}).Namespace)
	defer end()
	if r.OpensEarly && p.Writes {
		_, _ = session.Store() // The program's first request gets the same error.
	}
	folder := filepath.Join(r.scratch, strconv.Itoa(session.Position))
	if err := cmp.Or(os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "kubeconfig"), kubeconfig, 0o600)); err != nil {
		return 0, err
	}
	maps.DeleteFunc(p.variables, func(name, _ string) bool { return clusterVariable().MatchString(name) })
	p.variables["KUBECONFIG"] = filepath.Join(folder, "kubeconfig")
	p.variables["KUBECACHEDIR"] = filepath.Join(folder, "cache")
	if session.IsHelm {
		return r.runHelm(ctx, p, session, folder)
	}
	p.AddFlag("--cache-dir", p.variables["KUBECACHEDIR"]) // Older kubectl releases ignore KUBECACHEDIR.
	return r.runKubectl(ctx, p, session)
}

var clusterVariable = lazy.Regexp(`^(HELM_KUBE|KUBERNETES_(MASTER|SERVICE_))`)

func (r *run) nextPosition() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions++
	return r.sessions
}

// runKubectl runs kubectl or oc. In a preview that has simulated writes or skipped tasks, "wait" and "rollout status"
// return immediately, because what they wait for would never happen.
func (r *run) runKubectl(ctx context.Context, p process, session *endpoint.Session) (int, error) {
	if r.Shadow == nil || p.Verb != "wait" && p.Verb != "rollout status" {
		return r.runInSession(ctx, p, session)
	}
	if s, err := session.Store(); err != nil || !s.HasPreviewedWrites() && !r.AfterSkippedTask {
		return r.runInSession(ctx, p, session)
	}
	if p.Verb == "rollout status" {
		p.AddFlag("--watch", "false")
		return r.runInSession(ctx, p, session)
	}
	p.AddFlag("--timeout", "0")
	var printed output
	stderr := p.stderr
	p.stderr = &printed
	code, err := r.runInSession(ctx, p, session)
	if code != 0 && err == nil && !session.Outcome().HadError && stillWaitingMessage().MatchString(printed.String()) {
		r.update(func() { r.result.DependsOnSimulation = true })
		return 0, nil
	}
	// A failure to write to stderr is ignored, as it is for the program's own output.
	_, _ = io.WriteString(stderr, printed.String())
	return code, err
}

func (r *run) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *run) runInSession(ctx context.Context, p process, session *endpoint.Session) (int, error) {
	startIn, err := r.redirectPaths(p.Command, p.dir)
	if err != nil {
		return 0, err
	}
	var printed output
	stderr := p.stderr
	// With 2>&1, both streams must share one writer to keep their order.
	if p.stderr = io.MultiWriter(stderr, &printed); p.stdout == stderr {
		p.stdout = p.stderr
	}
	code, err := p.start(ctx, p.path, p.ArgsWithoutConnectionFlags(), startIn)
	outcome := session.Outcome()
	if code != 0 && outcome.ConnectError != nil && !hasPrinted(printed.String(), outcome.ConnectError) {
		// A failure to write to stderr is ignored, as it is for the program's own output.
		_, _ = fmt.Fprintln(stderr, "error:", outcome.ConnectError)
	}
	switch {
	case outcome.Unsupported != "":
		return 0, unsupported(outcome)
	case outcome.ReadPreviewed && p.Verb == "rollout undo":
		return 0, known.NotAllowedf("it goes back to a revision that a controller makes only in the real run")
	case code != 0 && r.Shadow != nil && session.IsHelm && missingPluginMessage().MatchString(printed.String()):
		return 0, known.NotAllowedf("one of its repositories needs a plugin")
	}
	r.update(func() {
		r.result.DependsOnSimulation = r.result.DependsOnSimulation || outcome.SawPreview
		if code != 0 {
			unfinished, isCertain := classifyFailure(p.Writes, outcome, printed.String(), r.AfterSkippedTask)
			r.result.HasUnknownEffects = r.result.HasUnknownEffects || unfinished
			r.failsInRealRunToo = r.failsInRealRunToo || isCertain
		}
	})
	return code, err
}

func unsupported(outcome endpoint.SessionOutcome) error {
	return known.NotAllowedf("it asks for %s, which cannot be previewed or guarded", outcome.Unsupported)
}
