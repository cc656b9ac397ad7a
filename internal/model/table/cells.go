package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func choose(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

func nodeStatus(r row) any {
	status := choose(r.condition("Ready") == nil, "Unknown", choose(r.hasCondition("Ready"), "Ready", "NotReady"))
	return status + choose(r.Bool("spec", "unschedulable"), ",SchedulingDisabled", "")
}

func nodeRoles(r row) any {
	roles := map[string]bool{r.Label("kubernetes.io/role"): true}
	for label := range r.Map("metadata", "labels") {
		if role, isRole := strings.CutPrefix(label, "node-role.kubernetes.io/"); isRole {
			roles[role] = true
		}
	}
	delete(roles, "")
	return listOr(slices.Sorted(maps.Keys(roles)), none)
}

func nodeAddress(addressType string) cell {
	return func(r row) any {
		return cmp.Or(first(filterByField(r.MapsAt("status", "addresses"), "type", addressType)).String("address"), none)
	}
}

func podReady(r row) any {
	sidecars := filterByField(r.MapsAt("spec", "initContainers"), "restartPolicy", "Always")
	total := len(r.List("spec", "containers")) + len(sidecars)
	ready := len(filterByField(r.MapsAt("status", "containerStatuses"), "ready", true))
	if r.hasCondition("Ready") { // A pod that the preview assumes to be ready has the Ready condition, but may have no container statuses.
		ready = total
	}
	return fmt.Sprintf("%d/%d", ready, total)
}

// podStatus returns the Status column of a pod. It omits init container progress such as "Init:0/1", which only a real
// kubelet reports.
func podStatus(r row) any {
	phase := r.String("status", "phase")
	if r.IsTerminating() && phase != "Succeeded" && phase != "Failed" {
		return "Terminating"
	}
	for _, container := range r.MapsAt("status", "containerStatuses") {
		reason := cmp.Or(container.String("state", "waiting", "reason"), container.String("state", "terminated", "reason"))
		if reason != "" {
			return reason
		}
	}
	return cmp.Or(choose(len(r.List("spec", "schedulingGates")) > 0, "SchedulingGated", r.String("status", "reason")), phase, "Pending")
}

func podRestarts(r row) any {
	var restarts int64
	for _, container := range r.MapsAt("status", "containerStatuses") {
		restarts += container.Int("restartCount")
	}
	return fmt.Sprint(restarts)
}

func readinessGates(r row) any {
	gates := fieldValues(r.MapsAt("spec", "readinessGates"), "conditionType")
	closed := slices.DeleteFunc(slices.Clone(gates), r.hasCondition)
	return choose(len(gates) == 0, none, fmt.Sprintf("%d/%d", len(gates)-len(closed), len(gates)))
}

// keyCount returns a column that counts the distinct keys in the given fields, such as a Secret's data and stringData.
func keyCount(fields ...string) cell {
	return func(r row) any {
		keys := map[string]any{}
		for _, field := range fields {
			maps.Copy(keys, r.Map(field))
		}
		return int64(len(keys))
	}
}

func loadBalancerAddresses(r row) (addresses []string) {
	for _, ingress := range r.MapsAt("status", "loadBalancer", "ingress") {
		addresses = append(addresses, cmp.Or(ingress.String("ip"), ingress.String("hostname")))
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func externalIPs(r row) any {
	addresses := loadBalancerAddresses(r)
	for _, address := range r.List("spec", "externalIPs") {
		addresses = append(addresses, fmt.Sprint(address))
	}
	serviceType := r.String("spec", "type")
	listed := listOr(addresses, choose(serviceType == "LoadBalancer", "<pending>", none))
	return choose(serviceType == "ExternalName", r.String("spec", "externalName"), listed)
}

func servicePorts(r row) any {
	var ports []string
	for _, port := range r.MapsAt("spec", "ports") {
		nodePort := choose(port.Int("nodePort") > 0, fmt.Sprint(":", port.Int("nodePort")), "")
		ports = append(ports, fmt.Sprintf("%d%s/%s", port.Int("port"), nodePort, cmp.Or(port.String("protocol"), "TCP")))
	}
	return listOr(ports, none)
}

func endpoints(r row) any {
	var all []string
	for _, subset := range r.MapsAt("subsets") {
		ips := fieldValues(subset.MapsAt("addresses"), "ip")
		if len(subset.List("ports")) == 0 {
			all = append(all, ips...)
		}
		for _, port := range subset.MapsAt("ports") {
			for _, ip := range ips {
				all = append(all, fmt.Sprintf("%s:%d", choose(strings.Contains(ip, ":"), "["+ip+"]", ip), port.Int("port")))
			}
		}
	}
	return choose(len(r.List("subsets")) == 0, none, firstThree(all))
}

func volumeStatus(r row) any {
	return choose(r.IsTerminating(), "Terminating", cmp.Or(r.String("status", "phase"), "Pending"))
}

func volumeClass(r row) any {
	return cmp.Or(r.Annotation("volume.beta.kubernetes.io/storage-class"), r.String("spec", "storageClassName"))
}

func volumeClaim(r row) any {
	return choose(r.Map("spec", "claimRef") == nil, "", r.String("spec", "claimRef", "namespace")+"/"+r.String("spec", "claimRef", "name"))
}

// ifBound wraps a column of a PersistentVolumeClaim so that it is empty until the claim has a volumeName.
func ifBound(value cell) cell {
	return func(r row) any { return choose(r.String("spec", "volumeName") == "", "", fmt.Sprint(value(r))) }
}

func accessModes(parent string) cell {
	modes := [][2]string{{"ReadWriteOnce", "RWO"}, {"ReadOnlyMany", "ROX"}, {"ReadWriteMany", "RWX"}, {"ReadWriteOncePod", "RWOP"}}
	return func(r row) any {
		var short []string
		for _, mode := range modes {
			if slices.Contains(r.List(parent, "accessModes"), any(mode[0])) {
				short = append(short, mode[1])
			}
		}
		return listOr(short, "")
	}
}

func storageClassName(r row) any {
	isDefault := r.Annotation("storageclass.kubernetes.io/is-default-class") == "true" ||
		r.Annotation("storageclass.beta.kubernetes.io/is-default-class") == "true"
	return r.Name() + choose(isDefault, " (default)", "")
}

func desiredReplicas(r row) any { return cmp.Or(r.Get("spec", "replicas"), any(int64(1))) }

func readyReplicas(r row) any {
	return fmt.Sprintf("%d/%v", r.Int("status", "readyReplicas"), desiredReplicas(r))
}

func jobStatus(r row) any {
	for _, status := range []string{"Complete", "Failed", "Terminating", "Suspended", "FailureTarget", "SuccessCriteriaMet"} {
		if r.hasCondition(status) || status == "Terminating" && r.IsTerminating() {
			return status
		}
	}
	return "Running"
}

func jobCompletions(r row) any {
	completions, parallelism := r.Get("spec", "completions"), r.Int("spec", "parallelism")
	workers := choose(completions == nil && parallelism > 1, fmt.Sprint(" of ", parallelism), "")
	return fmt.Sprintf("%d/%v%s", r.Int("status", "succeeded"), cmp.Or(completions, any(1)), workers)
}

func jobDuration(r row) any {
	return choose(r.Get("status", "startTime") == nil, "", ageBetween(r.timeAt("status.startTime"), r.timeAt("status.completionTime")))
}

func cronJobSuspend(r row) any { return choose(r.Bool("spec", "suspend"), "True", "False") }

func lastSchedule(r row) any {
	return choose(r.Get("status", "lastScheduleTime") == nil, none, ageBetween(r.timeAt("status.lastScheduleTime"), r.now))
}

func ingressHosts(r row) any {
	return cmp.Or(firstThree(fieldValues(r.MapsAt("spec", "rules"), "host")), "*")
}

func ingressAddress(r row) any { return listOr(loadBalancerAddresses(r), "") }

func ingressPorts(r row) any { return choose(len(r.List("spec", "tls")) > 0, "80, 443", "80") }

func ingressParameters(r row) any {
	field := func(name string) string { return r.String("spec", "parameters", name) }
	kind := strings.TrimSuffix(field("kind")+"."+field("apiGroup"), ".")
	return choose(kind == "", none, kind+"/"+field("name"))
}

func subjects(kind string) cell {
	return func(r row) any {
		var names []string
		for _, subject := range filterByField(r.MapsAt("subjects"), "kind", kind) {
			names = append(names, choose(kind == "ServiceAccount", subject.String("namespace")+"/", "")+subject.String("name"))
		}
		return strings.Join(names, ", ")
	}
}
