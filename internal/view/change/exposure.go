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

// Exposure is a new way into the cluster, into its API requests, or out of a pod onto its node.
type Exposure struct {
	Type   string `json:"type"`             // a key of exposurePhrases, so it holds no text from the object
	Detail string `json:"detail,omitempty"` // masked text from the object, such as a host
}

// exposurePhrases has each Type with its phrase, in which %s stands for the Detail.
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
func (e Exposure) String() string {
	return strings.Replace(exposurePhrases[e.Type], "%s", cmp.Or(e.Detail, redact.Masked), 1)
}

// opening is something that one state of an object exposes. It is found in the unmasked object, since two masked
// hosts look alike, and its detail is then read from the masked object.
type opening struct {
	exposureType string
	identity     string // what tells it from others of its type; it is never shown
	detail       func(masked object.Object) string
}

func (o opening) isIn(others []opening) bool {
	return slices.ContainsFunc(others, func(other opening) bool {
		return o.exposureType == other.exposureType && o.identity == other.identity
	})
}

// openingAt returns an opening that the text or number at a path both identifies and describes.
func openingAt(exposureType string, o object.Object, path ...string) opening {
	text := func(o object.Object) string {
		if number, isNumber := o.Get(path...).(int64); isNumber {
			return strconv.FormatInt(number, 10)
		}
		return o.String(path...)
	}
	return opening{exposureType, text(o), text}
}

// newExposure returns what a change exposes that was not exposed before. masked is the object afterwards, as it is shown.
func (v View) newExposure(made mutation.Change, masked object.Object) (found []Exposure) {
	if made.After == nil {
		return nil
	}
	before := made.Before
	if before == nil {
		before = made.EarlierHook
	}
	hidesSpec := slices.ContainsFunc(v.Hidden, func(path object.Path) bool {
		return path[0] != "metadata" && path[0] != "status" && made.After.Get(path...) != nil
	})
	old := openingsOf(before, before)
	for _, o := range openingsOf(made.After, before) {
		exposure := Exposure{Type: o.exposureType}
		if o.detail != nil {
			exposure.Detail = redact.Masked
		}
		// Hiding an item of a list moves the others, so a detail is read only from a spec that is shown whole.
		if o.detail != nil && !hidesSpec {
			exposure.Detail = cmp.Or(o.detail(masked), redact.Masked)
		}
		if !o.isIn(old) && !slices.Contains(found, exposure) {
			found = append(found, exposure)
		}
	}
	return found
}

// openingsOf returns all that an object exposes. Of a Service, that depends on its earlier state.
func openingsOf(o, earlier object.Object) []opening {
	switch o.GroupKind() {
	case object.CRD:
		return nil
	case "Service":
		return serviceOpenings(o, earlier)
	case "Ingress.networking.k8s.io":
		return ingressOpenings(o)
	case "Route.route.openshift.io":
		return routeOpenings(o)
	case "HTTPRoute.gateway.networking.k8s.io", "GRPCRoute.gateway.networking.k8s.io", "TLSRoute.gateway.networking.k8s.io":
		return gatewayRouteOpenings(o)
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		return webhookOpenings("validatingWebhook", o)
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		return webhookOpenings("mutatingWebhook", o)
	}
	return podOpenings(o, object.Path{"spec"}, "")
}

// itemPaths returns the path of each item of the list at a path.
func itemPaths(o object.Object, path ...string) (paths []object.Path) {
	for i := range o.List(path...) {
		paths = append(paths, object.Path(path).Index(i))
	}
	return paths
}
