package render

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// RedactError removes from a render's error the values that it quotes, because they may be secrets.
func RedactError(c *chart.Chart, values map[string]any, secrets *secret.Set, err error) error {
	if helmtext.IsSchemaError(err) {
		return explainSchema(c, err)
	}
	if helmtext.MayQuoteValues(err) {
		secrets.AddAllHelmValues(values)
	}
	return manifest.WithoutQuotedContent(err)
}

// explainSchema masks the values in a schema error, and adds the file and line of the schema to each complaint.
func explainSchema(c *chart.Chart, err error) error {
	byHeading := map[string]*chart.Chart{}
	charts.WalkWithSubcharts(c, func(c *chart.Chart) { byHeading[c.Name()+":"] = c })
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		if named := byHeading[line]; named != nil {
			c = named
		} else if pointer, masked, ok := helmtext.ParseSchemaErrorLine(line, secret.MaskText); ok {
			lines[i] = fmt.Sprintf("%s (%s)", masked, placeInSchema(c, pointer))
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// placeInSchema returns the file and line of the part of a schema that describes the value at a JSON pointer.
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
	return schema.Documents[0].Source.OfField(path).String()
}
