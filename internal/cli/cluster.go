package cli

import (
	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/store"
)

// clusterFlags holds the kubectl-style flags that select the cluster and the user.
type clusterFlags struct {
	kubeconfig, context string
	user                string
	groups              []string
}

func (c *clusterFlags) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "the kubeconfig file (default: $KUBECONFIG, then ~/.kube/config)")
	flags.StringVar(&c.context, "context", "", "the kubeconfig context to use")
	flags.StringVar(&c.user, "as", "", "a user to act as")
	flags.StringArrayVar(&c.groups, "as-group", nil, "a group to act as; may be repeated")
	_ = command.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return c.credentials().ContextNames(), cobra.ShellCompDirectiveNoFileComp
	})
}

func (c *clusterFlags) credentials() credentials.Options {
	return credentials.Options{
		Kubeconfig:        c.kubeconfig,
		Context:           c.context,
		ImpersonateUser:   c.user,
		ImpersonateGroups: c.groups,
		LikeKubectl:       true,
	}
}

func (c *clusterFlags) connect(console *Console, warn func(string)) (*store.Connection, error) {
	config, err := c.credentials().Resolve()
	if err != nil {
		return nil, err
	}
	return console.Connect(config, warn)
}
