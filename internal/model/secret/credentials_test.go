package secret_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

func TestWhichNamesAreThoseOfCredentials(t *testing.T) {
	for want, names := range map[bool]string{
		true: "DB_PASSWORD PGPASSWORD DB_PASSWORD_OLD password adminPassword DB_PASS bindPW MYSQL_PWD apiToken GITHUB_TOKEN clientSecret " +
			"AWS_SECRET_ACCESS_KEY api-key APIKEY STRIPE_KEY SECRET_KEY_BASE --db-password spring.datasource.password",
		false: "DB_PASSWORD_FILE passwordKey secretName existingSecret imagePullSecret tlsSecret key topologyKey bypass compass secrets " +
			"tokenExpirationSeconds checksum/secret SSH_PUBLIC_KEY AWS_ACCESS_KEY_ID password_encryption",
	} {
		for name := range strings.FieldsSeq(names) {
			Equal(t, name, secret.IsCredentialName(name), want)
		}
	}
}

func TestWhatHasTheFormOfACredential(t *testing.T) {
	for name, c := range map[string]struct{ fields, want string }{
		"a variable":                      {"env: [{name: DB_PASSWORD, value: pw}, {name: DB_HOST, value: db}]", "pw"},
		"a field":                         {"spec: {auth: {password: pw, user: app}}", "pw"},
		"a field with a value":            {"spec: {password: {value: pw}}", "pw"},
		"a number":                        {"spec: {password: 1234}", "1234"},
		"a flag":                          {"args: [--password=pw, --port=80]", "pw"},
		"a flag and its value":            {"args: [--api-token, pw, --verbose, word]", "pw"},
		"a flag in a script":              {"command: ['login --password pw && run']", "pw"},
		"a variable in a script":          {`command: ['PGPASSWORD="p w" psql']`, "p w"},
		"a header":                        {"args: ['> Authorization: Basic YTpi']", "YTpi"},
		"a login for curl":                {"command: ['curl -s -u admin:pw http://a']", "pw"},
		"a login for mysql":               {"command: ['mysql -h db -ppw app']", "pw"},
		"another program's -p":            {"command: ['mkdir -p /a; docker run -u 1:1 -p80:80 mysql']", ""},
		"a URL":                           {"data: {url: 'postgres://app:p@w@db/app'}", "p@w"},
		"a URL without a user":            {"data: {url: 'redis://:pw@cache:6379'}", "pw"},
		"a URL with a slash":              {"data: {url: 'amqp://app:p/w@queue'}", "p/w"},
		"a host like a digest":            {"data: {url: 'amqp://app:pw@shard-1'}", "pw"},
		"a connection string":             {"data: {dsn: 'app:pw@tcp(db:3306)/app'}", "pw"},
		"a connection string with fields": {"data: {dsn: 'Server=db;Password=pw;User=app'}", "pw"},
		"a line of YAML":                  {`data: {file: "db:\n  password: two words\n  host: db"}`, "two words"},
		"a line of settings":              {`data: {file: "host = db\ndb.password = pw\n"}`, "pw"},
		"a setting among similar names":   {`data: {file: "key 1 = a\ntopologyKey = b\né:api_key = pw\nkey 2 = c"}`, "pw"},
		"a short name in a file":          {`data: {file: "host = db\ndb_pw = made-up\n"}`, "made-up"},
		"JSON":                            {`data: {file: '{"user":"app","password":"pw"}'}`, "pw"},
		"a variable in JSON":              {`data: {file: '[{"name":"DB_PASSWORD","value":"made-up"}]'}`, "made-up"},
		"a value before its name":         {`data: {file: "- value: made-up\n  name: DB_PASSWORD\n"}`, "made-up"},
		"a block scalar":                  {`data: {file: "password: |\n  made-up\nuser: app\n"}`, "made-up"},
		"a folded scalar":                 {`data: {file: "a: b\n---\napi_token: >-\n  made\n  up\n"}`, "made\n  up"},
		"a map of several credentials":    {"spec: {passwords: {admin: pw}, credentials: {secretName: s}}", "pw"},
		"a comma in a script":             {"command: ['env DB_PASSWORD=p,w run']", "p,w"},
		"a URL with digits first":         {"data: {url: 'amqp://app:12/x@queue'}", "12/x"},
		"PHP":                             {`data: {file: "['password' => 'p w', 'host' => 'a']"}`, "p w"},
		"a PHP constant":                  {`data: {file: "define('DB_PASSWORD', 'pw');"}`, "pw"},
		"a directive":                     {`data: {file: "port 6379\nrequirepass pw\n"}`, "pw"},
		"a directive with CRLF":           {`data: {file: "port 6379\r\nrequirepass pw\r\n"}`, "pw"},
		"a security switch":               {"env: [{name: ALLOW_EMPTY_PASSWORD, value: 'yes'}, {name: PARTITION_KEY, value: id}]", ""},
		"XML":                             {"data: {file: '<user>app</user><password>pw</password>'}", "pw"},
		"a private key": {
			`data: {file: "-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\n"}`, "AAAA",
		},
		"a reference": {"env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]", ""},
		"a placeholder": {
			"env: [{name: URL, value: 'postgres://app:$(DB_PASSWORD)@db'}, {name: TOKEN, value: '${TOKEN}'}]", "",
		},
		"a switch":               {"spec: {automountServiceAccountToken: false, env: [{name: USE_PASSWORD, value: 'true'}]}", ""},
		"an image with a digest": {"images: ['app:1@sha256:abc', 'docker://app:1@sha256:abc']", ""},
		"a port and an at sign":  {"data: {url: 'http://registry:4873/@scope/name'}", ""},
		"the subject of a role":  {"subjects: [{name: 'oidc:alice@example.com'}]", ""},
		"the prose of a CRD": {
			"apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, description: 'password: what to log in with'", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := YAML(t, "{%s}", c.fields)
			secret.ReplacementFunc(func(string) string { return secret.MaskText }).ReplaceInObject(o, secret.FindNothing)
			Equal(t, name+", once masked", secret.CredentialsIn(o), []string(nil))
			found := secret.CredentialsIn(YAML(t, "{%s}", c.fields))
			Equal(t, name, slices.Contains(found, c.want) || c.want == "" && found == nil, true)
		})
	}
}

func TestWhatANoLogTaskConceals(t *testing.T) {
	set := &secret.Set{NoLog: true}
	written := YAML(t, `{kind: ConfigMap, metadata: {name: c, labels: {app: storefront}},
  data: {mode: a, licence: a-long-licence, file: "first line\nsecond line"}, spec: {image: registry/app}}`)
	set.AddFromManifests(written)
	set.AddFromManifests(YAML(t, "{kind: Secret, metadata: {name: s}, stringData: {p: Fourteen-bytes, user: postgres}}"))
	later := &secret.Set{}
	later.Import(set.Export())
	for _, value := range []string{"a", "storefront", "registry/app", "second line"} {
		Equal(t, value+" is concealed in the object", later.NoLogValuesOf(written)[value], true)
	}
	Equal(t, "in another object", len(later.NoLogValuesOf(YAML(t, "{kind: ConfigMap, metadata: {name: other}}"))), 0)
	Contains(t, later.Snapshot().Distinctive, `"a-long-licence"`, `"Fourteen-bytes"`)
	Lacks(t, later.Snapshot().Distinctive, `"a"`, "storefront", "registry/app", `"postgres"`)
}
