package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// publicSettings are the settings of a kubeconfig user that never contain a credential. All others are masked, even an
// exec plugin's arguments.
var publicSettings = []string{
	"username", "client-certificate", "client-key", "tokenFile", "as", "as-uid", "as-groups", "auth-provider.name",
	"exec.apiVersion", "exec.command", "exec.env.name", "exec.installHint", "exec.interactiveMode", "exec.provideClusterInfo",
}

// MaskKubeconfig returns a copy of a kubeconfig with its credentials masked. If a credential has a different value in
// other, mark is appended to its mask, so that a diff shows that it changed.
func MaskKubeconfig(config, other object.Object, mark string) object.Object {
	masked := config.Copy()
	for _, entry := range masked.MapsAt("users") {
		var counterpart any
		for _, candidate := range other.MapsAt("users") {
			if candidate["name"] == entry["name"] {
				counterpart = candidate["user"]
			}
		}
		if entry["user"] != nil {
			entry["user"] = maskSetting(entry["user"], counterpart, "", mark)
		}
	}
	userInfo := regexp.MustCompile(`^(\w+://)?.*@`)
	for _, entry := range masked.MapsAt("clusters") {
		for _, key := range []string{"server", "proxy-url"} {
			if address := entry.String("cluster", key); address != "" {
				entry.Set(userInfo.ReplaceAllString(address, "${1}"+MaskText+"@"), "cluster", key)
			}
		}
	}
	return masked
}

func maskSetting(value, other any, path, mark string) any {
	if slices.Contains(publicSettings, path) {
		return value
	}
	switch v := value.(type) {
	case nil:
	case map[string]any:
		others, _ := other.(map[string]any)
		for key := range v {
			v[key] = maskSetting(v[key], others[key], strings.TrimPrefix(path+"."+key, "."), mark)
		}
	case []any:
		others, _ := other.([]any)
		others = append(slices.Clip(others), make([]any, len(v))...)
		for i := range v {
			v[i] = maskSetting(v[i], others[i], path, mark)
		}
	default:
		if other != nil && !object.Equal(value, other) {
			return MaskText + mark
		}
		return MaskText
	}
	return value
}
