package script

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// setting returns the last value of a connection flag, given its kubectl and Helm names. For Helm it falls back to an
// environment variable.
func (p process) setting(flag, helmFlag, helmVariable string) string {
	if p.Program != known.Helm {
		return last(p.ConnectionFlagValues(flag), "")
	}
	return last(p.ConnectionFlagValues(helmFlag), p.variables[helmVariable])
}

func last(values []string, fallback string) string {
	return append([]string{fallback}, values...)[len(values)]
}

// flagsOf collects the flags and environment variables with which a command selects its cluster and credentials.
func (r *run) flagsOf(p process) (f credentials.KubectlFlags, err error) {
	path := func(given string) string {
		if given == "" {
			return ""
		}
		return inDir(p.dir, given)
	}
	file := func(given string) string {
		located, failure := r.Shadow.PathForStat(path(given), true)
		err = cmp.Or(err, failure)
		return located
	}
	f = credentials.KubectlFlags{Environment: p.environment(), Shadow: r.Shadow}
	f.Kubeconfig = path(p.setting("--kubeconfig", "--kubeconfig", ""))
	for _, given := range filepath.SplitList(cmp.Or(p.variables["KUBECONFIG"], filepath.Join(p.variables["HOME"], ".kube/config"))) {
		if given != "" {
			f.Kubeconfigs = append(f.Kubeconfigs, path(given))
		}
	}
	server, user := &f.Overrides.ClusterInfo, &f.Overrides.AuthInfo
	f.Overrides.CurrentContext = p.setting("--context", "--kube-context", "HELM_KUBECONTEXT")
	f.Overrides.Context.Cluster = p.setting("--cluster", "", "")
	f.Overrides.Context.AuthInfo = p.setting("--user", "", "")
	f.Overrides.ClusterDefaults.Server = p.variables["KUBERNETES_MASTER"]
	server.Server = p.setting("--server", "--kube-apiserver", "HELM_KUBEAPISERVER")
	server.CertificateAuthority = file(p.setting("--certificate-authority", "--kube-ca-file", "HELM_KUBECAFILE"))
	server.TLSServerName = p.setting("--tls-server-name", "--kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME")
	server.InsecureSkipTLSVerify, _ = strconv.ParseBool( // An empty or invalid value means false.
		p.setting("--insecure-skip-tls-verify", "--kube-insecure-skip-tls-verify", "HELM_KUBEINSECURE_SKIP_TLS_VERIFY"))
	user.Token = p.setting("--token", "--kube-token", "HELM_KUBETOKEN")
	user.Username, user.Password = p.setting("--username", "", ""), p.setting("--password", "", "")
	user.ClientCertificate, user.ClientKey = file(p.setting("--client-certificate", "", "")), file(p.setting("--client-key", "", ""))
	user.Impersonate, user.ImpersonateUID = p.setting("--as", "--kube-as-user", "HELM_KUBEASUSER"), p.setting("--as-uid", "", "")
	user.ImpersonateGroups = slices.Concat(p.ConnectionFlagValues("--as-group"), p.ConnectionFlagValues("--kube-as-group"))
	groups := strings.Trim(p.variables["HELM_KUBEASGROUPS"], ",")
	if p.Program == known.Helm && user.ImpersonateGroups == nil && groups != "" {
		user.ImpersonateGroups = strings.Split(groups, ",")
	}
	return f, err
}

// harmlessDefault lists the flags for which a user's kuberc file may set a default, because they select neither a
// cluster nor a file.
var (
	kubercOption    = lazy.Regexp(`(?m)\bname["']?\s*:\s*["']?([\w-]+)`)
	harmlessDefault = []string{"server-side", "force-conflicts", "interactive", "output", "namespace", "show-labels"}
	kubercDefaults  = lazy.Regexp(`(?ms)^(defaults|overrides):.*?(^[a-zA-Z]|\z)|^\s*\{.*`)
)

// checkSettings rejects environment variables and kuberc defaults that would make a command do more than its arguments
// show.
func (r *run) checkSettings(p process) error {
	switch drivers := []string{"", "secret", "secrets", "configmap", "configmaps"}; {
	case p.Program == known.Helm && !slices.Contains(drivers, p.variables["HELM_DRIVER"]):
		return known.NotAllowedf("HELM_DRIVER keeps its releases outside the cluster")
	case p.Verb == "diff" && p.variables["KUBECTL_EXTERNAL_DIFF"] != "":
		return known.NotAllowedf("KUBECTL_EXTERNAL_DIFF would start a program")
	case p.Program == known.Helm || p.variables["KUBERC"] == "off" || p.variables["KUBECTL_KUBERC"] == "false":
		return nil
	}
	// A kuberc alias cannot override a built-in verb, so only the file's defaults need checking.
	content, _ := os.ReadFile(inDir(p.dir, cmp.Or(p.variables["KUBERC"], filepath.Join(p.variables["HOME"], ".kube/kuberc"))))
	for _, defaults := range kubercDefaults().FindAllString(string(content), -1) {
		for _, option := range kubercOption().FindAllStringSubmatch(defaults, -1) {
			if !slices.Contains(harmlessDefault, option[1]) {
				return known.NotAllowedf("the user's kuberc sets --%s", option[1])
			}
		}
	}
	return nil
}
