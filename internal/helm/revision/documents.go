package revision

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helm "helm.sh/helm/v4/pkg/release/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Document is one object of a chart or release, with the chart file that it came from.
type Document struct {
	object.Object
	Source string
	// Policy is the object's helm.sh/resource-policy annotation, or that of the List that contains it. It is nil if
	// there is none.
	Policy *string
}

// Describe names the object and its chart file.
func (d Document) Describe() string {
	if d.Source == "" { // The source is unknown if a post-renderer dropped the "# Source" comments.
		return d.Ref().String()
	}
	return fmt.Sprintf("%s (%s)", d.Ref(), d.Source)
}

// Parse parses manifests by Helm's YAML rules, which differ from the k8s module's. Helm 3 trims each document and Helm
// 4 does not, which can change a block scalar at its end. With trim set, both give the same result.
func Parse(source, manifests string, trim bool) ([]Document, error) {
	var documents []Document
	sourceLine := regexp.MustCompile(`(?m)^# Source: (.+)$`)
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifests))); ; {
		content, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if named := sourceLine.FindSubmatch(content); named != nil {
			source = string(named[1])
		}
		if trim {
			content = append(bytes.TrimRight(content, " \t\r\n"), '\n')
		}
		if err == nil {
			content, err = yaml.YAMLToJSON(content)
		}
		if err == nil && string(content) == "null" {
			continue
		}
		var o object.Object
		if err == nil {
			o, err = object.Decode(content)
		}
		if err != nil {
			return nil, fmt.Errorf("YAML parse error on %s: %w", source, err)
		}
		items := []object.Object{o}
		if _, isList := o["items"]; isList && strings.HasSuffix(o.Kind(), "List") {
			items = o.MapsAt("items")
		}
		for _, item := range items {
			// The items of a typed list, such as a ConfigMapList, have no kind of their own.
			if item.Kind() == "" && item.APIVersion() == "" && o["items"] != nil {
				item["apiVersion"], item["kind"] = o.APIVersion(), strings.TrimSuffix(o.Kind(), "List")
			}
			documents = append(documents, Document{item, source, cmp.Or(policyOf(item), policyOf(o))})
		}
	}
}

func policyOf(o object.Object) *string {
	if _, annotated := o.Lookup("metadata", "annotations", object.HelmResourcePolicyAnnotation); annotated {
		return new(o.Annotation(object.HelmResourcePolicyAnnotation))
	}
	return nil
}

// ParseHooks parses a revision's hooks for the given events, or all its hooks if no event is given.
func ParseHooks(rev *Revision, trim bool, events ...helm.HookEvent) ([]Document, error) {
	var documents []Document
	for _, hook := range rev.Hooks {
		if len(events) == 0 || slices.ContainsFunc(hook.Events, func(e helm.HookEvent) bool { return slices.Contains(events, e) }) {
			more, err := Parse(hook.Path, hook.Manifest, trim)
			if err != nil {
				return nil, err
			}
			documents = append(documents, more...)
		}
	}
	return documents, nil
}

// ParseChartCRDs parses the files in the crds/ folders of a chart and its subcharts. The caller must have removed disabled
// subcharts.
func ParseChartCRDs(c *chart.Chart) ([]Document, error) {
	var documents []Document
	for _, file := range c.CRDObjects() {
		more, err := Parse(file.Filename, string(file.File.Data), false)
		if err != nil {
			return nil, err
		}
		documents = append(documents, more...)
	}
	return documents, nil
}

// ObjectsOf returns the documents' objects.
func ObjectsOf(documents []Document) []object.Object {
	objects := make([]object.Object, len(documents))
	for i, d := range documents {
		objects[i] = d.Object
	}
	return objects
}

// ResourcesDefinedByCRDs returns the resources that are defined by the CRDs among the documents.
func ResourcesDefinedByCRDs(documents []Document) (resources []object.Resource) {
	for _, d := range documents {
		if d.GroupKind() == object.CRD {
			resources = append(resources, object.ResourcesServedBy(d.Object)...)
		}
	}
	return resources
}
