package store_test

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

func TestTheJournalNamesWhatElseAWriteDeletes(t *testing.T) {
	t.Parallel()
	a, b := configMap("a", ""), configMap("b", "")
	database := func(policy, replicas string) string {
		return workload("StatefulSet", claimTemplates+"persistentVolumeClaimRetentionPolicy: {"+policy+"}, replicas: "+replicas+",", "a:1")
	}
	claims := claim("data-web-0") + "," + claim("data-web-1") + "," + claim("data-other-1")
	for name, c := range map[string]struct {
		given []string
		tasks []step
		want  string
	}{
		"an object without dependants": {[]string{a, b}, []step{remove(a)}, ""},
		"dependants at any depth": {
			[]string{a, ownedBy("Secret", "child", "", "ConfigMap a"), ownedBy("PersistentVolumeClaim", "data", claimSpec, "Secret child")},
			[]step{remove(a)}, "data child",
		},
		"a dependant with another owner stays": {
			[]string{a, b, ownedBy("Secret", "child", "", "ConfigMap a", "ConfigMap b")}, []step{remove(a)}, "",
		},
		"a dependant goes with its last owner": {
			[]string{a, b, ownedBy("Secret", "child", "", "ConfigMap a", "ConfigMap b")}, []step{remove(a), remove(b)}, "child",
		},
		"the contents of a namespace": {[]string{a, claim("data")}, []step{remove(ownNamespace)}, "a data"},
		"a scale-down with whenScaled: Delete": {
			[]string{database("whenScaled: Delete", "2"), claims}, []step{patch(database("whenScaled: Delete", "1"))}, "data-web-1",
		},
		"a scale-down that retains claims": {[]string{database("", "2"), claims}, []step{patch(database("", "1"))}, ""},
		"a scale-up": {
			[]string{database("whenScaled: Delete", "1"), claims}, []step{patch(database("whenScaled: Delete", "2"))}, "",
		},
		"the claims of replicas that the run has added": {
			nil, []step{patch(database("whenScaled: Delete", "2")), patch(database("whenScaled: Delete", "1"))}, "data-web-1",
		},
		"a deletion with whenDeleted: Delete": {
			[]string{database("whenDeleted: Delete", "2"), claims}, []step{remove(database("", "2"))}, "data-web-0 data-web-1",
		},
		"an update that leaves an object without an owner": {
			[]string{a},
			[]step{patch(`{kind: ConfigMap, metadata: {name: a, ownerReferences: [{apiVersion: v1, kind: Secret, name: x, uid: x}]}}`)},
			"a",
		},
		"an update that gives it an owner that exists": {[]string{a, b}, []step{patch(ownedBy("ConfigMap", "a", "", "ConfigMap b"))}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f, log := newFixture(t, c.given...), &journal.Log{}
			f.mustRun(f.Client.NewStore(store.Options{Mode: store.Preview, Journal: log, FindsCascades: true}), c.tasks...)
			var names []string
			for _, entry := range log.Entries() {
				for _, dependant := range entry.Cascade.NonEphemeral() {
					names = append(names, dependant.Name)
				}
			}
			Equal(t, "also deleted", strings.Join(names, " "), c.want)
		})
	}
}

func TestTheJournalNamesTheKindsThatCouldNotBeSearched(t *testing.T) {
	f, log := newFixture(t, configMap("a", "")), &journal.Log{}
	user := f.as(`[{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]`)
	f.mustRun(user.NewStore(store.Options{Mode: store.Preview, Journal: log, FindsCascades: true}), remove(configMap("a", "")))
	Contains(t, log.Entries()[0].Cascade.UnlistedKinds, `{"kind":"PersistentVolumeClaim","forbidden":true}`)
}

func TestAWriteUnderAPlan(t *testing.T) {
	t.Parallel()
	a := func(value string) string { return configMap("a", "data: {k: "+value+"}") }
	for name, c := range map[string]struct {
		planned   []step
		meanwhile string
		run       []step
		isRefused bool
		want      any // the value in the cluster afterwards
	}{
		"the planned update is made":     {planned: []step{patch(a("new"))}, run: []step{patch(a("new"))}, want: "new"},
		"another value is refused":       {planned: []step{patch(a("new"))}, run: []step{patch(a("other"))}, isRefused: true, want: "old"},
		"an unplanned update is refused": {run: []step{patch(a("new"))}, isRefused: true, want: "old"},
		"an unplanned deletion is refused": {
			planned: []step{patch(a("new"))}, run: []step{remove(a(""))}, isRefused: true, want: "old",
		},
		"the planned deletion is made": {planned: []step{remove(a(""))}, run: []step{remove(a(""))}},
		"a deletion is refused if the object has gained a dependant": {
			planned: []step{remove(a(""))}, meanwhile: ownedBy("Secret", "child", "", "ConfigMap a"),
			run: []step{remove(a(""))}, isRefused: true, want: "old",
		},
		"a deleted object is created again": {
			planned: []step{remove(a("")), patch(a("new"))}, run: []step{remove(a("")), patch(a("new"))}, want: "new",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, previewed, state := newFixture(t, a("old")), &journal.Log{}, &plan.InMemoryStore{}
			f.mustRun(f.Client.NewStore(store.Options{Mode: store.Preview, Journal: previewed, FindsCascades: true}), c.planned...)
			Must(t, plan.New(journal.FromEntries(previewed.Entries())).StoreIn(state))
			if c.meanwhile != "" {
				f.mustRun(f.Client, patch(c.meanwhile))
			}
			work := func(s *store.Store) (failures error) {
				for _, task := range c.run {
					_, err := f.run(s, task)
					failures = errors.Join(failures, err)
				}
				return failures
			}
			s := f.Client.NewStore(store.Options{Journal: &journal.Log{},
				Guard: plan.NewGuard(state, journal.ClusterIdentity{}, plan.GuardedTask{})})
			Equal(t, "the check beforehand refuses it", s.CheckAgainstPlan(work) != nil, c.isRefused)
			Equal(t, "the value after that check", f.Get(t, "ConfigMap", f.ns, "a").Get("data", "k"), "old")
			_, isRefused := errors.AsType[*plan.RefusalError](work(s))
			Equal(t, "refused", isRefused, c.isRefused)
			Equal(t, "the value", f.Get(t, "ConfigMap", f.ns, "a").Get("data", "k"), c.want)
		})
	}
}

func TestAWriteIsMadeOnceDespiteAFault(t *testing.T) {
	t.Parallel()
	for name, fault := range TransientFaults {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, configMap("old", ""))
			for _, task := range []step{
				patch(configMap("new", "")), patch(configMap("new", "data: {k: x}")), remove(configMap("old", "")),
			} {
				intercept, struck := FaultAtNthRequest(0, IsWrite, fault)
				log := &journal.Log{}
				f.mustRun(Connect(t, f.StartProxy(t, intercept).Kubeconfig).NewStore(store.Options{Journal: log}), task)
				Equal(t, "struck, and recorded once",
					[]any{struck(), len(log.Entries()), log.Entries()[0].Outcome}, []any{true, 1, journal.Written})
			}
			Equal(t, "objects", f.ObjectNames(t, "ConfigMap", f.ns), []string{"new"})
		})
	}
}

func TestAWriteThatCannotBeReadBackIsInDoubt(t *testing.T) {
	f := newFixture(t)
	s := Connect(t, f.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet || f.Get(t, "ConfigMap", f.ns, "a") != nil {
			RespondWithStatus(w, http.StatusForbidden, "Forbidden")
		} else {
			TransientFaults["lost answer"](w, r, next)
		}
	}).Kubeconfig)
	body := YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %s}}", f.ns)
	entry, err := s.Write(t.Context(), mutation.NewCreate(object.MustBuiltinResource("ConfigMap"), body, mutation.Options{}))
	Equal(t, "in doubt", []any{mutation.IsUnknownOutcome(err), entry.Outcome}, []any{true, journal.InDoubt})
}

func TestSecretsThatPassThroughAStoreAreRegisteredForMasking(t *testing.T) {
	f := newFixture(t, "{kind: Secret, metadata: {name: live}, stringData: {k: correct-horse}}")
	secrets := object.MustBuiltinResource("Secret")
	body := YAML(t, "{apiVersion: v1, kind: Secret, metadata: {name: new, namespace: %s}, stringData: {k: correct-horse}}", f.ns)
	query := cluster.Query{Namespace: f.ns}
	for name, c := range map[string]struct {
		masksAll bool
		use      func(*store.Store)
		want     bool
	}{
		"one that is read":  {false, func(s *store.Store) { _, _ = s.Get(t.Context(), secrets, f.ns, "live") }, true},
		"one that is found": {false, func(s *store.Store) { _, _ = s.Find(t.Context(), secrets, query) }, true},
		"one that is written": {false, func(s *store.Store) {
			_, _ = s.DryRun(t.Context(), mutation.NewCreate(secrets, body, mutation.Options{}))
		}, true},
		"one that the user lists":                 {false, func(s *store.Store) { _, _ = s.ListJSON(t.Context(), secrets, query) }, false},
		"one that the user lists, under a report": {true, func(s *store.Store) { _, _ = s.ListJSON(t.Context(), secrets, query) }, true},
	} {
		redactor := &redact.Redactor{}
		connection, err := store.Connect(f.Client.Config(), &redactor.Secrets, func(string) {})
		Must(t, err)
		c.use(connection.NewStore(store.Options{MasksAllSecrets: c.masksAll}))
		Equal(t, name, redactor.MaskMessage("correct-horse") != "correct-horse", c.want)
	}
}

func TestRolesAreListedOnceForARun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		code      int // the answer to each list of RBAC objects, or 0 for the real one
		asksAgain bool
	}{
		"a list that succeeded is not repeated":                 {0, false},
		"a list that failed is not repeated":                    {http.StatusInternalServerError, false},
		"a forbidden list is repeated, for another task's user": {http.StatusForbidden, true},
	} {
		t.Run(name, func(t *testing.T) {
			f, listed := newFixture(t), &plan.InMemoryStore{}
			isList := func(request string) bool {
				return regexp.MustCompile(`^GET \S*role(binding)?s(\?|$)`).MatchString(request)
			}
			proxy := f.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if c.code != 0 && isList(r.Method+" "+r.URL.RequestURI()) {
					RespondWithStatus(w, c.code, strings.ReplaceAll(http.StatusText(c.code), " ", ""))
				} else {
					next.ServeHTTP(w, r)
				}
			})
			var lists []bool
			for _, role := range []string{"first", "second"} {
				s := Connect(t, proxy.Kubeconfig).NewStore(store.Options{Journal: &journal.Log{}, ListedRBAC: listed})
				f.mustRun(s, patch(`{kind: Role, metadata: {name: `+role+`}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`))
				lists = append(lists, slices.ContainsFunc(proxy.TakeRequests(), isList))
			}
			Equal(t, "each task lists", lists, []bool{true, c.asksAgain})
		})
	}
}
