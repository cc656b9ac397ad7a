package change

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// changedImages returns the container images that a change adds, replaces or removes. For a new object it returns all
// images.
func (c Change) changedImages() (changed []ImageChange) {
	if c.After == nil || c.After.GroupKind() == object.CRD {
		return nil
	}
	from, to := images{}, images{}
	from.find(c.Before["spec"], "spec")
	to.find(c.After["spec"], "spec")
	all := maps.Clone(from)
	maps.Copy(all, to)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if from[name] != to[name] {
			changed = append(changed, ImageChange{name, from[name], to[name]})
		}
	}
	return changed
}

// images maps a name to an image reference. The name is that of the container, flag or environment variable or, in a
// custom resource, the path of the field.
type images map[string]string

var (
	tagged       = lazy.Regexp(`^[a-z0-9][\w./:-]*(:\w[\w.-]*|@sha256:\w+)$`)
	withRegistry = lazy.Regexp(`^[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/`)
)

func (found images) find(value any, where string) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			found.find(item, where)
		}
	case map[string]any:
		o := object.Object(v)
		if repository, tag := o.String("repository"), o.String("tag"); tag != "" && strings.HasSuffix(strings.ToLower(where), "image") {
			found.add(where, path.Join(o.String("registry"), repository)+":"+tag)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			switch text, isText := v[key].(string); {
			case key == "args" || key == "command":
				found.findInArguments(o.List(key))
			case !isText:
				found.find(v[key], where+"."+key)
			case key == "image" || key == "imageName":
				found.add(cmp.Or(o.String("name"), where), text)
			case key == "value":
				found.addSetting(cmp.Or(o.String("name"), where), text)
			case strings.HasSuffix(key, "Image"):
				found.addSetting(where+"."+key, text)
			}
		}
	}
}

func (found images) findInArguments(arguments []any) {
	previous := ""
	for _, argument := range arguments {
		text, _ := argument.(string)
		if flag, value, joined := strings.Cut(text, "="); joined {
			found.addSetting(flag, value)
		} else {
			found.addSetting(previous, text)
		}
		previous = text
	}
}

// addSetting adds a flag or a variable whose value is an image, as operators have for the workloads they create.
// HOST:PORT looks like NAME:TAG, so a value without a registry counts only if the setting's name contains "image".
func (found images) addSetting(name, value string) {
	if tagged().MatchString(value) && !strings.Contains(value, "//") &&
		(withRegistry().MatchString(value) || strings.Contains(strings.ToLower(name), "image")) {
		found.add(name, value)
	}
}

func (found images) add(name, image string) {
	for found[name] != "" {
		name += "'"
	}
	found[name] = image
}
