package secret_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

func TestOneFormDoesNotHideACredentialFromAnother(t *testing.T) {
	for text, want := range map[string]string{
		`$password = env('DB_PASSWORD', 'hunter2');`:                  `$password = ***'DB_PASSWORD', '***');`,
		`String password = props.get("db.password", "hunter2");`:      `String password = ***"db.password", "***");`,
		`connect(password=os.getenv("DB_PASSWORD", "hunter2"))`:       `connect(password=***"DB_PASSWORD", "***"))`,
		`db = {"password": os.getenv("DB_PASSWORD", "hunter2")}`:      `db = {"password": ***"DB_PASSWORD", "***")}`,
		`'password' => env('DB_PASSWORD', 'hunter2'),`:                `'password' => ***'DB_PASSWORD', '***'),`,
		`x token=abc,password=>'hunter2'`:                             `x token=***'***'`,
		`x token=abc,password="hunter 2"`:                             `x token=***"***"`,
		`x token=abc,password = hunter2`:                              `x token=*** = ***`,
		`x topologyKey=zone,password=hunter2`:                         `x topologyKey=zone,password=***`,
		`x token=$(TOKEN),password=hunter2`:                           `x token=$(TOKEN),password=***`,
		`run --key-file 'a --password hunter2' --token b`:             `run --key-file 'a --password *** --token ***`,
		`x token=a,Authorization:Bearer hunter2hunter2`:               `x token=*** ***`,
		"key: -----BEGIN PRIVATE KEY-----\nAAAA\n-----END":            "key: -----BEGIN PRIVATE KEY-----\n***\n-----END",
		"private_key=-----BEGIN PRIVATE KEY-----\nAAAA\n-----END":     "private_key=***\n***\n-----END",
		"<password>\n  hunter2\n</password>":                          "<password>***</password>",
		"password: |\n  hunter token=abc two\nuser: app\n":            "password: |\n  ***\nuser: app\n",
		"password: hunter\nenv:\n- {name: DB_PASS, value: hunter}\n":  "password: ***\nenv:\n- {name: DB_PASS, value: ***}\n",
		"password: postgres\nimage: postgres\n":                       "password: ***\nimage: postgres\n",
		"password: postgres\n---\ntoken: postgres\nimage: postgres\n": "password: ***\n---\ntoken: ***\nimage: postgres\n",
	} {
		o := object.Object{"file": text}
		secret.ReplacementFunc(func(string) string { return secret.MaskText }).ReplaceInObject(o, secret.FindNothing)
		Equal(t, text, o["file"], any(want))
	}
}

func TestWhatIsFoundInAMessage(t *testing.T) {
	for text, want := range map[string]string{
		"cannot reach pg://app:hunter2@db":            "cannot reach pg://app:***@db",
		"bad DSN app:hunter2@tcp(db)/app":             "bad DSN app:***@tcp(db)/app",
		"-----BEGIN PRIVATE KEY-----\nAAAA":           "-----BEGIN PRIVATE KEY-----\n***",
		"token eyJhbGci.eyJzdWIi.c2ln has expired":    "token *** has expired",
		"pg://app:$(PASSWORD)@db":                     "pg://app:$(PASSWORD)@db",
		"the password: field of app:1@sha256:abc too": "the password: field of app:1@sha256:abc too",
	} {
		spans := append(secret.FindURLPasswordsAndPrivateKeys(text), secret.FindWebTokens(text)...)
		Equal(t, text, secret.MaskSpans(text, spans), want)
	}
}
