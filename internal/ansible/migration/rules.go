package migration

import "strings"

// rule describes a difference between Hawser and kubernetes.core, and detects the tasks that it affects.
type rule struct {
	row     string // the first cell of the difference's row in docs/migration.md; a test checks that the row exists
	modules []string
	affects func(task) bool
	advice  string // what differs, and what to do
}

var (
	waitingModules    = []string{"k8s", "k8s_info"}
	connectingModules = []string{
		"k8s", "k8s_info", "k8s_cluster_info", "k8s_cp", "k8s_drain", "k8s_exec", "k8s_json_patch", "k8s_log",
		"k8s_rollback", "k8s_scale", "k8s_service", "k8s_taint",
	}
)

var rules = []rule{
	{
		row: "`wait` on a Job", modules: waitingModules,
		affects: func(t task) bool {
			return t.waitsUntilReady() && t.hasObject(func(d definition) bool { return d.is("Job") })
		},
		advice: "wait on a Job lasts until the Job ends, and a failed Job fails the task; " +
			"remove wait to go on at once, or give a wait_timeout that is long enough",
	},
	{
		row: "`wait` on other kinds", modules: waitingModules,
		affects: func(t task) bool {
			return t.waitsUntilReady() && t.hasObject(func(d definition) bool {
				onDelete := d.is("StatefulSet") && text(nodeAt(d.body, "spec", "updateStrategy", "type")) == "OnDelete"
				return onDelete || d.is("ReplicaSet", "ReplicationController", "CustomResourceDefinition")
			})
		},
		advice: "wait also waits for a ReplicaSet, a ReplicationController, a CRD and an OnDelete StatefulSet; " +
			"remove wait to go on at once",
	},
	{
		row: "A wait after scaling down", modules: []string{"k8s_scale"},
		affects: func(t task) bool { return text(t.arg("replicas")) == "0" && !isFalse(t.arg("wait")) },
		advice:  "the wait lasts until the pods have ended; give a wait_timeout longer than their grace period, or wait: false",
	},
	{
		row: "Several objects", modules: []string{"k8s"},
		affects: func(t task) bool {
			return len(t.definitions()) > 10 && !mayBeTrue(t.arg("wait")) && !t.has("concurrency")
		},
		advice: "its objects go in stages, concurrently; set concurrency: 1 if they must go as written",
	},
	{
		row: "`label_selectors` that filter definitions with `in`, `notin` or a comma", modules: []string{"k8s"},
		affects: func(t task) bool { return !t.deletes() && t.matches("label_selectors", `^[^{]*(,|\s(not)?in\s*\()`) },
		advice: "label_selectors match as in Kubernetes, where kubernetes.core can match nothing; " +
			"run with --check --diff to see what is now written",
	},
	{
		row: "`host`, `api_key` and other options beside a kubeconfig", modules: connectingModules,
		affects: func(t task) bool { return t.has("kubeconfig") && t.has("host", "api_key") },
		advice:  "host and api_key override the kubeconfig; remove them if the kubeconfig is meant to win",
	},
	{
		row: "A `host` with no scheme", modules: connectingModules,
		affects: func(t task) bool { return t.matches("host", `^[^{/]+$`) },
		advice:  "a host with no scheme is HTTPS; write http:// for plain HTTP, or https://",
	},
	{
		row: "A definition's `null`", modules: []string{"k8s"},
		affects: func(t task) bool {
			return !t.deletes() && text(t.arg("state")) != "patched" && t.hasObject(definition.hasNullValue)
		},
		advice: `a null is left out, and never created as an empty value; write "" or 0 if you want that`,
	},
	{
		row: "A custom kind whose name ends in `List`", modules: []string{"k8s"},
		affects: func(t task) bool {
			return t.hasObject(func(d definition) bool { return d.body != nil && strings.HasSuffix(d.kind, "List") })
		},
		advice: "a kind whose name ends in List is written, where kubernetes.core skips it; remove the object if you do not want it",
	},
	{
		row: "`diff` of a task with several objects, or of a delete by selector", modules: []string{"k8s"},
		affects: func(t task) bool { return t.usesResultKey("diff") && len(t.definitions()) > 1 },
		advice:  "the diff of several objects is a list, with YAML text for each changed object; read it as one",
	},
	{
		row: "Secret values in a diff", modules: []string{"k8s"},
		affects: func(t task) bool {
			return t.usesResultKey("diff") && !t.has("show_secrets") && t.hasObject(func(d definition) bool { return d.is("Secret") })
		},
		advice: "a Secret's values are masked in diff; set show_secrets: true to read them",
	},
	{
		row: "Error messages", modules: connectingModules,
		affects: func(t task) bool { return t.hasConditionMatching(`"(message|status|details)\\?":|HTTP response`) },
		advice:  "of the server's JSON, msg holds only reason and code; match those, or the words of the message alone",
	},
	{
		row: "`validate`", modules: []string{"k8s"},
		affects: func(t task) bool { return t.has("validate") },
		advice: "validate asks the server, which needs Kubernetes 1.25, and validate.version is not used; " +
			"run with --check to see what the server says",
	},
	{
		row: "An empty `name`, `definition`, `src` or selector in a delete by selector", modules: []string{"k8s"},
		affects: func(t task) bool {
			empty := t.isEmpty("name") || t.isEmpty("definition") || t.isEmpty("src") || t.matches("label_selectors", `^\s+$`)
			return t.deletes() && t.has("label_selectors", "delete_all", "all") && empty
		},
		advice: "with an empty name, definition, src or selector, nothing is deleted; remove the empty option",
	},
	{
		row: "`reuse_values`, `reset_then_reuse_values`", modules: []string{"helm"},
		affects: func(t task) bool {
			return (mayBeTrue(t.arg("reuse_values")) || mayBeTrue(t.arg("reset_then_reuse_values"))) && !t.has("reset_values")
		},
		advice: "the release's values are reused, where kubernetes.core resets them; add reset_values: true to go on resetting",
	},
	{
		row: "`$NAME`, and `'` outside a `raw` item, in `set_values`", modules: []string{"helm", "helm_template"},
		affects: func(t task) bool { return t.matches("set_values", `\$\{?[A-Za-z_]`) },
		advice:  "$NAME in set_values stays as written; use lookup('env', 'NAME') for the variable",
	},
	{
		row: "A values file with several documents", modules: []string{"helm", "helm_template"},
		affects: task.hasValuesInALaterDocument,
		advice:  "a values file's documents are merged, where Helm 3 reads only the first; remove the others to keep the release as it is",
	},
	{
		row: "`command`", modules: []string{"helm", "helm_template", "helm_repository", "helm_pull", "helm_plugin"},
		affects: func(t task) bool { return t.usesResultKey("command") },
		advice:  "the result's command is not run, has no path to a binary, and has its values starred; do not run it or compare it whole",
	},
	{
		row: "Charts", modules: []string{"helm", "helm_template"},
		affects: func(t task) bool { return t.has("binary_path") },
		advice:  "Hawser renders the chart itself, whatever binary_path says; run with --check --diff to see if the release would change",
	},
	{
		row: "`helm_plugin` from an archive or OCI artifact", modules: []string{"helm_plugin"},
		affects: func(t task) bool {
			return t.matches("plugin_path", `^oci://|\.(tgz|tar\.gz)$`) && !t.has("verify", "keyring")
		},
		advice: "a plugin from an archive or a registry needs a signature; give keyring, or verify: false",
	},
	{
		row: "`k8s_exec` in check mode", modules: []string{"k8s_exec"},
		affects: func(t task) bool { return !isFalse(t.checkMode) },
		advice:  "in check mode the command is not run; add check_mode: false if it only reads",
	},
	{
		row: "`impersonate_user` in `k8s_exec`", modules: []string{"k8s_exec"},
		affects: func(t task) bool { return t.has("impersonate_user") },
		advice:  "the command runs with the rights of impersonate_user; allow that user pods/exec, or remove the option",
	},
	{
		row: "`k8s_drain` past its `wait_timeout`", modules: []string{"k8s_drain"},
		affects: func(t task) bool { return mayBeTrue(nodeAt(t.arg("delete_options"), "wait_timeout")) },
		advice:  "the task fails if pods are left after wait_timeout; raise it, or remove it not to wait",
	},
	{
		row: "`k8s_drain` in check mode", modules: []string{"k8s_drain"},
		affects: func(t task) bool { return mayBeTrue(t.checkMode) },
		advice:  "in check mode the drain is dry-run, and fails where the real one would; add when: not ansible_check_mode to skip it",
	},
	{
		row: "An empty `name` in `k8s_scale` or `k8s_rollback`, with no selector", modules: []string{"k8s_scale", "k8s_rollback"},
		affects: func(t task) bool { return t.isEmpty("name") && !t.has("label_selectors", "field_selectors") },
		advice:  "an empty name is an error; give a name or label_selectors",
	},
	{
		row: "`k8s_cp` of a folder from a pod", modules: []string{"k8s_cp"},
		affects: func(t task) bool { return text(t.arg("state")) == "from_pod" && t.matches("remote_path", `/$`) },
		advice:  "copying a folder from a pod needs tar in the container; add it, or copy the files one by one",
	},
	{
		row: "`k8s_service` with a definition of another kind, or of several objects", modules: []string{"k8s_service"},
		affects: func(t task) bool {
			return len(t.definitions()) > 1 || t.hasObject(func(d definition) bool { return d.kind != "" && !d.is("Service") })
		},
		advice: "the definition must be one Service; use the k8s module for anything else",
	},
	{
		row: "The `kubeconfig` result of the `kubeconfig` module", modules: []string{"kubeconfig"},
		affects: func(t task) bool { return t.usesResultKey("kubeconfig") },
		advice:  "the result's kubeconfig has its credentials masked; pass its dest to later tasks",
	},
}
