package known

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestArgsLoseTheirClusterAndGetOtherPaths(t *testing.T) {
	for given, want := range map[string]string{
		"kubectl --kubeconfig a -s=b get --token=c ns -sd --insecure-skip-tls-verify": "kubectl get ns",
		"kubectl create rolebinding a --user b --context c":                           "kubectl create rolebinding a --user b",
		"kubectl apply -Rfa,b -f - --filename=https://c -k d": "" +
			"kubectl apply -Rf4:a,4:b -f - --filename=https://c -k 0:d",
		"kubectl create cm a --from-file=k=b,c --from-literal d=e": "" +
			"kubectl create cm a --from-file=k=0:b,0:c --from-literal d=e",
		"kubectl get ns -o go-template-file=a -ojsonpath={.a=b}": "" +
			"kubectl get ns -o go-template-file=0:a -ojsonpath={.a=b}",
		"kubectl get ns --template a -o go-template-file":        "kubectl get ns --template 0:a -o go-template-file",
		"kubectl get ns --template a -o go-template":             "kubectl get ns --template a -o go-template",
		"kubectl run a --image b -- c --token d":                 "kubectl run a --image b -- c --token d",
		"kubectl kustomize -o a":                                 "kubectl kustomize -o 1:a 0:.",
		"helm --kube-context a upgrade b c -if d --set-file e=f": "helm upgrade b 0:c -if 0:d --set-file e=0:f",
		"helm repo add a https://b --username c --password d": "" +
			"helm repo add a https://b --username c --password d",
		"helm list -f a":                       "helm list -f a",
		"helm template a --output-dir b":       "helm template 0:a --output-dir 2:b",
		"helm install a b --dependency-update": "helm install a 3:b --dependency-update",
		"grep -c a b":                          "grep -c a 0:b",
		"grep a -e b":                          "grep 0:a -e b",
		"jq --arg a b --rawfile c d .e f":      "jq --arg a b --rawfile c 0:d .e 0:f",
		"awk -F= 1 a":                          "awk -F= 1 0:a",
		"tee -a b":                             "tee -a 1:b",
		"tr a b":                               "tr a b",
	} {
		c, err := Parse(strings.Fields(given))
		Must(t, err)
		Must(t, c.RewritePaths(func(path string, access PathAccess) (string, error) { return fmt.Sprint(access, ":", path), nil }))
		Equal(t, given, strings.Join(c.ArgsWithoutConnectionFlags(), " "), want)
	}
}

func TestFlagsAreReadAddedAndRemoved(t *testing.T) {
	c, err := Parse(strings.Fields("oc run a --as-group b --as-group=c --insecure-skip-tls-verify --wait=false --force -- d"))
	Must(t, err)
	c.RemoveFlags("--force")
	c.AddFlag("--timeout", "0")
	Equal(t, "groups", c.ConnectionFlagValues("--as-group"), []string{"b", "c"})
	Equal(t, "switches", []string{c.LastFlagValue("--insecure-skip-tls-verify"), c.LastFlagValue("--wait")}, []string{"true", "false"})
	Equal(t, "arguments", strings.Join(c.ArgsWithoutConnectionFlags(), " "), "oc run a --wait=false --timeout=0 -- d")
}

func TestAReasonQuotesNoValue(t *testing.T) {
	for _, given := range []string{"kubectl get --new=SECRET", "kubectl get -ZSECRET", "kubectl create -f a SECRET", "sed wSECRET",
		"helm install a SECRET://b"} {
		_, err := Parse(strings.Fields(given))
		Contains(t, fmt.Sprint(err), strings.Fields(given)[0])
		Lacks(t, err.Error(), "SECRET")
	}
}

func TestMentionsIn(t *testing.T) {
	for text, want := range map[string]SignsOfWrites{
		"kubectl get pods | xargs echo":                       {},
		"sudo /usr/bin/kubectl -n a delete pod b":             {Write: true},
		"sh -c 'helm3 upgrade a b'":                           {Write: true},
		"kubectl get a -o yaml | yq . | oc \\\n replace -f -": {Write: true},
		"kubectl rollout status a && make":                    {},
		"kubectl rollout restart a && make":                   {Write: true},
		"oc adm policy add-scc-to-user a b; make":             {Write: true},
		"kubectl create cm a --dry-run=client -o yaml | yq":   {},
		"helm repo add a b; helm plugin list; helm diff a":    {},
		"kubectl config view; kubectl config current-context": {},
		"kubectl exec a -- kubectl-like delete":               {MayWrite: true},
		"xargs kubectl -n logs create cm":                     {Write: true},
		"kubectl --new get delete cm a":                       {Write: true},
		"kubectl -n test --context debug get cm | xargs echo": {},
		"microk8s.kubectl apply -f a":                         {Write: true},
		`"${KUBECTL}" apply -f a`:                             {Write: true},
		"helm secrets upgrade a b":                            {Write: true},
		"helm diff upgrade a b":                               {},
		"kubectl config set-context a":                        {MayWrite: true},
		"oc login a":                                          {MayWrite: true},
		"doc create; hoc delete":                              {},
	} {
		Equal(t, text, FindSignsOfWrites(text), want)
	}
}
