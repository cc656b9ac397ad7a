package known

import "sync"

var helm = sync.OnceValue(func() *tool {
	t := &tool{verbs: map[string]verb{}}
	t.global = values("--namespace,-n --burst-limit --qps").with(switchOnly, "--debug").
		with(connection, "--kubeconfig --kube-context --kube-apiserver --kube-token --kube-ca-file --kube-as-user --kube-as-group "+
			"--kube-tls-server-name --repository-config --repository-cache --registry-config").
		with(connectionSwitch, "--kube-insecure-skip-tls-verify")
	t.common = values("--output,-o --version --repo --username --password --timeout --description --history-max --revision "+
		"--set --set-string --set-json --set-literal").
		with(readsPaths, "--values,-f").with(readsNamedPaths, "--set-file").with(readsPath, "--ca-file --cert-file --key-file --keyring").
		with(switchOnly, "--devel --verify --insecure-skip-tls-verify --plain-http --pass-credentials --dry-run --no-hooks "+
			"--wait --wait-for-jobs --force --force-replace --force-conflicts --cleanup-on-fail --skip-schema-validation")
	release := func() flags {
		return switches("--install,-i --create-namespace --atomic --rollback-on-failure --replace --reset-values --reuse-values "+
			"--reset-then-reuse-values --skip-crds --dependency-update --disable-openapi-validation --render-subchart-notes "+
			"--hide-notes --hide-secret --take-ownership").with(plain, "--labels,-l")
	}
	t.add("", "install", verb{true, release().with(switchOnly, "--server-side --generate-name,-g").with(plain, "--name-template"),
		checkRelease})
	t.add("", "upgrade", verb{true, release().with(plain, "--server-side"), checkRelease})
	t.add("", "template", verb{false, release().with(switchOnly, "--include-crds --skip-tests --is-upgrade --validate --release-name").
		with(switchOnly, "--generate-name,-g").
		with(plain, "--show-only,-s --api-versions,-a --kube-version --name-template").with(writesTree, "--output-dir"), checkRelease})
	t.add("", "uninstall, delete, del, un",
		verb{writes: true, flags: switches("--keep-history --ignore-not-found").with(plain, "--cascade")})
	t.add("", "rollback", verb{writes: true})
	t.add("", "list, ls", verb{flags: switches("--all,-a --all-namespaces,-A --short,-q --deployed --failed --pending --superseded "+
		"--uninstalled --uninstalling --date,-d --reverse,-r --no-headers").with(plain, "--filter,-f --selector,-l --max,-m --offset")})
	t.add("", "status", verb{flags: switches("--show-desc --show-resources")})
	t.add("", "history, hist", verb{flags: values("--max")})
	t.add("", "version", verb{flags: switches("--short --client").with(plain, "--template")})
	t.add("get", "all, values, manifest, notes, hooks, metadata", verb{flags: switches("--all,-a").with(plain, "--template")})
	t.add("show", "all, chart, values, readme, crds", verb{flags: values("--jsonpath"), check: operandsAre(readsPath, 0, "")})
	t.add("", "lint", verb{flags: switches("--strict --quiet --with-subcharts"), check: operandsAre(readsPath, 0, ".")})
	t.add("search", "repo", verb{flags: switches("--versions,-l --regexp,-r --fail-on-no-result").with(plain, "--max-col-width")})
	t.add("repo", "add, update, up, list, ls, remove, rm", verb{flags: switches("--force-update --password-stdin " +
		"--allow-deprecated-repos --fail-on-repo-update-fail --no-update")})
	t.add("", "pull, fetch", verb{flags: switches("--untar --prov").with(plain, "--destination,-d --untardir")})
	for _, name := range []string{"dependency", "dep"} {
		t.add(name, "update, up, build", verb{flags: switches("--skip-refresh"), check: operandsAre(writesChart, 0, ".")})
		t.add(name, "list, ls", verb{check: operandsAre(readsPath, 0, ".")})
	}
	return t
})

// checkRelease marks the last operand of helm install, upgrade or template as the path of the chart.
func checkRelease(c *Command) error {
	r := readsPath
	if c.LastFlagValue("--dependency-update") != "" {
		r = writesChart
	}
	return operandsAre(r, max(len(c.operands())-1, 0), "")(c)
}
