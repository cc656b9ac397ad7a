package redact

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestMessage(t *testing.T) {
	secret := func(fields string) func(*Redactor) {
		return func(r *Redactor) {
			r.Secrets.AddFromObjects(YAML(t, "{apiVersion: v1, kind: Secret, metadata: {name: admin-login}, %s}", fields))
		}
	}
	values := func(yaml string) func(*Redactor) {
		return func(r *Redactor) { r.Secrets.AddFromHelmValues(YAML(t, yaml)) }
	}
	for name, c := range map[string]struct {
		learn         func(*Redactor)
		message, want string
	}{
		"a value and its base64":       {secret("stringData: {k: hunter2}"), "hunter2 aHVudGVyMg==", "*** ***"},
		"data and its text":            {secret("data: {k: aHVudGVyMg==}"), "hunter2 aHVudGVyMg==", "*** ***"},
		"a misspelt field":             {secret("stringdata: {k: hunter2}"), "got hunter2", "got ***"},
		"a password inside an address": {secret("stringData: {url: 'pg://app:hunter2@db'}"), "--password=hunter2x", "--password=***x"},
		"a password inside a file":     {secret(`stringData: {ini: "user = a\npassword = hunter2"}`), "bad hunter2", "bad ***"},
		"a short key for a password":   {secret("stringData: {db-pw: hunter2}"), "-phunter2", "-p***"},
		"an ordinary word": {
			secret("stringData: {user: admin}"), "admin of the administrators", "*** of the administrators",
		},
		"an object's name":                  {secret("stringData: {name: admin-login}"), "Secret admin-login", "Secret admin-login"},
		"a release's credential":            {values("db: {password: hunter2}"), "bad hunter2", "bad ***"},
		"a variable in a release":           {values("env: [{name: API_TOKEN, value: hunter2}]"), "bad hunter2", "bad ***"},
		"the name of a Secret in a release": {values("existingSecret: db-login"), "no db-login", "no db-login"},
		"an ordinary value of a chart":      {values("image: nginx-stable"), "no nginx-stable", "no nginx-stable"},
		"a credential, however escaped":     {func(r *Redactor) { r.Secrets.Add(`a"b<c>d`) }, `a\"b<c>d a\"b\u003cc\u003ed`, "*** ***"},
	} {
		t.Run(name, func(t *testing.T) {
			r := &Redactor{}
			c.learn(r)
			Equal(t, name, r.MaskMessage(c.message), c.want)
		})
	}
}

func TestCopiesInOtherObjects(t *testing.T) {
	r := &Redactor{}
	r.Secrets.AddFromObjects(YAML(t, "{apiVersion: v1, kind: Secret, stringData: {user: admin, password: hunter2}}"))
	job := YAML(t, "{kind: Job, args: [--user=admin, --password=hunter2]}")
	r.MaskBeforeAndAfter(nil, job)
	Equal(t, "args", job["args"], []string{"--user=admin", "--password=***"})
}

// A chart's template may encode a secret value before it puts the value in an object that is not a Secret.
func TestCopiesOfAReleasesValues(t *testing.T) {
	const key = `"-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIPlantedPlanted\nAwEHoUQDQgAEPlanted==\n-----END EC PRIVATE KEY-----\n"`
	for name, c := range map[string]struct{ values, text, want string }{
		"in an address":           {"password: p@ss/w rd", "u:p%40ss%2Fw+rd@db u:p@ss%2Fw%20rd@db", "u:***@db u:***@db"},
		"in YAML's single quotes": {`password: "*it's mine"`, "password: '*it''s mine'", "password: '***'"},
		"in a login's base64": {
			"password: hunter2hunter2", "Ym9iOmh1bnRlcjJodW50ZXIy YW5uYTpodW50ZXIyaHVudGVyMg==", "Ym9iOm*** YW5uYTp***g==",
		},
		"as a number":             {"password: 987654321", "987654321 9.87654321e+08", "*** ***"},
		"a private key, indented": {"tls: {key: " + key + "}", "  MHcCAQEEIPlantedPlanted\n  AwEHoUQDQgAEPlanted==", "  ***\n  ***"},
		"a registry's login":      {`config: '{"auths": {"r": {"auth": "Ym9iOmh1bnRlcjI="}}}'`, "hunter2", "***"},
		"a header":                {"header: Bearer hunter2hunter2", "hunter2hunter2", "***"},
		"a chat's webhook": {
			"url: https://hooks.slack.com/services/T0/B0/hunter2", "https://hooks.slack.com/services/T0/B0/hunter2",
			"https://hooks.slack.com/services/***",
		},
		"a directory's password": {`dex: "bindPW: hunter2"`, "hunter2", "***"},
		"under a key's value":    {"password: {value: hunter2}", "hunter2", "***"},
		"under other usual keys": {
			"{secretKeyBase: hunter1, masterKey: hunter2, routing_key: hunter3, tokens: [hunter4]}", "hunter1 hunter2 hunter3 hunter4",
			"*** *** *** ***",
		},
		"keys that hold no secret": {
			"{topologyKey: hostname, imagePullSecrets: [registry], authUrl: login.test}", "hostname registry login.test",
			"hostname registry login.test",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := &Redactor{}
			r.Secrets.AddFromHelmValues(YAML(t, "%s", c.values))
			Equal(t, name, r.MaskDistinctiveSecrets(c.text), c.want)
		})
	}
}

func TestResult(t *testing.T) {
	r := &Redactor{}
	r.AddNoLogCredentials("t0ken")
	secret := YAML(t, "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: eA==}}")
	result := map[string]any{"resources": []any{secret}, "whole": "t0ken", "part": "Bearer t0ken"}
	asked, err := r.EncodeResult(result, false)
	Must(t, err)
	Contains(t, string(asked), "eA==", "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER", "Bearer ********")
	masksAllSecrets, err := r.EncodeResult(result, true)
	Must(t, err)
	Lacks(t, string(masksAllSecrets), "eA==", "t0ken")
}

func TestADiffShowsThatAMaskedCredentialChanges(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"a credential that stays":    {"password: a", "password: a", `[{"password":"***"},{"password":"***"}]`},
		"a credential that changes":  {"password: a", "password: b", `[{"password":"*** (before)"},{"password":"*** (after)"}]`},
		"a credential that is added": {"user: a", "user: a, password: b", `[{"user":"a"},{"password":"***","user":"a"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := YAML(t, "data: {%s}", c.before), YAML(t, "data: {%s}", c.after)
			(&Redactor{}).MaskBeforeAndAfter(before, after)
			Equal(t, name, JSON([]any{before["data"], after["data"]}), c.want)
		})
	}
}

func TestAFileThatANoLogTaskWroteIsHiddenLineByLine(t *testing.T) {
	const file = `{kind: ConfigMap, metadata: {name: c}, data: {file: "pin 1\n%s"}}`
	r := &Redactor{}
	r.Secrets.AddNoLogEdit(nil, YAML(t, file, "x"))
	edited := YAML(t, file, "added")
	r.MaskBeforeAndAfter(nil, edited)
	Equal(t, "the file", edited.String("data", "file"), "***\nadded")
}

func TestMaskingAPartOfASecretDoesNotShowTheRest(t *testing.T) {
	const (
		url    = "https://app:hunter2@store/x?sig=made-up"
		file   = `password = hunter2\nlicence = made-up`
		config = `{kind: ConfigMap, metadata: {name: c}, data: {file: "%s"}}`
		key    = `-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----`
	)
	for name, c := range map[string]struct{ inSecret, noLog, text, want string }{
		"a URL with a password":  {inSecret: url, text: "get " + url, want: "get ***"},
		"a file with a password": {inSecret: file, text: file + `\nport = 1`, want: "***\nport = 1"},
		"a file with a no_log line": {
			inSecret: `pin 1\nlicence = made-up`, noLog: "pin 1", text: `pin 1\nlicence = made-up`, want: "***",
		},
		"a no_log line with a password":    {noLog: "made-up pw=a", text: `made-up pw=a\nadded`, want: "***\nadded"},
		"a key in place of a no_log one":   {noLog: fmt.Sprintf(key, "AAAA"), text: fmt.Sprintf(key, "made-up"), want: "***\n***\n***"},
		"a token that holds a known value": {inSecret: "eyJhbGciOiJSUzI1NiJ9", text: "eyJhbGciOiJSUzI1NiJ9.eyJzdWIi.made-up", want: "***"},
	} {
		t.Run(name, func(t *testing.T) {
			r := &Redactor{}
			r.Secrets.AddFromObjects(YAML(t, `{apiVersion: v1, kind: Secret, stringData: {k: "%s"}}`, c.inSecret))
			r.Secrets.AddNoLogEdit(nil, YAML(t, config, c.noLog))
			o := YAML(t, config, c.text)
			if c.noLog == "" {
				Equal(t, name+", in a message", r.MaskMessage(o.String("data", "file")), c.want)
				failed, err := r.EncodeResult(map[string]any{"result": YAML(t, config, c.text)}, true)
				Must(t, err)
				Lacks(t, string(failed), "made-up")
			}
			r.MaskBeforeAndAfter(nil, o)
			Equal(t, name, o.String("data", "file"), c.want)
		})
	}
}

func TestACredentialIsHiddenWhenItsNameIsHiddenToo(t *testing.T) {
	const pod = "{kind: Pod, metadata: {name: p}, env: [{name: DB_PASSWORD, value: %s}]}"
	for range 50 { // This repeats, because Go visits the keys of a map in random order.
		r := &Redactor{}
		r.Secrets.AddNoLogEdit(nil, YAML(t, pod, "old"))
		edited := YAML(t, pod, "new")
		r.MaskBeforeAndAfter(nil, edited)
		Equal(t, "env", JSON(edited["env"]), `[{"name":"***","value":"***"}]`)
	}
}
