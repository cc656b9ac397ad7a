package helm

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func (l fixture) refusing(method, part string) fixture {
	l.engine.Kubeconfig = l.StartProxy(l.t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == method && strings.Contains(r.URL.Path, part) {
			testenv.RespondWithStatus(w, http.StatusForbidden, "Forbidden")
		} else {
			next.ServeHTTP(w, r)
		}
	}).Kubeconfig
	return l
}

func TestAnObjectThatCannotBeDeleted(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter)
	l.helm(chart, "")
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		blind := l.refusing(method, "/configmaps/words")
		for _, blind := range []fixture{blind.check(), blind} {
			blind.fails(l.chart(configMap("other", "")), "", "words")
		}
	}
	l.helm(chart, "")
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		blind := l.refusing(method, "/configmaps/words")
		for _, blind := range []fixture{blind.check(), blind} {
			blind.fails(chart, "state: absent", "ConfigMap "+l.ns+"/words", "injected fault")
			testenv.Equal(t, "the record is kept", len(l.history()) > 0, true)
		}
	}
	l.expectChanges(chart, "state: absent", "-ConfigMap words")
	testenv.Equal(t, "history", l.history(), nil)
}

func TestAnUninstallNamesWhatItLeaves(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(greeter + configMap("taken", "") + strings.Replace(configMap("kept", ""),
		"name: kept", "name: kept\n  annotations: {helm.sh/resource-policy: keep}", 1))
	l.helm(chart, "")
	l.kubectl("annotate", "--overwrite", "configmap/taken", "meta.helm.sh/release-name=other")
	preview, real := l.expectChanges(chart, "state: absent", "-ConfigMap words")
	for _, result := range []object.Object{preview, real} {
		testenv.Contains(t, result["warnings"], "/kept, because it has the annotation helm.sh/resource-policy",
			"/taken, because it belongs to the release "+l.ns+"/other")
	}
}

func TestAnInterruptedUninstallIsFinished(t *testing.T) {
	held := strings.Replace(configMap("held", ""), "name: held", "name: held\n  finalizers: [example.com/slow]", 1)
	for name, stop := range map[string]func(l fixture, chart string){
		"a signal": func(l fixture, chart string) {
			l.signalAt("watch=", syscall.SIGTERM, chart, "state: absent, wait: true")
		},
		"a kill": func(l fixture, chart string) {
			l.signalAt("watch=", syscall.SIGKILL, chart, "state: absent, wait: true")
		},
		"a timeout": func(l fixture, chart string) {
			l.fails(chart, "state: absent, wait: true, timeout: 1s", "example.com/slow", "the next run finishes")
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newFixture(t)
			chart := l.chart(held + hook("name: first", "pre-delete", "before-hook-creation") +
				hook("name: last", "post-delete", "before-hook-creation"))
			l.helm(chart, "")
			stop(l, chart)
			testenv.Equal(t, "state", l.state(), "1 uninstalling")
			first := l.Get(t, "ConfigMap", l.ns, "first").UID()
			l.kubectl("patch", "configmap/held", "-p", `{"metadata": {"finalizers": null}}`)
			testenv.Equal(t, "changed", l.helm(chart, "state: absent, wait: true")["changed"], true)
			testenv.Equal(t, "left", []any{l.ObjectNames(t, "ConfigMap", l.ns), l.history()}, []any{[]string{"first", "last"}, nil})
			testenv.Equal(t, "the hook that had run", l.Get(t, "ConfigMap", l.ns, "first").UID(), first)
		})
	}
}

func TestASuspendedHookHasNotRun(t *testing.T) {
	l := newFixture(t)
	l.fails(l.chart(greeter+`---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: c, image: "lab.test/c:1"}]}}}`),
		"timeout: 1s", "it is suspended")
	testenv.Equal(t, "objects", l.ObjectNames(t, "ConfigMap", l.ns), []string{})
}

// A failed upgrade leaves the objects of two revisions, of which Helm would uninstall only the newest.
func TestAnUninstallAfterAFailedUpgrade(t *testing.T) {
	l := newFixture(t)
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: HIDDEN-word}}\n"
	l.helm(l.chart(secret+configMap("words", "copy: HIDDEN-word")), "")
	chart := l.chart(configMap("words", "") + hook("name: Bad", "pre-upgrade", "hook-failed"))
	l.fails(chart, "", "Bad")
	preview, real := l.expectChanges(chart, "state: absent", "-ConfigMap words", "-Secret login")
	for _, result := range []object.Object{preview, real} {
		testenv.Lacks(t, result["diff"], "HIDDEN")
	}
}
