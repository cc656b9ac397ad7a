package kustomize_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/input/kustomize"
)

func TestWhetherAKustomizationMayReadOutsideItsFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "overlay")
	Must(t, os.Mkdir(dir, 0o700))
	Must(t, os.WriteFile(dir+"/kustomization.yaml", []byte("resources: [../outside.yaml]"), 0o600))
	Must(t, os.WriteFile(dir+"/../outside.yaml", []byte("{apiVersion: v1, kind: Namespace, metadata: {name: a}}"), 0o600))
	for name, c := range map[string]struct{ restrictor, want string }{
		"by default it may not":             {"", "is not in or below"},
		"with LoadRestrictionsNone it may":  {"LoadRestrictionsNone", "kind: Namespace"},
		"an unknown restrictor is rejected": {"None", "it must be LoadRestrictionsRootOnly or LoadRestrictionsNone"},
	} {
		t.Run(name, func(t *testing.T) {
			built, err := kustomize.Build(t.Context(), dir, kustomize.Options{LoadRestrictor: c.restrictor})
			Contains(t, fmt.Sprint(built, err), c.want)
		})
	}
}

func TestTheArgumentsOfAnExternalProgram(t *testing.T) {
	const echo = `echo "$@"`
	for name, c := range map[string]struct {
		program, script string
		options         kustomize.Options
		want            string
	}{
		"kustomize is asked to build":    {"kustomize", echo, kustomize.Options{}, "build -- -dir\n"},
		"kubectl has its own subcommand": {"kubectl-1.30", echo, kustomize.Options{}, "kustomize -- -dir\n"},
		"options become flags": {
			"kustomize", echo, kustomize.Options{EnableHelm: true, LoadRestrictor: "LoadRestrictionsNone"},
			"build --enable-helm --load-restrictor=LoadRestrictionsNone -- -dir\n",
		},
		"a failure gives the program's message": {"kustomize", "echo broken >&2; exit 1", kustomize.Options{}, "exit status 1: broken"},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Binary = filepath.Join(t.TempDir(), c.program)
			Must(t, os.WriteFile(c.options.Binary, []byte("#!/bin/sh\n"+c.script), 0o700))
			built, err := kustomize.Build(t.Context(), "-dir", c.options)
			Contains(t, fmt.Sprint(built, err), c.want)
		})
	}
}
