package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"

	"k8s.io/klog/v2"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/interrupt"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/option"
	"github.com/hawser-k8s/hawser/internal/version"
)

// Command is the argument with which the collection starts an engine.
const Command = "ansible"

// Main serves one request on the process's own streams, and returns its exit code: 0 whenever
// there is a result, since a failed task is a result too.
func Main(plugins []Plugin) int {
	out := os.Stdout
	os.Stdout = os.Stderr // What a library prints must not mix with the result.
	klog.SetLogger(klog.Logger{})
	if err := Serve(interrupt.WithParent(interrupt.Context()), plugins, os.Stdin, out); err != nil {
		fmt.Fprintln(os.Stderr, "hawser:", err)
		return 1
	}
	return 0
}

// Serve answers one request.
func Serve(ctx context.Context, plugins []Plugin, in io.Reader, out io.Writer) error {
	t := &Task{Options: &option.Set{}}
	result, err := t.run(ctx, plugins, in)
	if result == nil {
		result = Result{}
	}
	if _, set := result["changed"]; !set {
		result["changed"] = false
	}
	if err != nil {
		result["failed"] = true
		failure := Failure(err)
		if code, refused := failure["status"]; refused {
			failure["error"] = code // where older releases of kubernetes.core had it
		}
		maps.Copy(result, failure)
	}
	if len(t.warnings) > 0 {
		result["warnings"] = t.warnings
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	_, err = out.Write(append(conceal(encoded, t.secrets), '\n'))
	return err
}

// Failure describes an error as kubernetes.core does: its msg and, if the server refused, the HTTP
// phrase as reason and the code as status.
func Failure(err error) Result {
	failure := Result{"msg": err.Error()}
	code := int(cluster.Status(err).Code)
	if coded, ok := errors.AsType[interface {
		error
		StatusCode() int
	}](err); ok {
		code = coded.StatusCode()
	}
	if code != 0 {
		failure["reason"], failure["status"] = http.StatusText(code), code
	}
	return failure
}

func (t *Task) run(ctx context.Context, plugins []Plugin, in io.Reader) (Result, error) {
	decoder := json.NewDecoder(in)
	decoder.UseNumber()
	err := decoder.Decode(&t.Request)
	if t.Version != "" && t.Version != version.Number {
		engine, _ := os.Executable()
		return nil, fmt.Errorf("the collection hawser.k8s is version %s but its engine, %s, is version %s; run 'hawser collection install' with the hawser that you want, which installs both", t.Version, engine, version.Number)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the request: %w", err)
	}
	i := slices.IndexFunc(plugins, func(p Plugin) bool { return p.Kind == t.Kind && p.Name == t.Name })
	if i < 0 {
		return nil, fmt.Errorf("this engine has no %s %s; run 'hawser collection install' again", t.Kind, t.Name)
	}
	// The task's environment comes here, not on a command line, where other users could read it.
	for name, value := range t.Environment {
		if err := os.Setenv(name, value); err != nil {
			return nil, fmt.Errorf("cannot set the environment variable %q: %w", name, err)
		}
	}
	object.ResolveNumbers(t.Args)
	runner := plugins[i].New()
	runner.Declare(t.Options)
	if t.Args["template"] != nil && t.Name != "k8s" {
		return nil, errors.New("'template' is only a supported parameter for the 'k8s' module.") // Playbooks match it.
	}
	for name := range t.Args {
		if t.Kind == Lookup && t.Options.Find(name) == nil { // Ansible's lookups ignore what they do not know.
			t.Warnf("the %s lookup has no option %s, and ignores it", t.Name, name)
			delete(t.Args, name)
		}
	}
	parsed, err := t.Options.Parse(t.InvokedAs, t.Args)
	t.Conceal(parsed.Secrets...)
	t.warnings = append(t.warnings, parsed.Warnings...)
	if err != nil {
		return nil, err
	}
	return runner.Run(ctx, t)
}
