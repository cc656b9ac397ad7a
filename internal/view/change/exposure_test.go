package change_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

func exposed(c change.Change) string {
	var phrases []string
	for _, exposure := range c.Exposure {
		phrases = append(phrases, exposure.String())
	}
	return strings.Join(phrases, "; ")
}

func TestWhatTheNetworkNewlyReaches(t *testing.T) {
	const web, dns = "ports: [{port: 80}], ", "ports: [{port: 53, protocol: UDP}, {port: 80, protocol: TCP}], "
	const balancer, nodePort, external = "type: LoadBalancer, ", "type: NodePort", "externalIPs: [192.0.2.1]"
	for name, c := range map[string]struct{ kind, before, after, want string }{
		"a new LoadBalancer counts":         {"Service", "absent", web + balancer, "becomes a LoadBalancer"},
		"a deleted LoadBalancer does not":   {"Service", web + balancer, "absent", ""},
		"a Service becomes a NodePort":      {"Service", web, dns + nodePort, "becomes a NodePort"},
		"a NodePort becomes a LoadBalancer": {"Service", web + nodePort, web + balancer, "becomes a LoadBalancer"},
		"a LoadBalancer had node ports":     {"Service", web + balancer, web + nodePort, ""},
		"a LoadBalancer had its node ports turned off": {
			"Service", balancer + "allocateLoadBalancerNodePorts: false", nodePort, "becomes a NodePort",
		},
		"an exposed Service gains a port":  {"Service", web + balancer, dns + balancer, "exposes the new port 53/UDP"},
		"an internal Service gains a port": {"Service", web, dns, ""},
		"a Service gains an external IP":   {"Service", web, web + external, "takes the new external IP 192.0.2.1"},
		"an external IP gains a port":      {"Service", web + external, dns + external, "exposes the new port 53/UDP"},
		"a node port moves": {
			"Service", "ports: [{port: 80, nodePort: 30080}], " + nodePort, "ports: [{port: 80, nodePort: 30880}], " + nodePort,
			"moves to the node port 30880",
		},
		"a LoadBalancer drops its source ranges": {
			"Service", balancer + "loadBalancerSourceRanges: [192.0.2.0/24]", balancer, "no longer limits its source addresses",
		},
		"an Ingress names a new host once": {
			"Ingress", "rules: [{host: a}]", "rules: [{host: b}, {host: a}, {host: b}]", "serves the new host b",
		},
		"a rule has no host":                    {"Ingress", "rules: [{host: a}]", "rules: [{http: {}}]", "serves any host"},
		"a default backend serves any host":     {"Ingress", "", "defaultBackend: {}", "serves any host"},
		"any host was served before":            {"Ingress", "rules: [{http: {}}]", "defaultBackend: {}", ""},
		"a Route moves":                         {"Route", "host: a", "host: b", "serves the new host b"},
		"a Route leaves its host to OpenShift":  {"Route", "absent", "", "serves a new host that OpenShift names"},
		"an HTTPRoute gains a hostname":         {"HTTPRoute", "hostnames: [a]", "hostnames: [a, b]", "serves the new host b"},
		"an HTTPRoute drops its last hostname":  {"HTTPRoute", "hostnames: [a]", "", "serves every host of its Gateway"},
		"an HTTPRoute keeps its Gateway's host": {"HTTPRoute", "", "rules: []", ""},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, exposed(show(withSpec(t, c.kind, c.before), withSpec(t, c.kind, c.after))), c.want)
		})
	}
}

const privileged = "[{name: web, securityContext: {privileged: true}}]"

func TestWhatAPodGainsOnItsNode(t *testing.T) {
	const plain, becomes = "containers: [{name: web}], ", "the container web becomes privileged"
	template := func(spec string) string { return "template: {spec: {" + spec + "}}" }
	mounts := func(name, path string) string {
		return plain + "volumes: [{name: " + name + ", hostPath: {path: " + path + "}}]"
	}
	pool := func(name, spec string) string { return "{name: " + name + ", " + template(spec) + "}, " }
	for name, c := range map[string]struct{ kind, before, after, want string }{
		"a container becomes privileged": {"Deployment", template(plain), template("containers: " + privileged), becomes},
		"it was privileged before":       {"Pod", "containers: " + privileged, "hostname: a, containers: " + privileged, ""},
		"an init container counts":       {"Pod", "absent", "initContainers: " + privileged, becomes},
		"an ephemeral container counts":  {"Pod", plain, plain + "ephemeralContainers: " + privileged, becomes},
		"a container takes a host port":  {"Pod", plain, "containers: [{ports: [{hostPort: 80}]}]", "takes the host port 80"},
		"a container gains SYS_ADMIN": {
			"Pod", plain, "containers: [{securityContext: {capabilities: {add: [CHOWN, SYS_ADMIN]}}}]", "gains the capability SYS_ADMIN",
		},
		"a CronJob's template counts": {
			"CronJob", "absent", "jobTemplate: {spec: {" + template("containers: "+privileged) + "}}", becomes,
		},
		"a host path changes":      {"Pod", mounts("a", "/var/log"), mounts("a", "/"), "gains the host path /"},
		"a volume is only renamed": {"Pod", mounts("a", "/var/log"), mounts("b", "/var/log"), ""},
		"the host's network is gained": {
			"Pod", plain + "hostNetwork: false", plain + "hostNetwork: true", "gains the host's network",
		},
		"the host's network is given up":     {"Pod", plain + "hostNetwork: true", plain + "hostNetwork: false", ""},
		"the host's processes are visible":   {"Pod", plain, plain + "hostPID: true", "gains the host's PID namespace"},
		"the host's IPC is shared":           {"Pod", plain, plain + "hostIPC: true", "gains the host's IPC namespace"},
		"a default in a CRD's schema is not": {"CustomResourceDefinition", "absent", "default: {containers: " + privileged + "}", ""},
		"a custom resource's second template counts": {
			"Rollout", "pools: [" + pool("a", mounts("v", "/")) + "]",
			"pools: [" + pool("b", mounts("v", "/")) + pool("a", mounts("v", "/")) + "]", "gains the host path /",
		},
		"a template only moves in its list": {
			"Rollout", "pools: [" + pool("a", mounts("v", "/")) + "]",
			"pools: [" + pool("b", plain) + pool("a", mounts("v", "/")) + "]", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, exposed(show(withSpec(t, c.kind, c.before), withSpec(t, c.kind, c.after))), c.want)
		})
	}
}

func TestWhichWebhooksAreNew(t *testing.T) {
	for name, c := range map[string]struct{ kind, webhook, want string }{
		"a known name is not new": {"Validating", "name: old, timeoutSeconds: 3", ""},
		"the policy defaults to Fail": {
			"Validating", "name: new, rules: [{operations: [CREATE, UPDATE], apiGroups: ['', apps], resources: [pods]}]",
			"adds the validating webhook new (failurePolicy Fail, on CREATE, UPDATE of pods)",
		},
		"a wildcard names its group": {
			"Mutating", "name: new, failurePolicy: Ignore, rules: [{operations: ['*'], apiGroups: [apps], resources: ['*']}]",
			"adds the mutating webhook new (failurePolicy Ignore, on * of * in apps)",
		},
		"many resources are counted": {
			"Mutating", "name: new, rules: [{operations: [DELETE], apiGroups: ['*'], resources: [a, b, c, d, e, f]}]",
			"adds the mutating webhook new (failurePolicy Fail, on DELETE of a, b, c, d and 2 more)",
		},
		"it may have no rules yet": {"Mutating", "name: new", "adds the mutating webhook new (failurePolicy Fail, with no rules)"},
	} {
		t.Run(name, func(t *testing.T) {
			state := func(webhook string) object.Object {
				return YAML(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, webhooks: [{%s}]}", c.kind,
					webhook)
			}
			Equal(t, name, exposed(show(state("name: old"), state(c.webhook))), c.want)
		})
	}
}

func TestAHookThatRunsAgainExposesNothingNew(t *testing.T) {
	hook := mutation.ChangeBetween(nil, withSpec(t, "Pod", "containers: "+privileged))
	hook.HookEvents = "pre-upgrade"
	Equal(t, "the first run", exposed(showMade(hook)), "the container web becomes privileged")
	hook.PreviousHook = hook.After.Copy()
	Equal(t, "a later run", exposed(showMade(hook)), "")
}

func TestImpactShowsNeitherSecretsNorHiddenFields(t *testing.T) {
	display := change.DisplaySettings{Redactor: &redact.Redactor{}}
	display.Redactor.Secrets.AddFromObjects(
		YAML(t, "{apiVersion: v1, kind: Secret, stringData: {a: earlier-hush-hush, b: second-hush-hush}}"))
	moved := mutation.ChangeBetween(withSpec(t, "Route", "host: earlier-hush-hush"), withSpec(t, "Route", "host: second-hush-hush"))
	Equal(t, "a masked host that changes", exposed(display.MaskAndDiff(moved)), "serves the new host ***")

	crd := func(spec string) object.Object { return withSpec(t, "CustomResourceDefinition", spec) }
	schema := display.MaskAndDiff(mutation.ChangeBetween(crd("conversion: {token: none}"),
		crd("conversion: {token: earlier-hush-hush}"))).Schema
	Contains(t, schema, "spec.conversion.token", "***")
	Lacks(t, schema, "hush")

	Must(t, display.Configure([]string{"spec.type"}, false))
	Equal(t, "a hidden type", exposed(display.MaskAndDiff(mutation.ChangeBetween(nil, withSpec(t, "Service", "type: NodePort")))),
		"becomes a NodePort")
}
