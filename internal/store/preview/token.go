package preview

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// placeholderToken answers a TokenRequest with a placeholder. It sends no dry run, because the server may answer that with
// a real token.
func (l *Layer) placeholderToken(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	accounts := object.MustBuiltinResource("ServiceAccount")
	account, err := l.Get(ctx, accounts, cluster.Query{Namespace: m.Ref.Namespace, Name: m.Ref.Name})
	if err == nil && account == nil && m.Ref.Name != "default" {
		l.Warn(fmt.Sprintf("%s does not exist; a real run fails unless an earlier step creates it",
			accounts.RefTo(m.Ref.Namespace, m.Ref.Name)))
	}
	answer := m.Target.Copy()
	answer.Set("known-only-when-applied-"+rand.Text(), "status", "token")
	return mutation.SendResult{Response: answer, PredictionReason: "a preview gets no token"}, nil
}
