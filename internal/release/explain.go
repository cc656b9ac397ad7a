package release

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/manifest"
	"github.com/hawser-k8s/hawser/internal/object"
)

// explainRender adds the schema's file and line to each complaint about values, and takes out the
// value, which may be a secret. Helm's errors about templates have their place already.
func explainRender(c *chart.Chart, err error) error {
	if !strings.Contains(err.Error(), "specifications of the schema") {
		return err
	}
	byHeading := map[string]*chart.Chart{}
	charts.Walk(c, func(c *chart.Chart) { byHeading[c.Name()+":"] = c })
	complaint, quotedValue := regexp.MustCompile(`^\s*- at '([^']*)': `), regexp.MustCompile(`: '.*' (does not match pattern|is not valid [\w-]+).*?( '.*'$|$)`)
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		if named := byHeading[line]; named != nil {
			c = named
		} else if at := complaint.FindStringSubmatch(line); at != nil {
			if quoted := quotedValue.FindStringSubmatch(line); quoted != nil {
				line = at[0] + change.Masked + " " + quoted[1]
				if quoted[1] == "does not match pattern" {
					line += quoted[2]
				}
			}
			lines[i] = fmt.Sprintf("%s (%s)", line, placeInSchema(c, at[1]))
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// placeInSchema follows a JSON pointer into values as far as the schema spells it out.
func placeInSchema(c *chart.Chart, pointer string) string {
	name := c.ChartFullPath() + "/values.schema.json"
	var schema manifest.Set
	if schema.AddText(name, string(c.Schema)) != nil || len(schema.Documents) != 1 {
		return name
	}
	var path object.Path
	for _, step := range strings.Split(pointer, "/")[1:] {
		if _, err := strconv.Atoi(step); err == nil {
			path = append(path, "items")
		} else {
			path = append(path, "properties", strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return schema.Documents[0].Source.At(path).String()
}
