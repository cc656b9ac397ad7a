package predict

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// QuotaUsage is the amount of each resource that objects count against a ResourceQuota, keyed by names such as
// "requests.cpu".
type QuotaUsage map[string]resource.Quantity

// QuotaUsageOf returns what one object counts against a ResourceQuota. It is empty for a nil object.
func QuotaUsageOf(r object.Resource, o object.Object) QuotaUsage {
	usage := QuotaUsage{}
	if o == nil {
		return usage
	}
	usage.add(strings.TrimSuffix("count/"+r.Plural+"."+r.Group(), "."), int64(1))
	if r.Group() != "" {
		return usage
	}
	usage.add(r.Plural, int64(1))
	switch r.Kind {
	case "Service":
		usage.addService(o)
	case object.PersistentVolumeClaim:
		size := o.Get("spec", "resources", "requests", "storage")
		class := o.String("spec", "storageClassName") + ".storageclass.storage.k8s.io/"
		usage.add("requests.storage", size)
		usage.add(class+"requests.storage", size)
		usage.add(class+r.Plural, int64(1))
	case "Pod":
		for _, container := range o.MapsAt("spec", "containers") {
			usage.addContainer(container)
		}
	}
	return usage
}

func (u QuotaUsage) addService(service object.Object) {
	serviceType := service.String("spec", "type")
	if serviceType == "LoadBalancer" {
		u.add("services.loadbalancers", int64(1))
	}
	if serviceType == "NodePort" || serviceType == "LoadBalancer" && service.Get("spec", "allocateLoadBalancerNodePorts") != false {
		u.add("services.nodeports", int64(len(service.List("spec", "ports"))))
	}
}

func (u QuotaUsage) addContainer(container object.Object) {
	for name, amount := range container.Map("resources", "requests") {
		u.add(name, amount)
		u.add("requests."+name, amount)
	}
	for name, amount := range container.Map("resources", "limits") {
		u.add("limits."+name, amount)
	}
}

func (u QuotaUsage) add(name string, amount any) {
	total := u[name]
	total.Add(quantity(amount))
	u[name] = total
}

// quantity parses a resource quantity. The server has already validated it, so anything invalid counts as zero.
func quantity(amount any) resource.Quantity {
	parsed, _ := resource.ParseQuantity(fmt.Sprint(amount))
	return parsed
}

// Plus returns the sum of two usages, for each resource.
func (u QuotaUsage) Plus(other QuotaUsage) QuotaUsage {
	sum := QuotaUsage{}
	for _, usage := range []QuotaUsage{u, other} {
		for name, amount := range usage {
			sum.add(name, amount.String())
		}
	}
	return sum
}

// Minus returns u less other, for each resource.
func (u QuotaUsage) Minus(other QuotaUsage) QuotaUsage {
	negated := QuotaUsage{}
	for name, amount := range other {
		amount = amount.DeepCopy()
		amount.Neg()
		negated[name] = amount
	}
	return u.Plus(negated)
}

// HasIncrease reports whether the amount of any resource is positive, which for a difference of usages means that it
// increases.
func (u QuotaUsage) HasIncrease() bool {
	for _, amount := range u {
		if amount.Sign() > 0 {
			return true
		}
	}
	return false
}

// QuotaExceededMessage returns the server's "exceeded quota" message if a request would exceed a quota together with
// the preview's earlier writes, and otherwise "". A dry run cannot detect that, because the server checks each write
// alone. Quotas with scopes are not checked.
func QuotaExceededMessage(quota object.Object, earlier, requested QuotaUsage) string {
	if quota.Get("spec", "scopes") != nil || quota.Get("spec", "scopeSelector") != nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(quota.Map("spec", "hard"))) {
		hard := quantity(quota.Get("spec", "hard", name))
		more := requested[name]
		used := quantity(quota.Get("status", "used", name))
		used.Add(earlier[name])
		total := used.DeepCopy()
		total.Add(more)
		if more.Sign() > 0 && total.Cmp(hard) > 0 {
			return fmt.Sprintf("exceeded quota: %s, requested: %s=%s, used: %[2]s=%[4]s, limited: %[2]s=%[5]s",
				quota.Name(), name, &more, &used, &hard)
		}
	}
	return ""
}
