package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/command/known"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

func folderWithFiles(t *testing.T) string {
	dir := t.TempDir()
	Must(t, os.Mkdir(filepath.Join(dir, "sub"), 0o755))
	for name, content := range map[string]string{"a.txt": "one\ntwo\n", "sub/b.txt": "three\n", "with space": "four"} {
		Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func newShadow(t *testing.T) *shadow.Shadow {
	return &shadow.Shadow{Dir: filepath.Join(t.TempDir(), "hawser-shadow-test"), Owner: os.Geteuid()}
}

func TestAScriptGivesWhatTheShellGives(t *testing.T) {
	t.Setenv("WORDS", "a  b")
	for _, shell := range []string{"/bin/sh", "/bin/bash"} {
		for _, text := range scripts(`
echo "a\tb" 'c\n' -n; printf '%s-%03d\n' x 7; echo $WORDS "$WORDS" ${NONE:-d} ${WORDS%b} ${#WORDS} ~ \$a "\"\\" {.a[0].b}
export A=1 B; B=2; C=3; D=4 envsubst <<'EOF'¶$A $B $C $D¶EOF¶unset A; echo '$A' | envsubst
cat <<EOF¶$WORDS \$a \\ "q" 'r' $(echo s) a\¶b¶EOF¶cat <<-EOF¶	tab¶	EOF
n=0; cat a.txt | while read -r line; do n=1; echo "$line."; done; echo $n; echo | exit 3; echo $?
false && echo a || echo b; ! true; echo $?; false | true; echo $?; (exit 4); echo $?; a=$(false); echo $?
set -e; false || true; if false; then :; fi; ! true; grep -q none a.txt; echo never
x=$(printf %0200000d 0); echo "$x" | wc -c; echo $HOSTNAME; echo "it's"
set -u; echo $NONE; echo never
for f in *.txt sub/* none* "with space"; do [ -f "$f" ] && echo "$f"; done; case a.txt in *.txt|b) echo match;; *) echo no;; esac
echo new > c.txt; echo more >> a.txt; cat *.txt; [ -s c.txt ] && test ! -e none && wc -l < a.txt; grep -c o a.txt c.txt
cd sub && echo x | tee ../t.txt y > /dev/null; cat ../t.txt y b.txt; pwd; cd none || echo failed
grep none missing 2>&1 | wc -l; echo a >&2; echo b 2>/dev/null 1>&2; { echo c; echo d; } | tail -1; cat < missing || echo failed
head -1 a.txt | base64 | base64 -d; sed s/o/0/ a.txt | sort -r | uniq; awk '{print NR ":" $1}' a.txt; cat; exit 9`) {
			dirs := []string{folderWithFiles(t), folderWithFiles(t), folderWithFiles(t)}
			real := exec.Command(shell, "-c", text)
			real.Dir, real.Stdin = dirs[0], strings.NewReader("input")
			printed, _ := real.Output()
			want := []any{strings.ReplaceAll(string(printed), dirs[0], "DIR"), real.ProcessState.ExitCode() == 0,
				real.ProcessState.ExitCode() == 9}
			s, err := Parse(text, shell)
			Must(t, err)
			for i, disk := range []*shadow.Shadow{nil, newShadow(t)} {
				ended, err := s.Run(t.Context(), Options{Dir: dirs[i+1], Stdin: "input", Shadow: disk})
				Must(t, err)
				Equal(t, shell+": "+text, []any{strings.ReplaceAll(ended.Stdout, dirs[i+1], "DIR"), ended.Code == 0, ended.Code == 9}, want)
			}
			left, _ := filepath.Glob(dirs[2] + "/*")
			content, _ := os.ReadFile(dirs[2] + "/a.txt")
			Equal(t, "the disk after a preview of "+text, []any{len(left), string(content)}, []any{3, "one\ntwo\n"})
		}
	}
}

func TestAWordThatTurnsOutUnknownEndsTheScript(t *testing.T) {
	for _, text := range scripts(`
a=-i; sed $a s/one/1/ a.txt
a='w made'; sed "p;$a" a.txt | cat
a='-o made'; echo "$(sort $a a.txt)"
a='a.txt made'; (uniq $a) || true
a=/dev/tcp/127.0.0.1/1; echo > $a
a=LD_PRELOAD; read $a < a.txt
echo > -i; sed s/one/1/ *
PATH=$PWD; cat a.txt
./cat a.txt`) {
		dir := folderWithFiles(t)
		Must(t, os.WriteFile(dir+"/cat", []byte("#!/bin/sh\n: > made"), 0o755))
		s, err := Parse(text+"; echo > later", "/bin/bash")
		if err == nil {
			disk := newShadow(t)
			_, err = s.Run(t.Context(), Options{Dir: dir, Shadow: disk})
			Lacks(t, disk.WrittenFiles(), "later")
		}
		Equal(t, text, isUnknown(err), true)
		for _, name := range []string{"made", "later"} {
			_, absent := os.Stat(filepath.Join(dir, name))
			Equal(t, text+" has made "+name, absent == nil, false)
		}
	}
}

func TestJudgeFailure(t *testing.T) {
	const missing, exists = `Error from server (NotFound): pods "a" not found`, `Error from server (AlreadyExists): pods "a" already exists`
	const noKind = `error: resource mapping not found for name: "a": no matches for kind "Widget"`
	for name, c := range map[string]struct {
		writes, afterSkipped  bool
		outcome               endpoint.SessionOutcome
		stderr                string
		unfinished, isCertain bool
	}{
		"a read finds nothing": {stderr: missing},
		"a read of what the preview deleted": {
			stderr: missing, outcome: endpoint.SessionOutcome{ReadDeletedObject: true}, isCertain: true,
		},
		"a read meets a fault": {outcome: endpoint.SessionOutcome{HadError: true}, unfinished: true, isCertain: true},
		"a read meets a fault after a skipped task": {
			outcome: endpoint.SessionOutcome{HadError: true}, afterSkipped: true, unfinished: true,
		},
		"an object is invalid after a skipped task": {
			outcome: endpoint.SessionOutcome{HadError: true, Invalid: true}, afterSkipped: true, unfinished: true, isCertain: true,
		},
		"a deletion is not needed":                   {writes: true, stderr: "Warning: old\n" + missing},
		"a creation is not needed":                   {writes: true, stderr: exists, isCertain: true},
		"one write is not needed, and another fails": {writes: true, stderr: exists + "\n" + noKind, unfinished: true, isCertain: true},
		"a kind is missing":                          {writes: true, stderr: noKind, unfinished: true},
		"a file is missing": {
			writes: true, stderr: `error: the path "a" does not exist`, unfinished: true, isCertain: true,
		},
		"a skipped task might have made it": {
			writes: true, afterSkipped: true, stderr: `error: the path "a" does not exist`, unfinished: true,
		},
		"a write fails without saying a word": {writes: true, unfinished: true, isCertain: true},
	} {
		t.Run(name, func(t *testing.T) {
			unfinished, isCertain := classifyFailure(c.writes, c.outcome, c.stderr, c.afterSkipped)
			Equal(t, name, []bool{unfinished, isCertain}, []bool{c.unfinished, c.isCertain})
		})
	}
}

func TestSettingsOutsideACommand(t *testing.T) {
	for name, c := range map[string]struct {
		text, kuberc string
		isKnown      bool
	}{
		"releases in Secrets":    {"HELM_DRIVER=secret helm list", "", true},
		"releases in a database": {"HELM_DRIVER=sql helm list", "", false},
		"a program for diffs":    {"KUBECTL_EXTERNAL_DIFF=a kubectl diff -f a", "", false},
		"an alias":               {"kubectl get ns", "aliases:\n- name: gn\n  command: get\n", true},
		"a harmless default": {
			"kubectl get ns", "defaults:\n- command: apply\n  options:\n  - name: server-side\naliases:\n- name: a\n", true,
		},
		"a default for a server": {
			"kubectl get ns", "defaults:\n- command: get\n  options:\n  - name: server\n", false,
		},
		"a default for a server in a disabled kuberc": {
			"KUBERC=off kubectl get ns", "defaults:\n- command: get\n  options:\n  - name: server\n", true,
		},
		"a default for a server in a JSON kuberc": {"kubectl get ns", `{"defaults": [{"options": [{"name": "server"}]}]}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := process{variables: map[string]string{"KUBERC": filepath.Join(t.TempDir(), "kuberc")}}
			Must(t, os.WriteFile(p.variables["KUBERC"], []byte(c.kuberc), 0o600))
			words := strings.Fields(c.text)
			if variable, value, isSet := strings.Cut(words[0], "="); isSet {
				p.variables[variable], words = value, words[1:]
			}
			var err error
			p.Command, err = known.Parse(words)
			Must(t, err)
			Equal(t, name, (&run{}).checkSettings(p) == nil, c.isKnown)
		})
	}
}
