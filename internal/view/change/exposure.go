package change

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// SecurityExposure is a security-relevant effect of a change: a new network entry point, a new admission webhook, or
// new access from a pod to its node.
type SecurityExposure struct {
	Type   string `json:"type"`             // a key of exposurePhrases, such as "loadBalancer"; never text from the object
	Detail string `json:"detail,omitempty"` // text from the object with secrets masked, such as a host name
}

// exposurePhrases gives the wording for each SecurityExposure type. A %s is replaced by the Detail.
var exposurePhrases = map[string]string{
	"loadBalancer":      "becomes a LoadBalancer",
	"nodePort":          "becomes a NodePort",
	"port":              "exposes the new port %s",
	"nodePortNumber":    "moves to the node port %s",
	"anySource":         "no longer limits its source addresses",
	"externalIP":        "takes the new external IP %s",
	"host":              "serves the new host %s",
	"anyHost":           "serves any host",
	"gatewayHosts":      "serves every host of its Gateway",
	"generatedHost":     "serves a new host that OpenShift names",
	"validatingWebhook": "adds the validating webhook %s",
	"mutatingWebhook":   "adds the mutating webhook %s",
	"privileged":        "the container %s becomes privileged",
	"hostPath":          "gains the host path %s",
	"hostPort":          "takes the host port %s",
	"capability":        "gains the capability %s",
	"hostNetwork":       "gains the host's network",
	"hostPID":           "gains the host's PID namespace",
	"hostIPC":           "gains the host's IPC namespace",
}

// String returns a phrase that follows the object's name, such as "becomes a LoadBalancer".
func (e SecurityExposure) String() string {
	return strings.Replace(exposurePhrases[e.Type], "%s", cmp.Or(e.Detail, redact.MaskText), 1)
}

// exposed is one thing that an object exposes, such as a host name or a privileged container. Openings are compared on
// the unmasked object, because two masked hosts look the same, and their detail is then read from the masked object.
type exposed struct {
	exposureType string
	identity     string // distinguishes openings of the same type; it is unmasked, and never shown
	detail       func(masked object.Object) string
}

func (o exposed) isIn(others []exposed) bool {
	return slices.ContainsFunc(others, func(other exposed) bool {
		return o.exposureType == other.exposureType && o.identity == other.identity
	})
}

// exposedAt returns an opening whose identity and detail are both the string or number at a path.
func exposedAt(exposureType string, o object.Object, path ...string) exposed {
	text := func(o object.Object) string {
		if number, isNumber := o.Get(path...).(int64); isNumber {
			return strconv.FormatInt(number, 10)
		}
		return o.String(path...)
	}
	return exposed{exposureType, text(o), text}
}

// newExposure returns what an object exposes after a change that it did not expose before. masked is the new object
// with secrets masked.
func (v DisplaySettings) newExposure(made mutation.Change, masked object.Object) (found []SecurityExposure) {
	if made.After == nil {
		return nil
	}
	before := made.Before
	if before == nil {
		before = made.PreviousHook
	}
	hidesSpec := slices.ContainsFunc(v.HiddenFields, func(path object.Path) bool {
		return path[0] != "metadata" && path[0] != "status" && made.After.Get(path...) != nil
	})
	old := exposedBy(before, before)
	for _, o := range exposedBy(made.After, before) {
		exposure := SecurityExposure{Type: o.exposureType}
		if o.detail != nil {
			exposure.Detail = redact.MaskText
		}
		// Hiding a list item shifts the indexes of the others, so the detail stays masked if any part of the spec is
		// hidden.
		if o.detail != nil && !hidesSpec {
			exposure.Detail = cmp.Or(o.detail(masked), redact.MaskText)
		}
		if !o.isIn(old) && !slices.Contains(found, exposure) {
			found = append(found, exposure)
		}
	}
	return found
}

// exposedBy returns everything that an object exposes. earlier is its previous state, which decides how a Service's
// ports are reported.
func exposedBy(o, earlier object.Object) []exposed {
	switch o.GroupKind() {
	case object.CRD:
		return nil
	case "Service":
		return exposedByService(o, earlier)
	case "Ingress.networking.k8s.io":
		return exposedByIngress(o)
	case "Route.route.openshift.io":
		return exposedByRoute(o)
	case "HTTPRoute.gateway.networking.k8s.io", "GRPCRoute.gateway.networking.k8s.io", "TLSRoute.gateway.networking.k8s.io":
		return exposedByGatewayRoute(o)
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		return exposedByWebhooks("validatingWebhook", o)
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		return exposedByWebhooks("mutatingWebhook", o)
	}
	return exposedByPods(o, object.Path{"spec"}, "")
}

// itemPaths returns the path of each item of the list at a path.
func itemPaths(o object.Object, path ...string) (paths []object.Path) {
	for i := range o.List(path...) {
		paths = append(paths, object.Path(path).Index(i))
	}
	return paths
}
