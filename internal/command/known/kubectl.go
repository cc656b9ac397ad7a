package known

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// tool is the allowlist for a program with subcommands: kubectl, oc or helm.
type tool struct {
	global flags // the flags that may come before the verb
	common flags // the flags that have the same meaning for every verb that accepts them
	verbs  map[string]verb
}

type verb struct {
	writes bool
	flags  flags                // the flags that are specific to this verb, which override the common ones
	check  func(*Command) error // validates the parsed command, and sets the roles of its operands
}

func toolFor(program string) *tool {
	return map[string]func() *tool{Kubectl: kubectl, OC: oc, Helm: helm}[program]()
}

func (t *tool) hasVerbsUnder(words string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.verbs)), func(name string) bool { return strings.HasPrefix(name, words+" ") })
}

// add registers a comma-separated list of verbs under a common prefix, as in add("rollout", "status, history", ...).
func (t *tool) add(beginning, names string, v verb) {
	for name := range strings.SplitSeq(names, ",") {
		t.verbs[strings.TrimSpace(beginning+" "+strings.TrimSpace(name))] = v
	}
}

var kubectl = sync.OnceValue(newKubectl)

func newKubectl() *tool {
	t := &tool{verbs: map[string]verb{}}
	t.global = values("--namespace,-n --request-timeout --v,-v").
		with(switchOnly, "--match-server-version --warnings-as-errors --disable-compression").
		with(connection, "--kubeconfig --context --cluster --user --server,-s --token --username --password --as --as-group --as-uid "+
			"--certificate-authority --client-certificate --client-key --tls-server-name --cache-dir").
		with(connectionSwitch, "--insecure-skip-tls-verify")
	t.common = switches("--all --all-namespaces,-A --recursive,-R --dry-run --validate --overwrite --force --save-config --local --list "+
		"--ignore-not-found --no-headers --show-labels --show-kind --show-managed-fields --allow-missing-template-keys --cascade --wait").
		with(plain, "--selector,-l --field-selector --field-manager --template --timeout --grace-period --resource-version --chunk-size "+
			"--subresource --sort-by").
		with(readsPatterns, "--filename,-f").with(readsPath, "--kustomize,-k").with(readsFormat, "--output,-o")
	addKubectlReads(t)
	addKubectlWrites(t)
	addKubectlCreations(t)
	return t
}

func addKubectlReads(t *tool) {
	t.add("", "get", verb{flags: values("--label-columns,-L --raw").with(switchOnly, "--server-print"), check: checkGet})
	t.add("", "describe", verb{flags: switches("--show-events")})
	t.add("", "wait", verb{flags: values("--for")})
	t.add("", "version", verb{flags: switches("--client --short")})
	t.add("", "api-versions, events", verb{})
	t.add("", "api-resources", verb{flags: values("--api-group --verbs --categories").with(switchOnly, "--namespaced")})
	t.add("", "explain", verb{flags: values("--api-version")})
	t.add("", "diff", verb{flags: switches("--server-side --force-conflicts --prune"), check: noOperands})
	t.add("", "logs", verb{flags: values("--container,-c --tail --since --since-time --limit-bytes").
		with(switchOnly, "--previous,-p --all-containers --timestamps --prefix").with(forbiddenForVerb, "-f")})
	t.add("", "kustomize", verb{flags: values("--load-restrictor").with(writesFile, "--output,-o"), check: operandsAre(readsPath, 0, ".")})
	t.add("auth", "can-i, whoami", verb{flags: switches("--quiet,-q")})
	t.add("rollout", "status, history", verb{flags: values("--revision").with(switchOnly, "--watch,-w")})
}

func addKubectlWrites(t *tool) {
	t.add("", "apply", verb{true, switches("--server-side --force-conflicts --prune --openapi-patch").
		with(plain, "--prune-allowlist --prune-whitelist"), noOperands})
	t.add("", "label, annotate, replace, cordon, uncordon, taint", verb{writes: true})
	t.add("", "delete", verb{writes: true, flags: switches("--now")})
	t.add("", "patch", verb{writes: true, flags: values("--patch,-p --type").with(readsPath, "--patch-file")})
	t.add("", "scale", verb{writes: true, flags: values("--replicas --current-replicas")})
	t.add("", "autoscale", verb{writes: true, flags: values("--min --max --cpu-percent --name")})
	t.add("", "expose", verb{writes: true, flags: values("--port --target-port --protocol --type --name --labels,-l --selector " +
		"--cluster-ip --external-ip --load-balancer-ip --session-affinity --overrides --hostname --path")})
	t.add("", "run", verb{writes: true, flags: values("--image --image-pull-policy --restart --env --port --labels,-l --annotations "+
		"--overrides").with(switchOnly, "--command --privileged --expose")})
	t.add("", "drain", verb{writes: true, flags: values("--pod-selector --skip-wait-for-delete-timeout").
		with(switchOnly, "--ignore-daemonsets --delete-emptydir-data --delete-local-data --disable-eviction")})
	t.add("rollout", "restart, pause, resume, undo", verb{writes: true, flags: values("--to-revision")})
	t.add("auth", "reconcile", verb{writes: true, flags: switches("--remove-extra-permissions --remove-extra-subjects")})
	t.add("set", "image, serviceaccount, sa, selector", verb{writes: true})
	t.add("set", "env", verb{writes: true, flags: values("--containers,-c --env,-e --from --keys --prefix").with(switchOnly, "--resolve")})
	t.add("set", "resources", verb{writes: true, flags: values("--containers,-c --limits --requests")})
	t.add("set", "subject", verb{writes: true, flags: values("--user --group --serviceaccount")})
}

func addKubectlCreations(t *tool) {
	content := values("--from-literal --type").with(readsNamedPaths, "--from-file").with(readsPaths, "--from-env-file").
		with(switchOnly, "--append-hash")
	creates := func(names string, f flags) { t.add("create", names, verb{writes: true, flags: f}) }
	t.add("", "create", verb{writes: true, check: noOperands})
	creates("namespace, ns, serviceaccount, sa", nil)
	creates("configmap, cm, secret generic", content)
	creates("secret tls", switches("--append-hash").with(readsPath, "--cert --key"))
	creates("secret docker-registry", values("--docker-server --docker-username --docker-password --docker-email").
		with(readsNamedPaths, "--from-file").with(switchOnly, "--append-hash"))
	creates("role, clusterrole", values("--verb --resource --resource-name --non-resource-url --aggregation-rule"))
	creates("rolebinding, clusterrolebinding", values("--role --clusterrole --user --group --serviceaccount"))
	creates("deployment, deploy, job, cronjob, cj", values("--image --port --replicas,-r --from --schedule --restart"))
	creates("service clusterip, service nodeport, service loadbalancer, service externalname",
		values("--tcp --clusterip --node-port --external-name"))
	creates("ingress, ing", values("--rule --class --annotation --default-backend"))
	creates("quota, resourcequota", values("--hard --scopes"))
	creates("poddisruptionbudget, pdb", values("--min-available --max-unavailable"))
	creates("priorityclass, pc", values("--value --description --preemption-policy").with(switchOnly, "--global-default"))
	creates("token", values("--duration --audience --bound-object-kind --bound-object-name --bound-object-uid"))
}

var oc = sync.OnceValue(func() *tool {
	t := newKubectl()
	t.global.with(plain, "--loglevel")
	t.add("", "whoami", verb{})
	t.add("", "process", verb{flags: values("--param,-p --labels,-l").with(readsPath, "--param-file").
		with(switchOnly, "--ignore-unknown-parameters"), check: requireFlag("--local")})
	t.add("", "new-project", verb{true, values("--display-name --description").with(switchOnly, "--skip-config-write"),
		requireFlag("--skip-config-write")})
	roles := verb{writes: true, flags: values("--serviceaccount,-z --rolebinding-name --role-namespace")}
	for _, subject := range []string{"user", "group"} {
		t.add("policy", "add-role-to-"+subject+", remove-role-from-"+subject+", remove-"+subject, roles)
		t.add("adm policy", "remove-"+subject, roles)
		for _, what := range []string{"role", "cluster-role", "scc"} {
			t.add("adm policy", "add-"+what+"-to-"+subject+", remove-"+what+"-from-"+subject, roles)
		}
	}
	for _, name := range []string{"cordon", "uncordon", "drain", "taint"} {
		t.add("adm", name, t.verbs[name])
		delete(t.verbs, name)
	}
	t.add("adm groups", "new, add-users, remove-users", verb{writes: true})
	t.add("secrets", "link, unlink", verb{writes: true, flags: values("--for")})
	t.add("set", "data", t.verbs["create configmap"])
	t.add("create route", "edge, passthrough, reencrypt", verb{writes: true, flags: values("--service --hostname --port --path "+
		"--insecure-policy --wildcard-policy").with(readsPath, "--cert --key --ca-cert --dest-ca-cert")})
	return t
})

// noOperands rejects any operand, for verbs such as "create" whose operand would be an unlisted subcommand or a
// plugin's name.
func noOperands(c *Command) error {
	if len(c.operands()) > 0 && !strings.Contains(c.operands()[0].value, ShellExpansionPlaceholder) {
		return NotAllowedf("%s is not known with an operand", c.name())
	}
	return nil
}

func checkGet(c *Command) error {
	if strings.Contains(c.LastFlagValue("--raw"), "/proxy") {
		return NotAllowedf("%s --raw would reach a pod, a service or a node", c.name())
	}
	return nil
}

func requireFlag(flag string) func(*Command) error {
	return func(c *Command) error {
		if c.LastFlagValue(flag) != "true" {
			return NotAllowedf("%s is known only with %s", c.name(), flag)
		}
		return nil
	}
}
