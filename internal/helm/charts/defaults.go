package charts

import (
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ValuesWithChartDefaults merges values with a chart's defaults into .Values, by Helm 3's rules: a null removes the
// default that it overrides, and any other null is kept. Helm 4 first drops every null from values.yaml, so an umbrella
// chart could no longer remove a subchart's default.
func ValuesWithChartDefaults(c *chart.Chart, values map[string]any) (common.Values, error) {
	all := map[string]any{}
	maps.Copy(all, object.Object(values).Copy())
	return all, addDefaults(c, all)
}

func addDefaults(c *chart.Chart, values map[string]any) error {
	for key, fallback := range object.Object(c.Values).Copy() {
		// Nulls in a subchart's values are kept here, because they have yet to be applied to that subchart's defaults.
		isSubchart := slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == key })
		fillKey(values, key, fallback, isSubchart && values[key] != nil)
	}
	for _, subchart := range c.Dependencies() {
		name := subchart.Name()
		own, ok := section(values, name)
		if !ok {
			return fmt.Errorf("type mismatch on %s: the values of a subchart must be a mapping", name)
		}
		values[name] = own
		inheritGlobals(own, values)
		if err := addDefaults(subchart, own); err != nil {
			return err
		}
	}
	return nil
}

// fillKey merges the default for one key into values.
func fillKey(values map[string]any, key string, fallback any, keepNulls bool) {
	value, given := values[key]
	inner, isMapping := value.(map[string]any)
	switch {
	case !given:
		values[key] = fallback
	case value == nil && !keepNulls:
		delete(values, key)
	case isMapping:
		fallbacks, _ := fallback.(map[string]any)
		for key, fallback := range fallbacks {
			fillKey(inner, key, fallback, keepNulls)
		}
	}
}

// inheritGlobals copies a parent chart's global values into a subchart's. The parent's value wins, unless only one of
// the two values is a map. As in Helm, maps below the first level are shared rather than copied.
func inheritGlobals(child, parent map[string]any) {
	own, ownOK := section(child, common.GlobalKey)
	inherited, inheritedOK := section(parent, common.GlobalKey)
	if !ownOK || !inheritedOK {
		return
	}
	for key, value := range inherited {
		previous, had := own[key]
		_, wasMapping := previous.(map[string]any)
		mapping, isMapping := value.(map[string]any)
		switch {
		case had && wasMapping != isMapping:
		case isMapping:
			own[key] = maps.Clone(mapping)
			fillKey(own, key, previous, true)
		default:
			own[key] = value
		}
	}
	child[common.GlobalKey] = own
}

// section returns the map under a key, or a new map if the key is absent. ok is false if the value is not a map.
func section(values map[string]any, key string) (mapping map[string]any, ok bool) {
	value, present := values[key]
	if !present {
		return map[string]any{}, true
	}
	mapping, ok = value.(map[string]any)
	return mapping, ok
}
