package module

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// identityOptions holds the options that name an object: api_version, kind, name and namespace.
type identityOptions struct{ apiVersion, kind, name, namespace string }

// declare declares the options, and returns the kind option so that a module can make it required or give it a default.
func (i *identityOptions) declare(s *option.Set) *option.Option {
	s.StringVar(&i.apiVersion, "api_version", "The API version. With `v1`, the core group is tried first and then every group at `v1`.").
		Default("v1").Aliases("api", "version")
	kind := s.StringVar(&i.kind, "kind", "The kind, or its plural, singular or short name.")
	s.StringVar(&i.name, "name", "The object's name.")
	s.StringVar(&i.namespace, "namespace", "The object's namespace.")
	return kind
}

// fill sets the fields that a definition lacks from the options. With keepEmpty, a field that is present but empty is
// left empty, so that a delete never targets an object that the definition does not name.
func (i *identityOptions) fill(o object.Object, keepEmpty bool) {
	for _, field := range []struct {
		value string
		path  []string
	}{
		{i.apiVersion, []string{"apiVersion"}},
		{i.kind, []string{"kind"}},
		{i.name, []string{"metadata", "name"}},
		{i.namespace, []string{"metadata", "namespace"}},
	} {
		if _, named := o.Lookup(field.path...); field.value != "" && o.String(field.path...) == "" && (!named || !keepEmpty) {
			o.Set(field.value, field.path...)
		}
	}
}

// definitionOptions holds the options that supply manifests: resource_definition and src.
type definitionOptions struct {
	inline any
	src    string
	joined error // see [manifest.Set.MissingSeparator]
}

func (d *definitionOptions) declare(s *option.Set) {
	s.RawVar(&d.inline, "resource_definition",
		"The objects: a mapping, a string of YAML or JSON documents, or a list of those. List kinds are flattened. "+
			"A definition wins over `api_version`, `kind`, `name` and `namespace`.").Aliases("definition", "inline")
	s.InputPathVar(&d.src, "src",
		"A manifest file, a URL, or a folder whose `.yaml`, `.yml` and `.json` files are read in name order. "+
			"Paths are those of the host that runs the task; "+
			"on a local connection they are also searched for in `files/` and may be encrypted with Ansible Vault.")
	s.MutuallyExclusive("resource_definition", "src")
}

// isEmpty reports whether the definition option is unset, "", {} or [], all of which mean no definition.
func (d *definitionOptions) isEmpty() bool {
	return d.inline == nil || d.inline == "" || object.Equal(d.inline, map[string]any{}) || object.Equal(d.inline, []any{})
}

// load parses all of the task's manifests, so that a syntax error fails the task before anything is written.
func (d *definitionOptions) load(ctx context.Context, t *task.Task) ([]manifest.Document, error) {
	var set manifest.Set
	var err error
	if d.src != "" {
		if err = set.AddPath(ctx, d.src, manifest.LoadOptions{Files: t.Files}); errors.Is(err, fs.ErrNotExist) {
			return nil, missingSourceError(d.src, t.Kind)
		}
	} else if !d.isEmpty() {
		err = set.AddFromOptionValue("definition", d.inline)
	}
	for _, file := range t.Rendered {
		if err == nil {
			err = set.AddText(file.Name+" as rendered", file.Text)
		}
	}
	if err != nil {
		// Playbooks match the opening words, which are those of kubernetes.core.
		return nil, fmt.Errorf("Failed to load resource definition: %w", err)
	}
	for _, warning := range set.Warnings {
		t.Warn(warning)
	}
	for _, document := range set.Documents {
		t.Secrets().AddFromObjects(document.Object)
	}
	d.joined = set.MissingSeparator
	return set.Documents, nil
}

func declareHiddenFields(s *option.Set, into *[]string) *option.Option {
	return s.StringsVar(into, "hidden_fields",
		"Fields to leave out of results and diffs, such as `metadata.managedFields`, "+
			"`spec.containers[0].env` or `metadata.annotations[example.com/key]`. "+
			"Their copies in the last-applied annotation are left out too.")
}

// missingSourceError is the error for a src that does not exist. Its opening words are Ansible's.
func missingSourceError(path, pluginKind string) error {
	err := fmt.Errorf("Could not find or access '%s' on the host that runs the task", path)
	if pluginKind == task.Lookup {
		return &phrasedError{err, fmt.Sprintf("[Errno 2] No such file or directory: '%s'", path)}
	}
	return &phrasedError{err, "on the Ansible Controller"}
}
