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
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
	"github.com/hawser-k8s/hawser/internal/store"
)

// runAgainstEndpoint gives the program a kubeconfig of the endpoint, and takes from it every other way to name a cluster.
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
	// After a signal, Helm must still be able to mark its release as failed.
	kubeconfig, end := e.AddSession(context.WithoutCancel(ctx), session, cmp.Or(config, &credentials.Config{}).Namespace)
	defer end()
	folder := filepath.Join(r.scratch, strconv.Itoa(session.Position))
	if err := cmp.Or(os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "kubeconfig"), kubeconfig, 0o600)); err != nil {
		return 0, err
	}
	maps.DeleteFunc(p.variables, func(name, _ string) bool { return namesCluster().MatchString(name) })
	p.variables["KUBECONFIG"] = filepath.Join(folder, "kubeconfig")
	p.variables["KUBECACHEDIR"] = filepath.Join(folder, "cache")
	if session.IsHelm {
		return r.runHelm(ctx, p, session, folder)
	}
	p.Add("--cache-dir", p.variables["KUBECACHEDIR"]) // Older releases lack the variable.
	return r.runKubectl(ctx, p, session)
}

var namesCluster = lazy.Regexp(`^(HELM_KUBE|KUBERNETES_(MASTER|SERVICE_))`)

func (r *run) nextPosition() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions++
	return r.sessions
}

// runKubectl ends a wait at once if it may be for something that the preview has only written, or has left undone.
func (r *run) runKubectl(ctx context.Context, p process, session *endpoint.Session) (int, error) {
	if r.Shadow == nil || p.Verb != "wait" && p.Verb != "rollout status" {
		return r.runInSession(ctx, p, session)
	}
	if s, err := session.Store(); err != nil || !s.HasPreviewedWrites() && !r.AfterSkipped {
		return r.runInSession(ctx, p, session)
	}
	if p.Verb == "rollout status" {
		p.Add("--watch", "false")
		return r.runInSession(ctx, p, session)
	}
	p.Add("--timeout", "0")
	var said output
	stderr := p.stderr
	p.stderr = &said
	code, err := r.runInSession(ctx, p, session)
	if code != 0 && err == nil && !session.Outcome().HadError && notYet().MatchString(said.String()) {
		r.update(func() { r.result.Assumed = true })
		return 0, nil
	}
	_, _ = io.WriteString(stderr, said.String()) // As with the program's own output, nobody hears of a failure.
	return code, err
}

func (r *run) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *run) runInSession(ctx context.Context, p process, session *endpoint.Session) (int, error) {
	startIn, err := r.movePaths(p.Command, p.dir)
	if err != nil {
		return 0, err
	}
	var said output
	stderr := p.stderr
	if p.stderr = io.MultiWriter(stderr, &said); p.stdout == stderr { // After 2>&1, one pipe keeps their order.
		p.stdout = p.stderr
	}
	code, err := p.start(ctx, p.path, p.Args(), startIn)
	outcome := session.Outcome()
	if code != 0 && outcome.ConnectError != nil && !strings.Contains(said.String(), outcome.ConnectError.Error()) {
		_, _ = fmt.Fprintln(stderr, "error:", outcome.ConnectError) // As with the program's own output, nobody hears of a failure.
	}
	switch {
	case outcome.Unsupported != "":
		return 0, unsupported(outcome)
	case outcome.ReadPreviewed && p.Verb == "rollout undo":
		return 0, known.Unknownf("it goes back to a revision that a controller makes only in the real run")
	case code != 0 && r.Shadow != nil && session.IsHelm && needsPlugin().MatchString(said.String()):
		return 0, known.Unknownf("one of its repositories needs a plugin")
	}
	r.update(func() {
		r.result.Assumed = r.result.Assumed || outcome.SawPreview
		if code != 0 {
			unfinished, isCertain := judgeFailure(p.Writes, outcome, said.String(), r.AfterSkipped)
			r.result.Unfinished = r.result.Unfinished || unfinished
			r.isCertain = r.isCertain || isCertain
		}
	})
	return code, err
}

func unsupported(outcome endpoint.Outcome) error {
	return known.Unknownf("it asks for %s, which cannot be previewed or guarded", outcome.Unsupported)
}

// kubectl, oc and helm give exit code 1 for every failure, so only their words tell one from another.
var (
	notYet      = lazy.Regexp(`condition not met|no matching resources found|timed out waiting|is not found`)
	needsPlugin = lazy.Regexp(`could not find protocol handler|scheme "\w+" not supported`)
	// alreadySo matches the failures of a write that is not needed, which playbooks ignore on purpose.
	alreadySo = lazy.Regexp(`\(AlreadyExists\)|already exists|cannot re-?use a name|already has .*--overwrite is false`)
	absent    = lazy.Regexp(`\(NotFound\)|release: not found|^error: taint .* not found|^No resources found`)
	// lacking matches the failures of a write for want of an object or a kind that a controller may bring.
	lacking = lazy.Regexp(`\(NotFound\)|no matches for kind|doesn't have a resource type|no objects passed|no matching resources`)
	// unremarkable matches what a program prints beside its error.
	unremarkable = lazy.Regexp(`^(W(arning|ARNING)|[IW]\d{4} |[a-z.0-9]+/\S+ \w+$)`)
)

// judgeFailure says of a failed command whether its work is unknown, and whether the real run would fail alike.
func judgeFailure(writes bool, outcome endpoint.Outcome, stderr string, afterSkipped bool) (unfinished, isCertain bool) {
	if outcome.HadError { // A skipped task may bring the cluster, its kubeconfig or a login.
		return true, outcome.Invalid || !afterSkipped
	}
	needless := false
	for line := range strings.Lines(stderr) {
		switch line = strings.TrimSpace(line); {
		case alreadySo().MatchString(line) || absent().MatchString(line):
			needless = true
		case line != "" && !unremarkable().MatchString(line):
			unfinished = writes
		}
	}
	isCertain = alreadySo().MatchString(stderr) ||
		!afterSkipped && (outcome.ReadDeletedObject && !writes || writes && !lacking().MatchString(stderr))
	return unfinished || writes && !needless, isCertain
}
