package preview

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const previewedAgain = "It is made once more"

// unknownFields returns the fields that a JSON report lists as known only when applied, by each object's kind and name.
func unknownFields(shown object.Object) map[string]string {
	found := map[string]string{}
	for _, u := range shown.MapsAt("unknown") {
		found[u.String("kind")+" "+u.String("name")] = strings.Trim(fmt.Sprint(u["fields"]), "[]")
	}
	return found
}

func (s *site) secretValue(name, key string) string {
	s.Helper()
	decoded, err := base64.StdEncoding.DecodeString(s.Get(s, "Secret", s.ns, name).String("data", key))
	Must(s, err)
	return string(decoded)
}

func TestEachKindOfRandomValueIsKnownOnlyWhenApplied(t *testing.T) {
	sources := map[string]string{
		"password":  `lookup('password', '/dev/null length=24')`,
		"hashed":    `drawn | hash('sha256')`,
		"encoded":   `drawn | b64encode`,
		"coin":      `2 | random`,
		"shuffled":  `['a', 'b'] | shuffle | join`,
		"choice":    `lookup('random_choice', 'a', 'b')`,
		"uuid":      `999999 | random | to_uuid`,
		"year":      `now(fmt='%Y')`,
		"moment":    `now(utc=true).isoformat()`,
		"day":       `'%Y-%m-%d' | strftime`,
		"fact":      `ansible_facts.date_time.date`,
		"weekday":   `hostvars.localhost.ansible_facts.date_time.weekday`,
		"piped":     `lookup('pipe', 'TZ=UTC /bin/date +%F')`,
		"command":   `today.stdout`,
		"generated": `generated.stdout`,
		"rendered":  `lookup('template', 'stamp.j2')`,
		"plugin":    `'x' | salted`,
	}
	data, want := map[string]string{"fixed": "{{ fixed }}", "seeded": "{{ 99 | random(seed='a') }}x"}, []string{}
	for name, expression := range sources {
		data[name] = "is {{ " + expression + " }}"
		want = append(want, "data."+name)
	}
	slices.Sort(want)
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t)
			s.ansible.Tools = tools
			WriteFile(s, s.dir, "filter_plugins/salt.py",
				"import uuid\nclass FilterModule:\n    def filters(self):\n"+
					"        return {'salted': lambda text: text + uuid.uuid4().hex}\n")
			WriteFile(s, s.dir, "stamp.j2", "{{ template_run_date.year }}")
			s.write(`
- setup: {gather_subset: ['!all', '!min', date_time]}
- {command: date +%Y%m%d, register: today, check_mode: false, changed_when: false}
- {shell: 'head -c 9 /dev/urandom | base64', register: generated, changed_when: false}
- set_fact: {drawn: "{{ lookup('password', '/dev/null') }}"}
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: all, definition: {data: ` + JSON(data) + `}}`)
			Equal(s, "unknown", unknownFields(s.diffJSON(1, "-e", "fixed=a")), map[string]string{"ConfigMap all": strings.Join(want, " ")})
			_, printed := s.hawser(2, "apply --plan site.plan", "-e", "fixed=b")
			Contains(s, printed, "another data.fixed than the plan has")
			s.hawser(0, "apply --plan site.plan", "-e", "fixed=a")
			Equal(s, "the field beside them", s.Get(s, "ConfigMap", s.ns, "all").String("data", "fixed"), "a")
		})
	}
}

func TestAPlaybookWithoutRandomValuesIsPreviewedOnce(t *testing.T) {
	s := newSite(t)
	WriteFile(s, s.dir, "credentials/db", "kept-password\n")
	s.write(`
- setup: {gather_subset: ['!all', '!min', date_time]}
- debug: {msg: "{{ lookup('pipe', 'echo once >> count') }} {{ 9 | random(seed=inventory_hostname) }} {{ '%Y' | strftime(0) }}"}` +
		deployment("ns", "web", "1") + `
- k8s_info: {kind: Pod, namespace: '{{ ns }}', label_selectors: [app=web]}
- k8s: {kind: Secret, namespace: '{{ ns }}', name: db, definition: {stringData: {k: "{{ lookup('password', 'credentials/db') }}"}}}`)
	shown, printed := s.hawser(1, "diff")
	Equal(s, "the previews", s.read("count"), "once\n")
	Lacks(s, shown+printed, previewedAgain, "Known only when applied", "kept-password")
}

func TestThePasswordLookupWritesIntoTheShadow(t *testing.T) {
	s := newSite(t)
	s.write(`
- k8s:
    kind: Secret
    namespace: '{{ ns }}'
    name: db
    definition:
      stringData:
        password: "{{ lookup('password', 'credentials/db') }}"
        url: "postgres://app:{{ lookup('password', 'credentials/db') }}@{{ host }}/app"
- assert: {that: "lookup('file', 'credentials/db') == lookup('password', 'credentials/db')"}`)
	Equal(s, "unknown", unknownFields(s.diffJSON(1, "-e", "host=staging")), map[string]string{"Secret db": "data.password data.url"})
	_, printed := s.hawser(2, "apply --plan site.plan", "-e", "host=production")
	Contains(s, printed, "another data.url than the plan has")
	_, err := os.Stat(s.path("credentials"))
	Equal(s, "no preview has made the folder", os.IsNotExist(err), true)
	s.hawser(0, "apply --plan site.plan", "-e", "host=staging")
	Equal(s, "the password", s.secretValue("db", "password")+"\n", s.read("credentials/db"))
	_, printed = s.hawser(0, "diff", "-e", "host=staging")
	Lacks(s, printed, previewedAgain)
}

func TestTheReportSaysThatAPasswordIsRotated(t *testing.T) {
	s := newSite(t)
	secret := "\n- k8s: {kind: Secret, namespace: '{{ ns }}', name: %s, " +
		`definition: {data: {user: YQ==, password: "{{ lookup('password', '/dev/null length=24') | b64encode }}"}}}`
	s.write(fmt.Sprintf(secret, "login") + fmt.Sprintf(secret, "private") + "\n  no_log: true")
	const heading = "Live values that are replaced"
	shown, _ := s.hawser(1, "diff --out site.plan")
	Contains(s, shown, "(known only when applied: data.password)")
	Lacks(s, shown, heading)
	s.hawser(0, "apply --plan site.plan")
	first := s.secretValue("login", "password")
	shown, _ = s.hawser(1, "diff --out site.plan")
	_, replaced, _ := strings.Cut(shown, heading)
	Contains(s, replaced, "(2):\n  Secret "+s.ns+"/login: data.password\n  Secret *")
	Lacks(s, shown+s.read("report.json"), first, "private")
	s.hawser(0, "apply --plan site.plan")
	Equal(s, "rotated", s.secretValue("login", "password") != first, true)
}

func TestARandomValueThatEqualsTheLiveValueIsStillAChange(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "coin", "side 0"))
	s.run()
	// The first preview's random filter gives an even number, and the variable makes the real run take the other value.
	WriteFile(s, s.dir, "site.yml", play("localhost", configMap("ns", "coin", "side {{ side | default(2 | random) }}")+"\n  notify: stamp")+
		"  handlers:"+strings.ReplaceAll(configMap("ns", "stamp", "{{ now().isoformat() }}")+"\n  name: stamp", "\n", "\n  "))
	Equal(s, "unknown", unknownFields(s.diffJSON(1)), map[string]string{"ConfigMap coin": "data.k", "ConfigMap stamp": "data.k"})
	s.hawser(0, "apply --plan site.plan", "-e", "side=0")
	s.hawser(0, "apply --plan site.plan", "-e", "side=1")
	Equal(s, "made", s.changes(), []string{"update ConfigMap coin", "create ConfigMap stamp"})
}

func TestRandomNamesArePlannedByTheirBeginning(t *testing.T) {
	s := newSite(t)
	s.write(`
- set_fact: {trial: "{{ ns }}-{{ 99999 | random }}", stamp: "{{ now(fmt='%s') }}"}
- k8s: {kind: Namespace, name: '{{ trial }}'}` + configMap("trial", "settings", "a") + configMap("ns", "backup-{{ stamp }}", "a") + `
- k8s: {kind: ConfigMap, namespace: '{{ trial }}', name: settings, definition: "{{ {'data': {'k': 'b', 'at-' ~ stamp: 'x'} } }}"}
- k8s: {kind: Namespace, name: '{{ trial }}', state: absent}`)
	s.hawser(1, "diff --out site.plan")
	Contains(s, s.read("site.plan"), `"namespace": "`+s.ns+`-*"`, `"name": "backup-*"`)
	_, printed := s.hawser(0, "apply --plan site.plan")
	Lacks(s, printed, "were not made")
}

func TestAPlaybookThatWouldStopAYearFromNowIsStillPlanned(t *testing.T) {
	s := newSite(t)
	s.write(`
- assert: {that: "now().timestamp() < (playbook_dir | mtime) + 86400"}` + configMap("ns", "at", "{{ now().isoformat() }}"))
	WriteFile(s, s.dir, "filter_plugins/mtime.py",
		"import os\nclass FilterModule:\n    def filters(self):\n        return {'mtime': os.path.getmtime}\n")
	shown := s.diffJSON(1)
	Equal(s, "unknown", unknownFields(shown), map[string]string{"ConfigMap at": "data.k"})
	Equal(s, "warnings", shown.List("verdict", "warnings"), []any{})
	s.hawser(0, "apply --plan site.plan")
}

const randomChart = `{apiVersion: v1, kind: Secret, metadata: {name: '{{ .Release.Name }}-login'},
  stringData: {user: '{{ .Values.user }}', password: '{{ randAlphaNum 20 }}'}}`

func TestAChartThatTheHelmCommandRendersMayBeRandom(t *testing.T) {
	s := newSite(t)
	s.watchedPreview()
	s.chart(randomChart)
	s.write(`
- command: helm upgrade --install app chart -n {{ ns }} --set user={{ user }}
- command: helm install -g chart -n {{ ns }} --set user=a
- shell: helm template piped chart --set user=a | kubectl apply -n {{ ns }} -f -`)
	found := unknownFields(s.diffJSON(1, "-e", "user=a"))
	Equal(s, "unknown", []string{found["Secret app-login"], found["Secret piped-login"]}, []string{"data.password", "data.password"})
	Contains(s, found["Secret chart-*-login"], "data.password", "metadata.name")
	_, printed := s.hawser(2, "apply --plan site.plan", "-e", "user=b")
	Contains(s, printed, "another data.user than the plan has")
	s.hawser(0, "apply --plan site.plan", "-e", "user=a")
}

func TestAHashOfAChartsPasswordIsUnknownToo(t *testing.T) {
	s := newSite(t)
	s.write(s.chart(randomChart)("values: {user: a}") + `
- {k8s_info: {kind: Secret, namespace: '{{ ns }}', name: app-login}, register: login}` +
		configMap("ns", "sum", `{{ login.resources[0].data.password | hash("sha1") }}`))
	Equal(s, "unknown", unknownFields(s.diffJSON(1)), map[string]string{"Secret app-login": "data.password", "ConfigMap sum": "data.k"})
	s.hawser(0, "apply --plan site.plan")
}

func TestTheCallbackAloneMakesTheSecondPreview(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "drawn", `{{ lookup("password", "/dev/null") }}`))
	s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report,hawser.k8s.plan", "HAWSER_PLAN_OUT="+s.path("site.plan"))
	Equal(s, "the plays that are printed", strings.Count(s.run("--check"), "PLAY RECAP"), 1)
	Equal(s, "the report's unknown fields", s.reported().Unknown[0].Fields, []string{"data.k"})
	s.setenv("HAWSER_PLAN_OUT=", "HAWSER_PLAN="+s.path("site.plan"))
	s.run()
	Equal(s, "made", s.changes(), []string{"create ConfigMap drawn"})
}

func TestOnlyAGetWhoseAnswerIsUsedRunsInAPreview(t *testing.T) {
	s := newSite(t)
	var asked sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Path, true)
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/down" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = w.Write([]byte(`{"name": "v2"}`))
	}))
	defer server.Close()
	s.write(`
- {uri: {url: '{{ url }}/latest'}, register: latest}
- {slurp: {src: site.yml}, register: triggered}
- debug: {msg: '{{ triggered.content | length }}'}
- {uri: {url: '{{ url }}/trigger'}, register: triggered}
# It does not use triggered.json.
- {uri: {url: '{{ url }}/post', method: POST}, register: posted}
- {uri: {url: '{{ url }}/polled'}, register: polled, until: polled.json is defined, retries: 0, failed_when: false}
- {name: down, uri: {url: '{{ url }}/down'}, register: down}
- debug: {msg: '{{ posted.json | default(0) }} {{ down.json | default(0) }}'}` + configMap("ns", "release", "{{ latest.json.name }}"))
	shown, _ := s.hawser(1, "diff", "-e", "url="+server.URL)
	Contains(s, shown, "k: v2", "down (uri) on localhost")
	for path, want := range map[string]bool{"/latest": true, "/down": true, "/trigger": false, "/post": false, "/polled": false} {
		_, wasAsked := asked.Load(path)
		Equal(s, path, wasAsked, want)
	}
}

func TestATemporaryNameIsKnownOnlyWhenApplied(t *testing.T) {
	s := newSite(t)
	s.write("\n- {tempfile: {path: '{{ playbook_dir }}'}, register: scratch}" + configMap("ns", "a", "{{ scratch.path }}"))
	shown, _ := s.hawser(1, "diff --out site.plan")
	Contains(s, shown, "(known only when applied: a part of data.k)")
	s.hawser(0, "apply --plan site.plan")
}

func TestATaskThatReallyRunsNeverGetsTheShiftedDate(t *testing.T) {
	year := strconv.Itoa(time.Now().Year())
	for name, task := range map[string]string{
		"a command that really runs": "- {shell: 'env echo {{ now().year }} >> told', check_mode: false}",
		"one that would run only then": "- {shell: 'env echo {{ now().year }} >> told', check_mode: false, when: now().year > " +
			year + "}",
		"a fact cache": "- set_fact: {told: '{{ now().year }}', cacheable: true}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.setenv("ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION="+s.path("cache"))
			s.write("\n" + task + configMap("ns", "a", "{{ now().isoformat() }}"))
			Equal(s, "unknown", unknownFields(s.diffJSON(1)), map[string]string{"ConfigMap a": "data.k"})
			s.shell("cat told cache/* >kept 2>/dev/null || true")
			for _, told := range regexp.MustCompile(`\b2\d\d\d\b`).FindAllString(s.read("kept"), -1) {
				Equal(s, "the year", told, year)
			}
		})
	}
}

func TestTheSecondPreviewGetsTheFirstOnesAnswers(t *testing.T) {
	s := newSite(t)
	WriteFile(s, s.dir, "site.yml", play("localhost", "\n- {pause: {prompt: 'Which size]'}, register: size}"+
		configMap("ns", "a", "{{ colour }} {{ size.user_input }}")+configMap("ns", "b", "is {{ 9 | random }}"))+
		"  vars_prompt: [{name: colour, prompt: 'Which colour]', private: false}]\n")
	screen, code := s.runOnTerminal("diff", [3]string{"Which colour]", "", "red"}, [3]string{"Which size]", "", "large"})
	Equal(s, "the exit code", code, 1)
	Contains(s, screen, "k: red large", "Known only when applied (1):")
}
