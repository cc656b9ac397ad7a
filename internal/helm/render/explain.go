package render

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// schemaHeading opens the complaints about values, in the words that playbooks match.
const schemaHeading = "values don't meet the specifications of the schema(s) in the following chart(s):"

// RedactError takes out of an error the values that it quotes, which may be secrets. Helm's errors
// about templates have their place already.
func RedactError(c *chart.Chart, values map[string]any, secrets *secret.Set, err error) error {
	message := err.Error()
	if strings.Contains(message, schemaHeading) {
		return explainSchema(c, err)
	}
	mayQuote := regexp.MustCompile(`YAML parse error|error converting YAML|error unmarshaling|` +
		`error parsing|unable to decode|error calling `)
	if mayQuote.MatchString(message) {
		secrets.Suspect(values)
	}
	return manifest.WithoutValues(err)
}

// explainSchema adds the schema's file and line to each complaint about values.
func explainSchema(c *chart.Chart, err error) error {
	byHeading := map[string]*chart.Chart{}
	charts.Walk(c, func(c *chart.Chart) { byHeading[c.Name()+":"] = c })
	complaint := regexp.MustCompile(`^\s*- at '([^']*)': `)
	quotedValue := regexp.MustCompile(`: '.*' (does not match pattern|is not valid [\w-]+).*?( '.*'$|$)`)
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		if named := byHeading[line]; named != nil {
			c = named
		} else if at := complaint.FindStringSubmatch(line); at != nil {
			if quoted := quotedValue.FindStringSubmatch(line); quoted != nil {
				line = at[0] + secret.Masked + " " + quoted[1]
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
