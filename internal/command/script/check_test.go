package script

import (
	"errors"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/command/known"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func scripts(text string) []string {
	return strings.Split(strings.NewReplacer("\n", "\x01", "¶", "\n", "␍", "\r").Replace(strings.TrimSpace(text)), "\x01")
}

func TestScriptsThatRun(t *testing.T) {
	for _, text := range scripts(`
kubectl get pods -A -o wide --no-headers | grep -v Running | wc -l
kubectl -n a --context=b apply -f x.yml -f y.yml --server-side && kubectl rollout status deploy/web --timeout 5m
/usr/local/bin/kubectl --kubeconfig=/etc/kubernetes/admin.conf taint nodes --all a/b-
KUBECONFIG=a:b kubectl get secret s -ojsonpath='{.data.a}' | base64 -d > out; cat < out >> more 2>&1
kubectl create secret generic s --from-file=a=b --dry-run=client -o yaml | kubectl apply -f -
kubectl apply -f - <<EOF¶kind: ConfigMap¶metadata: {name: $NAME-$(kubectl get ns -o name | head -1)}¶EOF
cat <<'EOF' | envsubst | kubectl create -f -¶$(rm -rf /)¶EOF
set -euo pipefail; export A=b; cd dir; for n in a b; do kubectl label ns "$n" c=d --overwrite || true; done
if ! kubectl get ns a >/dev/null 2>&1; then kubectl create ns a; fi; [[ -f a ]] && exit 3
kubectl get pods -o name | while read -r pod; do kubectl delete "$pod" --wait=false; sleep 1; done
kubectl get nodes | awk -F'|' 'NR>1 && $2 == "Ready" || $3 {print $1}' | sed -n -e 's/a[0-9]\+/b/gp;1d' -e '/x/,$d'
kubectl get nodes | cut -d. -f1 | tr a b | sort -u
kubectl get pods -o json | jq -r --arg a b '.items[] | .metadata.name' | tee names | tail -n2
oc adm policy add-scc-to-user anyuid -z robot -n a; oc process --local -f t.yml -p A=b | oc apply -f -
helm3 repo add a https://charts.example.com && helm repo update && helm upgrade -i a a/b -f v.yml --set a=s3://b --atomic
helm template a oci://example.com/a | kubectl diff -f -; helm get values a; helm list -aq; helm uninstall a; helm status a
kubectl create rolebinding a --user=b --clusterrole c; kubectl run a --image b --command -- sh -c 'anything'`) {
		if _, err := Parse(text, "/bin/bash"); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// Each line could start another program, write a file outside the shadow, or reach a cluster without the API proxy.
func TestScriptsThatAreSkipped(t *testing.T) {
	for _, text := range scripts(`
kubectl get pods && touch a
kubectl get pods | xargs kubectl delete
kubectl apply -f '"a,b"'
kubectl delete configmap a␍¶kubectl get pods
kubectl get $(rm a)
kubectl get "${a:-$(rm a)}"
kubectl apply -f - <<EOF¶$(rm a)¶EOF
kubectl get pods > $(rm a)
A=$(rm a) kubectl get pods
case $(rm a) in *) ;; esac
for a in $(rm a); do :; done
if false; then rm a; fi
kubectl apply -f <(echo a)
kubectl get pods > >(cat)
$KUBECTL get pods
kubectl $VERB pods
kubectl() { :; }; kubectl get pods
sudo kubectl get pods
env kubectl get pods
timeout 5 kubectl get pods
time kubectl get pods
command kubectl get pods
exec kubectl get pods
eval kubectl get pods
sh -c 'kubectl get pods'
. ./script
alias kubectl=rm
trap 'rm a' EXIT
kubectl get pods &
coproc kubectl get pods
while ! kubectl get pods; do sleep 1; done
until false; do :; done
for ((;;)); do :; done
echo $((a[1]))
echo ${!a} ${a@P}
echo $RANDOM
declare -x A=b
export -n A
printf -v LD_PRELOAD a
read LD_PRELOAD
LD_PRELOAD=a.so grep a
export BASH_ENV=a
: ${GIT_SSH_COMMAND:=a}
for HTTPS_PROXY in a; do :; done
KUBERNETES_SERVICE_HOST=a kubectl get pods
set -a
echo $UID $OSTYPE
set -e; for a in b; do false && echo; done; echo
set -eu; if true; then ! true; fi; echo
set -o errexit; a=$(false; echo b)
echo a > /dev/tcp/127.0.0.1/80
echo a > /proc/sys/a
echo a 3> b
echo a >& file
cat <> a
kubectl get pods 'unclosed
kubectl
kubectl exec a -- ls
kubectl cp a b:c
kubectl attach a
kubectl port-forward a 80
kubectl proxy
kubectl debug a
kubectl edit cm a
kubectl apply edit-last-applied cm a
kubectl apply -n a edit-last-applied cm a
kubectl create -f a --edit
kubectl create own-plugin
kubectl own-plugin
kubectl plugin list
kubectl config use-context a
kubectl config view --raw
kubectl cluster-info dump --output-directory a
kubectl run a --image b -it
kubectl run a --image b --attach
kubectl logs -f a
kubectl logs -pf a
kubectl get pods -w
kubectl get pods --profile=cpu --profile-output=a
kubectl get pods --log-file=a
kubectl get pods --kuberc=a
kubectl get --raw /api/v1/nodes/a/proxy/run
kubectl delete --raw /api/v1/namespaces/a
kubectl get pods -As https://other
kubectl --all get exec a
kubectl kustomize --enable-helm
kubectl kustomize --enable-alpha-plugins
kubectl get pods -n
oc login https://other
oc rsh a
oc rsync a b:c
oc project a
oc new-project a
oc extract secret/a
oc whoami -t
oc adm must-gather
oc process -f a
oc --config=a get pods
helm plugin install a
helm diff upgrade a b
helm secrets upgrade a b
helm registry login a
helm push a oci://b
helm package a
helm create a
helm test a
helm repo index a
helm install a b --post-renderer c
helm install a b -f secrets://c
helm install a b -f c,secrets://d
helm install a b --set-file c=vals://d
helm install a s3://b
helm repo add a s3://b
sed -i s/a/b/ c
sed s/a/b/ c --in-place
sed -f script
sed 's/a/b/w file'
sed 's/a/b/e'
sed -e p -e 'w file'
sed '1e rm a'
sed '/a/{w file¶}'
sed 's/a/b/;W file'
sed 's/[/]/p;s/w file/'
sed 'r file'
awk '{system("rm a")}'
awk '{print > "a"}'
awk '{printf ";" >> "a"}'
awk '{print | "sh"}'
awk 'BEGIN{"rm a" | getline}'
awk '@load "a"'
awk -f script
awk -i inplace 1 a
sort -o a
sort --compress-program=a
sort -T a
uniq a b
tail -f a
grep -r a b
base64 -o a
jq -f a
yq -i . a
curl https://other
./script.sh`) {
		if _, err := Parse(text, "/bin/bash"); !isUnknown(err) {
			t.Errorf("%s: got %v, and it must be skipped", text, err)
		}
	}
}

func isUnknown(err error) bool {
	_, is := errors.AsType[*known.NotAllowedError](err)
	return is
}

func TestOnlyShellsThatAreKnown(t *testing.T) {
	for _, shell := range []string{"/bin/zsh", "/usr/bin/python3", "/usr/bin/expect"} {
		_, err := Parse("echo", shell)
		Equal(t, shell, isUnknown(err), true)
	}
	for _, text := range []string{"[[ -f a ]]", "echo {a,b}", "echo $'a'", "echo a &> b", "set -o pipefail", "[ a == b ]", "cat <<< a",
		"a+=b"} {
		_, err := Parse(text, "/bin/dash")
		Equal(t, text+" in dash", isUnknown(err), true)
	}
}

func TestWhatAScriptNeeds(t *testing.T) {
	for text, want := range map[string][]bool{ // whether it uses a cluster, writes to a cluster, and writes files
		"echo a | grep a 2>/dev/null": {false, false, false},
		"echo a > b":                  {false, false, true},
		"kubectl get ns | tee a":      {true, false, true},
		"echo $(oc delete ns a)":      {true, true, false},
		"helm list":                   {true, false, true},
	} {
		s, err := Parse(text, "/bin/sh")
		Must(t, err)
		Equal(t, text, []bool{s.UsesCluster, s.Writes, s.WritesFiles}, want)
	}
}
