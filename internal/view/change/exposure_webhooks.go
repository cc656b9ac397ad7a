package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func exposedByWebhooks(exposureType string, configuration object.Object) (found []exposed) {
	for _, path := range itemPaths(configuration, "webhooks") {
		describe := func(masked object.Object) string { return describeWebhook(masked.Map(path...)) }
		found = append(found, exposed{exposureType, configuration.String(path.Child("name")...), describe})
	}
	return found
}

// describeWebhook returns, for example, "check.example.com (failurePolicy Fail, on CREATE, UPDATE of pods)".
func describeWebhook(webhook object.Object) string {
	const mostResources = 4
	var operations, resources []string
	add := func(list *[]string, text string) {
		if !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
	}
	for _, rule := range webhook.MapsAt("rules") {
		for _, operation := range rule.List("operations") {
			add(&operations, fmt.Sprint(operation))
		}
		for _, resource := range rule.List("resources") {
			for _, group := range rule.List("apiGroups") {
				if name := fmt.Sprint(resource); strings.HasPrefix(name, "*") && group != "*" {
					add(&resources, name+" in "+cmp.Or(fmt.Sprint(group), "the core group"))
				} else {
					add(&resources, name)
				}
			}
		}
	}
	intercepts := "with no rules"
	if len(resources) > 0 {
		intercepts = "on " + strings.Join(operations, ", ") + " of " + strings.Join(resources[:min(len(resources), mostResources)], ", ")
	}
	if len(resources) > mostResources {
		intercepts += fmt.Sprintf(" and %d more", len(resources)-mostResources)
	}
	return fmt.Sprintf("%s (failurePolicy %s, %s)", webhook.String("name"), cmp.Or(webhook.String("failurePolicy"), "Fail"), intercepts)
}
