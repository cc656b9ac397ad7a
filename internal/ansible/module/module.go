// Package module holds the Ansible plugins that the hawser binary serves. Each plugin's file has its documentation, its
// options and its result. The engine's packages do the work.
package module

import "github.com/hawser-k8s/hawser/internal/ansible/task"

// Plugins returns the documented plugins of this package.
func Plugins() []task.Plugin {
	return []task.Plugin{
		k8sPlugin,
		infoPlugin,
		clusterInfoPlugin,
		jsonPatchPlugin,
		scalePlugin,
		rollbackPlugin,
		restartPlugin,
		servicePlugin,
		taintPlugin,
		execPlugin,
		logPlugin,
		cpPlugin,
		kubeconfigPlugin,

		k8sLookupPlugin,
		kustomizeLookupPlugin,
		apiVersionsLookupPlugin,
		resourceNameFilterPlugin,
		reportCallbackPlugin,
		planCallbackPlugin,
		kubectlConnectionPlugin,
	}
}
