package credentials

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/tools/clientcmd/api/latest"
	apiv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	pluginExtension      = "client.authentication.k8s.io/exec" // the only kubeconfig extension that client-go reads
	decodeErrorExtension = "hawser.dev/fault"                  // records in memory why an entry could not be decoded
)

// decodeKubeconfig decodes each cluster, user and context separately, because kubernetes.core accepts a kubeconfig with
// invalid entries as long as it does not use them. If a name is listed twice, the first entry wins.
func decodeKubeconfig(origin string, content map[string]any) (*api.Config, error) {
	file, _ := withClientGoTypes("", content).(map[string]any)
	for _, list := range []string{"clusters", "users", "contexts"} {
		if _, isList := file[list].([]any); !isList && file[list] != nil {
			return nil, fmt.Errorf("%s is not a valid kubeconfig: %s must be a list", origin, list)
		}
	}
	config := api.NewConfig()
	config.CurrentContext = object.Object(file).String("current-context")
	decodeEntries[apiv1.Cluster](file, "cluster", config.Clusters)
	decodeEntries[apiv1.AuthInfo](file, "user", config.AuthInfos)
	decodeEntries[apiv1.Context](file, "context", config.Contexts)
	return config, nil
}

// decodeEntries decodes a kubeconfig's clusters, users or contexts. An invalid entry is kept, with nothing in it but
// the reason.
func decodeEntries[Stored, Entry any](file object.Object, kind string, into map[string]*Entry) {
	for _, item := range file.MapsAt(kind + "s") {
		name := item.String("name")
		if into[name] != nil {
			continue
		}
		var stored Stored
		if err := json.Unmarshal(object.CanonicalJSON(item[kind]), &stored); err != nil {
			fault := fmt.Sprintf("the %s %q is not valid: %s", kind, name, manifest.WithoutQuotedContent(err))
			stored = *new(Stored)
			extension := map[string]any{"name": decodeErrorExtension, "extension": fault}
			_ = json.Unmarshal(object.CanonicalJSON(map[string]any{"extensions": []any{extension}}), &stored)
		}
		into[name] = new(Entry)
		_ = latest.Scheme.Convert(&stored, into[name], nil) // Conversion fails only if two extensions have the same name.
	}
}

// decodeErrorOf returns why the kubeconfig entry that has these extensions could not be decoded, or "".
func decodeErrorOf(extensions map[string]runtime.Object) (fault string) {
	if note, ok := extensions[decodeErrorExtension].(*runtime.Unknown); ok {
		_ = json.Unmarshal(note.Raw, &fault)
	}
	return fault
}

// withClientGoTypes returns a copy of a kubeconfig field with the types that client-go requires: every scalar becomes a
// string, except for the three boolean settings. kubernetes.core also accepts, for example, a number as a password.
func withClientGoTypes(key string, value any) any {
	if key == "extensions" {
		extensions := object.Object{key: value}.MapsAt(key)
		if i := slices.IndexFunc(extensions, func(e object.Object) bool { return e.String("name") == pluginExtension }); i >= 0 {
			return []any{map[string]any(extensions[i])}
		}
		return nil
	}
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			fields[key] = withClientGoTypes(key, field)
		}
		if len(fields) == 0 {
			return nil
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withClientGoTypes("", item)
		}
		return items
	}
	text := fmt.Sprint(value)
	switch key {
	case "insecure-skip-tls-verify", "disable-compression", "provideClusterInfo":
		if on, err := strconv.ParseBool(text); err == nil {
			return on
		}
	case "certificate-authority-data", "client-certificate-data", "client-key-data":
		return strings.Join(strings.Fields(text), "")
	}
	return text
}
