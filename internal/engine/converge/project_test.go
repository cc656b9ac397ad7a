package converge_test

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func answerJSON(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func TestATemplateIsTheResourceThatCanBeRead(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run("definition: %s", strings.NewReplacer("Gadget", "Template", "gadget", "template").Replace(GadgetCRD(FreeFormSchema)))
	version := l.NS + ".example.com/v1"
	served := YAML(t, `{kind: APIResourceList, groupVersion: %s, resources: [
  {name: processedtemplates, kind: Template, namespaced: true, verbs: [create]},
  {name: templates, kind: Template, namespaced: true, verbs: [create, delete, get, list, patch, update, watch]}]}`, version)
	l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/apis/"+version {
			answerJSON(w, http.StatusOK, served)
			return
		}
		r.Header.Set("Accept", "application/json") // This turns off aggregated discovery, so the request above is made.
		next.ServeHTTP(w, r)
	}).Kubeconfig

	const template = "api_version: NS.example.com/v1, kind: Template, name: web"
	l.ExpectChange(template)
	Equal(t, "templates", l.LiveNames(version+" Template"), []string{"web"})
	found := l.Engine.Run(t, "k8s_info", l.ArgsInNamespace(template, nil))
	Equal(t, "found", len(found.MapsAt("resources")), 1)
	l.ExpectChange(template + ", state: absent")
}

// projects imitates OpenShift's project API, in which a ProjectRequest can be created but not read.
type projects struct {
	t        *testing.T
	readable bool // whether the user may read a project
	mu       sync.Mutex
	made     map[string]object.Object
}

const projectAPI = "project.openshift.io/v1"

func (p *projects) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	p.mu.Lock()
	defer p.mu.Unlock()
	refuse := func(code int, reason string) {
		answerJSON(w, code, map[string]any{"kind": "Status", "code": code, "reason": reason, "message": reason})
	}
	switch rest, ours := strings.CutPrefix(r.URL.Path, "/apis/"+projectAPI); {
	case !ours:
		next.ServeHTTP(w, r)
	case rest == "":
		answerJSON(w, http.StatusOK, YAML(p.t, `{kind: APIResourceList, groupVersion: %s, resources: [
  {name: projectrequests, kind: ProjectRequest, verbs: [create, list]}, {name: projects, kind: Project, verbs: [get, list]}]}`, projectAPI))
	case path.Dir(rest) == "/projects" && p.readable && p.made[path.Base(rest)] != nil:
		answerJSON(w, http.StatusOK, p.made[path.Base(rest)])
	case path.Dir(rest) == "/projects":
		refuse(http.StatusForbidden, "Forbidden")
	case r.Method != http.MethodPost:
		refuse(http.StatusMethodNotAllowed, "MethodNotAllowed")
	default:
		body, _ := io.ReadAll(r.Body)
		project, _ := object.Decode(body)
		if p.made[project.Name()] != nil {
			refuse(http.StatusConflict, "AlreadyExists")
			return
		}
		project["kind"] = "Project"
		p.made[project.Name()] = project // This ignores dryRun, so Hawser must send no dry run.
		answerJSON(w, http.StatusCreated, project)
	}
}

func TestAProjectRequestCanBeRunTwice(t *testing.T) {
	t.Parallel()
	for name, readable := range map[string]bool{"the project can be read": true, "it cannot": false} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			api := &projects{t: t, readable: readable, made: map[string]object.Object{}}
			l.Engine.Kubeconfig = l.StartProxy(t, api.serve).Kubeconfig
			for mode, args := range UpdateModeArgs {
				request := "api_version: " + projectAPI + ", kind: ProjectRequest, name: " + mode + ", " + args
				Equal(t, "predicted", l.RunInCheckMode(request)["changed"], true)
				first, second := l.Run(request), l.Run(request)
				Equal(t, "first run", []any{first["changed"], first.String("result", "kind")}, []any{true, "Project"})
				Equal(t, "second run", second["changed"], false)
				warned := strings.Contains(JSON(second["warnings"]), "exists, and this user may not read it")
				Equal(t, "warned", warned, !readable)
				// A project that cannot be read looks the same as one that does not exist.
				Equal(t, "predicted afterwards", l.RunInCheckMode(request)["changed"], !readable)
			}
		})
	}
}
